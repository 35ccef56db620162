"""Find the user's own lasting statements in a message, by regular expressions."""

import re
from collections.abc import Iterator
from functools import cache

from indexing.facts.fact import pattern_source
from indexing.text.languages import english_instructions as instructions
from indexing.text.normalize import fold
from indexing.text.secrets import mask_secrets

# Raise it when the rules change, so that old messages are read again.
VERSION = 3
_SENTENCE_LENGTH = 300
# A longer message is probably pasted, so only its first paragraph counts as the user's own.
_TYPED_LENGTH = 2000
_NOT_PROSE = (
    r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)"
    r"|<([A-Za-z][\w-]*)[^<>\n]*>.*?</\2>|^(?: {4}|\t|[ \t]*(?:>|\$ |#|//|\|))[^\n]*"
)
_LOG_LINE = r"^.{0,40}\b(?:WARN|WARNING|ERR|ERROR|INFO|DEBUG|FATAL|Traceback)\b"
# A call, an identifier or a line of the code at hand.
_CODE = r"\w\(\)|[^\W_]_(?!case\b)[^\W_]|\bline \d"
_SHORT_STATEMENT = 4
# A quotation is skipped whole, so that a sentence never starts inside one.
_SENTENCE = (
    r"""(?:"[^"\n]*"|“[^”]*”|«[^»]*»|「[^」]*」|`[^`\n]*`"""
    r"|\b(?i:e\.g|i\.e|vs|mrs?|ms|dr|st|sra?)\.|[.!?](?=[^\s.!?])|[^.!?。！？\n])+[.!?。！？]*"
)


@cache
def _pattern(part: str) -> re.Pattern[str]:
    either = pattern_source(part) + (f"|{instructions.LEAD_IN}" if part == "lead_in" else "")
    return re.compile(rf"(?:(?:{either})[\s,:;!、–—-]*)*" if part == "lead_in" else either)


def split_statements(text: str) -> tuple[list[str], list[str]]:
    """Return a message's lasting statements, verbatim, and the author's other sentences."""
    lasting, rest = [], []
    sentences = list(_own_sentences(text))
    statements: list[str | None] = []
    after_task = False
    for one in sentences:
        short = len(one) <= _SENTENCE_LENGTH
        statements.append((_statement(one) or _instruction(one, after_task)) if short else None)
        after_task |= not statements[-1] and bool(re.match(instructions.TASK, _opened(one)))
    if _may_be_pasted_profile(sentences, statements):
        return [], sentences
    for sentence, statement in zip(sentences, statements, strict=True):
        if statement and mask_secrets(statement) == statement:
            lasting.append(statement)
        else:
            rest.append(sentence)
    return lasting, rest


def project_of(statement: str, folder: str | None) -> str | None:
    """Return the folder that a statement said there holds for, or None if it is personal."""
    return None if is_personal(statement) else folder


def is_personal(statement: str) -> bool:
    """Return True if a statement is about the person, and not about the work at hand."""
    plain = _plain(statement)
    in_this_project = re.search(r"\bthis (?:repo|repository|project|codebase)\b", plain)
    return not in_this_project and bool(_pattern("personal").search(plain))


def _instruction(sentence: str, after_task: bool = False) -> str | None:
    """Return the standing instruction that a sentence begins with, without its reason."""
    if re.search(r"[?¿]|:$", sentence) and not re.match(instructions.POLITE_QUESTION, sentence):
        return None
    for end in (*(aside.start() for aside in re.finditer(instructions.ASIDE, sentence)), None):
        clause = sentence[:end].rstrip(" \\")
        plain = re.sub(instructions.POLITE, "", _opened(clause).rstrip(".!? "))
        plain, reach = re.subn(instructions.EVERYWHERE, "", plain)
        plain = re.sub(instructions.TEAM_HERE, r"\1", _opened(plain))
        if re.search(instructions.MOMENTARY, plain) or re.search(_CODE, plain):
            continue
        later = plain.split(", ")[1:]
        if not all(_pattern("continuation").match(c) or c.startswith("use ") for c in later):
            continue
        general = re.match(instructions.EXPLICIT, plain) or (
            (reach or not after_task) and re.match(instructions.PLAIN, plain)
        )
        # "Use npm, it is only for today" limits what the clause alone would make general.
        general = general or (reach and re.match(instructions.SWITCH, plain))
        if general and not re.search(instructions.LIMITED, _plain(sentence)):
            return clause
    return None


