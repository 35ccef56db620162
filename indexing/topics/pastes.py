"""Tell what a person typed from what they pasted, where the source does not mark it."""

import re

_EDGE_CHARACTERS = 4000
# People type at most a few paragraphs before or after a long text.
_LONGEST_TYPED = 2000
_LONGEST_CLOSING = 400
_LONGEST_LEAD, _SHORTEST_DOCUMENT, _LONGEST_NOTE = 150, 100, 600
# "Proofread this for me", but not "this is wrong".
_POINTER = (
    r"(?i)\w (?:this|these|the following|below)\b(?! (?:is|was|are)\b)|^here(?:'s| is| are)\b"
)
_OUTPUT_STARTS = (
    *("  ", "\t", "$ ", ">", "@@", "+++", "---", "===", "___", "{", "}", "<", "|", "//", "/*"),
    *("diff --", "Traceback ", "From:", "Subject:", "Author:", "commit ", "E  ", "npm ERR"),
)
_ITEM = r"\s*(?:[-*•]|\d+[.)])\s"
# A time or a level that starts a log line, or an error's name before its message.
_LOG_LINE = (
    r"\[?(?:\d{4}[-/]\d\d|\d\d?:\d\d|(?:INFO|WARN|DEBUG|ERROR|FAIL|FATAL))"
    r"|\S+:\d+[:)]|(?:[\w.]*(?:Error|Exception)|error|fatal|warning|panic)(?:\[\w+\])?:"
)
# A letter's greeting, alone on its line.
_GREETING = r"(?:Hi|Hello|Dear|Hey)(?: (?!Claude|Codex|Gemini)[\w.]+){1,3},$"


def typed_text(prompt: str) -> str:
    """Return the lines of a prompt that its author typed. In doubt, a line counts as pasted.

    A paste starts at a code fence, at a line that reads as a program's or a letter's, or after a
    colon that introduces it. It lasts to the end, but for a remark that closes the prompt.
    """
    if len(prompt) > 2 * _EDGE_CHARACTERS:
        prompt = f"{prompt[:_EDGE_CHARACTERS]}\n{prompt[-_EDGE_CHARACTERS:]}"
    if "\n" not in prompt and ":" not in prompt and len(prompt) <= _LONGEST_TYPED:
        return prompt.strip()
    # A backslash continues a line in Claude Code.
    lines = [line.rstrip().removesuffix("\\") for line in prompt.strip("\n").rstrip().split("\n")]
    typed: list[str] = []
    fence, introduced, length = "", False, 0
    for number, line in enumerate(lines):
        if line.lstrip().startswith(fence or ("```", "~~~")):
            fence, introduced = "" if fence else line.lstrip()[:3], False
        elif fence:
            continue
        elif not line.strip():
            typed.append("")
        elif (
            (length := length + len(line)) > _LONGEST_TYPED
            or _is_output(line)
            or re.match(_GREETING, line)
            or (introduced and not re.match(_ITEM, line))
        ):
            typed += _closing_remark(lines[number:])
            break
        elif lead := _lead_in(line):
            typed += [lead, *_closing_remark(lines[number:])]
            break
        else:
            typed.append(line)
            introduced = line.endswith((":", "："))
    return "\n".join(typed).strip()


def surely_typed(prompt: str) -> str:
    """Return `typed_text`, without what may be a pasted document that nothing introduces.

    That suits flags and searches, where a wrong guess costs more than a missed one.
    """
    typed = typed_text(prompt)
    first, _, rest = typed.partition("\n")
    if not rest or len(typed) < _SHORTEST_DOCUMENT:
        return typed
    if len(first) <= _LONGEST_LEAD and re.search(_POINTER, first):
        return first
    if len(typed) <= _LONGEST_NOTE:
        return typed
    last = rest.rpartition("\n")[2]
    return f"{first}\n{last}" if last.endswith(("?", "？")) else first


def _is_output(line: str) -> bool:
    if re.match(_ITEM, line):
        return False
    return line.startswith(_OUTPUT_STARTS) or re.match(_LOG_LINE, line) is not None


def _lead_in(line: str) -> str:
    """Return the start of a line such as "Make this shorter: We will ...", or nothing."""
    lead, _, rest = line.partition(": ")
    if not rest or len(lead.rpartition(". ")[2].split()) < 2 or re.match(_ITEM, line):
        return ""
    is_question = rest.endswith("?") and ". " not in rest
    is_text = rest[0].isupper() and len(lead.split()) > 2 and not is_question
    return f"{lead}:" if rest[0] in "\"'“«" or is_text else ""


def _closing_remark(paste: list[str]) -> list[str]:
    """Return the last line after a program's output, if it is set apart or asks something.

    After pasted prose, nothing tells its last line from the person's.
    """
    last = paste[-1]
    if len(paste) < 2 or len(last) > _LONGEST_CLOSING or _is_output(last) or " " not in last:
        return []
    filled = [line for line in paste[:-1] if line.strip()]
    is_prose = 3 * sum(line.endswith((".", "!", "?", ",", "。")) for line in filled) > len(filled)
    if is_prose and not any(line.lstrip().startswith(("```", '"""')) for line in paste[-3:-1]):
        return []
    return [last] if last.endswith(("?", "？")) or not paste[-2].strip() else []
