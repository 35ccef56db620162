"""Regular expressions for standing instructions as people type them to a coding assistant.

They match folded text. A change needs a new `facts.rules.VERSION`. The common test is whether the
object is generic ("emojis", "pnpm") or points at the work in hand ("the emoji", "that library").
"""

from indexing.text.languages.schema import any_of

_POINTING = any_of("""the, an?, my, your, our, his, her, their, some, another, other, same, both,
    either, whatever, whichever, what, one, more, less, fewer, option, approach, version,
    plan, method, step, line, port, cases?, anything, everything, something, me, so, too, as,
    \\d+""")
_GENERIC = rf"(?!{_POINTING})[`\w]"
# Values and ways of working that are chosen for one task.
_ONE_OFF_CHOICE = any_of("""red, green, blue, black and, white, gr[ae]y, yellow, orange, purple,
    bold, main, master, defaults?, yours, mine, theirs, ours, [a-d], (?:sub.?)?agents?, ultrathink,
    (?:web ?)?search, grep, curl, sudo, context, judge?ment, common sense, caution, force,
    staging, prod, production, localhost, strict, sonnet, opus, haiku,
    (?:lower|upper).?case, of, std,
    (?:small|larg|bigg|short|long|simpl|dark|light|high|low|bett)er""")
_NAME = rf"(?:[24].spaces?|(?!{_POINTING}|{_ONE_OFF_CHOICE})(?:`[^`]+`|[a-z][\w+#-]*(?:\.js)?))"
_MORE = r"(?: (?!(?:to|and|or|for|in|on|with|from|if|when|as|at|by|first|now|again)\b)[\w+#-]+)"
_CHOICE = rf"{_NAME}{_MORE}{{0,2}}"
_CONTRAST = rf",? \(?(?:and not|not|never|instead of|rather than|over) [^\s,]+{_MORE}{{0,2}}"
_PURPOSE = rf" (?:for|in|when) (?:(?=everything)|{_GENERIC})[\w-]*(?: (?!the\b)[\w-]+){{0,3}}"
_USE = r"(?:(?:just|only|always|let'?s|we should|you should|you must|i said|i told you to) )*use "
_HABIT = any_of("""use, add, write, put, include, mock, hard.?code, mention, create, leave,
    introduce, install, swallow, suppress, disable, skip, commit, push, force.?push, amend, say""")
_STYLE = any_of("""emojis?, emoticons, em.?dashes, comments, docstrings, mocks, mocking, semicolons,
    fallbacks, placeholders, abbreviations, jargon, apologies, preambles?, flattery, summaries,
    (?:new|extra|external) dependencies, (?:default|barrel|wildcard|inline) \\w+s, magic numbers,
    force.?push\\w*, any types?""")
_NEXT_STEP = any_of("""wait, see, know, fix, start, do, go, try, finish, revert, undo, move, leave,
    look, check, get, be, talk, discuss, hear, understand, focus, just, stop, continue, skip, ship,
    roll, (?:make|put|show) the, delete, remove, rename, call, debug, sleep, stay""")
# What the program under discussion should do, as opposed to how to work on it.
_PROGRAM_BEHAVIOUR = r"\w+ to \w|.* the (?:result|output|list|response|page|table|screen)s?\b"
_NEGATIVE = r"(?:don'?t|do not)"

EXPLICIT = "|".join(
    (
        rf"{_USE}{_CHOICE}(?:{_PURPOSE})?{_CONTRAST}(?:{_PURPOSE})?$",
        rf"{_NEGATIVE} use {_CHOICE}, use {_CHOICE}(?: instead)?$",
        rf"(?:run|install|format|lint) (?:\w+ ){{0,2}}with {_CHOICE}{_CONTRAST}$",
        rf"we(?: use|'re using| are using|(?:'ve| have)? switched to) "
        rf"{_CHOICE}(?:{_PURPOSE})?(?:{_CONTRAST})?$",
        r"(?:stop|quit) (?!\w*thing\b|(?:runn|work|wait|look|try|search|think|debugg|read"
        r"|print|logg|show|render|poll|send|load|retry)ing\b)"
        r"\w+ing(?: (?!the\b)|(?<=apologi[sz]ing)$)",
        rf"i(?:'?d| would) (?:much |really )?(?:rather|prefer) (?:(?:you|we|to|not|didn'?t|don'?t)"
        rf" )*+(?!{_NEXT_STEP}|{_POINTING}|if\b)\w+(?! (?:with )?the (?:\w+$|\w+ (?:one|way)\b))"
        r"(?: \S|(?<=s)$)",
        rf"we (?:really )?{_NEGATIVE} (?:ever )?(?:want|allow|use|support|do|like) "
        rf"(?:to (?!{_NEXT_STEP}|lose|end|waste)\w+ )?(?!to\b|{_PROGRAM_BEHAVIOUR})"
        rf"(?:{_GENERIC}|(?<=use )an? )",
        rf"i (?:really )?{_NEGATIVE} (?:ever )?want (?:you to {_HABIT} |you \w+ing |"
        rf"(?:any )?{_STYLE})",
        rf"i {_NEGATIVE} like {_STYLE}",
        rf"we (?:should |must )?(?:always|never|only use|prefer|avoid) (?!\w+ed\b|got|had|saw"
        rf"|did|get|see|reach|hit|made|ran|said|wrote|end|return|call|check|close|set|pass|handle)"
        rf"{_GENERIC}",
        rf"(?:you (?:should|must) |(?:make sure|remember) (?:to|you) )?(?:always|never) "
        rf"(?:{_HABIT}|run|ask|lint|squash|rebase) (?!.* (?:if|while|when the)\b)",
        rf"{_NEGATIVE} \w+ (?:\S+ ){{0,4}}(?:without (?:asking|my|permission|running|checking)"
        r"|unless (?:i|asked|told))\b",
        rf"{_NEGATIVE} (?:push|commit|merge) (?:directly |straight )?(?:in)?to (?:main|master)\b",
        rf"no more {_STYLE}",
        rf"(?:th(?:is|e)|our) (?:repo|repository|project|codebase) uses {_CHOICE}(?:{_CONTRAST})?$",
        rf"(?:can|could|would) you (?:please )?use {_CHOICE}{_CONTRAST}$",
        rf"{_USE}{_CHOICE} to (?:run|install|manage|format|lint) {_GENERIC}[\w-]*{_MORE}?$",
        r"(?:ask(?: me)?|check with me) before (?!the\b)(?:you )?\w+(?: (?!the\b)\w+){0,3}$",
        rf"prefer {_CHOICE} (?:over|to) \w",
        r"(?:all )?(?:commit messages|commits|pr titles|branch names|(?:new )?(?:tests|functions))"
        r" (?:must|should (?:always|never|follow|use|be (?:in|written|short)))\b",
    )
)
"""Wording that makes an instruction general wherever it stands in a message."""