def _opened(sentence: str) -> str:
    """Return the folded sentence without its lead-in: "no, please use uv" gives "use uv"."""
    plain = _plain(sentence)
    opening = _pattern("lead_in").match(plain)
    start = opening.end() if opening else 0
    # In "no emojis", that word is the instruction.
    if plain[:start].endswith("no ") and re.match(instructions.BANNED, plain[start:]):
        start -= len("no ")
    return plain[start:]


def _may_be_pasted_profile(sentences: list[str], statements: list[str | None]) -> bool:
    """Return whether a task is followed by several "I ..." sentences, which may be pasted."""
    if not sentences or statements[0] or len(sentences[0].split()) <= _SHORT_STATEMENT:
        return False
    if _pattern("self_introduction").search(_plain(sentences[0])):
        return False
    return sum(bool(one and re.match(r"(?i)(?:i|je?)\b", one)) for one in statements) > 1


def _own_sentences(text: str) -> Iterator[str]:
    """Yield the sentences that the author wrote, skipping code and stopping at pasted text."""
    prose = re.sub(_NOT_PROSE, "\n\n", text[: 10 * _TYPED_LENGTH])
    letter = pattern_source("letter_opening")
    if pasted := re.search(f"(?m)^(?i:{letter})|{_LOG_LINE}", prose):
        prose = prose[: pasted.start()]
    if len(prose) > _TYPED_LENGTH:
        prose = re.split(r"\n\s*\n", prose.strip(), maxsplit=1)[0]
        if len(prose) > _TYPED_LENGTH:
            return
    for match in re.finditer(_SENTENCE, prose):
        sentence = re.sub(r"^(?:[-*•]|\d+\)) +", "", match[0].strip())
        plain = _plain(sentence)
        if _pattern("third_party").search(plain) and not _is_own_rule(sentence):
            return
        if plain.endswith(":") and not _pattern("self_introduction").search(plain):
            return
        if sentence:
            yield sentence
        # What follows "Make this shorter: ...", or a line with no full stop, may be pasted.
        heads = len(plain.split()) > 2 and plain[-1].isalnum() and sentence == match[0].strip()
        if (heads or ": " in plain) and not (
            _is_own_rule(sentence) or _pattern("self_introduction").search(plain)
        ):
            return


def _is_own_rule(sentence: str) -> bool:
    return _is_lasting(sentence) or (
        len(sentence) <= _SENTENCE_LENGTH and bool(_instruction(sentence))
    )


def _statement(sentence: str) -> str | None:
    """Return the sentence if it is lasting, without a request: "I'm vegan, what can I cook?"."""
    for pause in re.finditer(r"(?:[,;、]| [–—-]|—)\s*(?:(?:so|donc|alors) )?| so ", sentence):
        before = sentence[: pause.start()]
        if _pattern("request").match(_plain(sentence[pause.end() :])) and _is_lasting(before):
            return before.rstrip()
    return sentence if _is_lasting(sentence) else None


def _is_lasting(sentence: str) -> bool:
    plain = _plain(sentence)
    if re.search(r"[?¿]|:$|か。?$", plain):
        return False
    opening = _pattern("lead_in").match(plain)
    starts = (0, opening.end() if opening else 0)
    start = next((at for at in starts if _begins_a_statement(plain[at:])), None)
    if start is None:
        return False
    if _pattern("transient").search(plain, start) or re.search(_CODE, plain):
        return False
    # The comma of "From now on, ..." comes before the statement, not after it.
    clauses = plain[start:].split(", ")
    leads_in = not _begins_a_statement(clauses[0])
    if not all(map(_pattern("continuation").match, clauses[1 + leads_in :])):
        return False
    remembered = _pattern("remember").match(plain, start)
    return bool(remembered) or not _lacks_a_name(sentence, plain[start:])


def _begins_a_statement(plain: str) -> bool:
    return bool(_pattern("remember").match(plain) or _pattern("lasting").match(plain))


def _lacks_a_name(sentence: str, statement: str) -> bool:
    """Return whether a needed proper name is missing. Short ones pass: "we use pytest"."""
    words = statement.split()
    if len(words) <= _SHORT_STATEMENT or not _pattern("needs_name").search(statement):
        return False
    return all(word == word.lower() for word in sentence.split()[2 - len(words) :])


def _plain(sentence: str) -> str:
    return " ".join(fold(sentence).replace("’", "'").lstrip("¡").split())