PLAIN = "|".join(
    (
        rf"{_USE}{_CHOICE}(?:{_PURPOSE})?(?: instead)?$",
        rf"{_NEGATIVE} {_HABIT} (?!code\b|any code|changes|to\b|and\b|or\b|up\b){_GENERIC}",
        rf"{_NEGATIVE} mock the \w+",
        rf"let'?s (?:not|never) use {_CHOICE}$",
        r"be (?:more )?(?:concise|brief|terse|less verbose)$",
        rf"avoid (?:using (?!.* the\b){_GENERIC}|{_STYLE})",
        rf"no (?:need for )?{_STYLE}(?: in {_GENERIC}[\w ]*)?$",
        r"keep (?:your )?(?:answers|replies|responses|commits|commit messages|functions|comments)"
        r" (?:short|small|brief|concise|minimal|atomic)\b",
    )
)
"""Wording that is general by itself, but only a detail of a task that comes before it."""

EVERYWHERE = (
    r",? ?\b(?:(?:in|for|on|across) (?:this|the|our) (?:whole )?"
    r"(?:repo|repository|project|codebase)"
    r"|(?:in|for|across) (?:all|every|any)(?: of)?(?: my)? (?:projects?|repos?)"
    r"|as a rule|from now on|going forward|everywhere|always$|any ?more)\b,?"
)
"""Names an instruction's reach, and so makes it general."""

POLITE = r",? \b(?:please|pls|thanks|thank you|ok)$"
LEAD_IN = any_of("""nope, nah, one thing, (?:can|could|would) you(?= (?:please )?stop),
    wait, ugh, again, hmm+, argh, stop(?=[,!]), remember(?=[,:])""")

MOMENTARY = r"\b(?!^this (?:repo|project|codebase))" + any_of("""it, its, this, that, these, those,
    them, here, there, now, today,
    tonight, yet, first, again, temporarily, still, above, below, until, while, at the moment,
    for the moment, for a (?:bit|moment|second), errors?(?! handling| messages), just yet""")
"""Ties an instruction to the work in hand."""

ASIDE = (
    r"(?i)(?:[,;]| [–—-]|—) *(?=(?:it|it'?s|they|that'?s|this is|we|i|you"
    r"|as(?! a rule)|since|then|so|[\w-]+ (?:is|are|isn'?t))\b)| (?:because|since)\b"
    r"|,? and (?:then )?(?=(?:re-?run|run|try|fix|retry|continue|redo|remove)\b)"
)
"""Begins a reason or a next step, which is not part of the instruction."""

_TASK_VERB = any_of("""add, build, create, write, make, implement, fix, refactor, update, change,
    generate, convert, draw, design, set, rewrite, explain, give, list, find, show, remove, move,
    review, port, migrate, describe, plot, solve, answer, draft, help, now, go""")
TASK = rf"(?:(?:can|could|would|will) (?:you|we)|let'?s|i (?:need|want))\b|{_TASK_VERB}"
"""Begins a request for one piece of work."""

BANNED = rf"(?:more |need for )?{_STYLE}"
"""What follows "no" in a ban, as opposed to the "no" that begins a correction."""

LIMITED = r"\b" + any_of("for now, this (?:time|once|one), today, temporarily, just kidding")
"""Limits an instruction, even from another clause."""

POLITE_QUESTION = r"(?i)(?:can|could|would) you (?:please )?(?:stop \w+ing|use) [^?]*\?+$"
"""An instruction in the form of a question."""

TEAM_HERE = r"^(we\b.*) here\b"
"""After "we", "here" means the project and not a place in the code."""

SWITCH = rf"(?:let'?s )?(?:switch|stick) (?:to|with) {_CHOICE}$"
"""Wording that is general only if its reach is named, as in "from now on"."""
