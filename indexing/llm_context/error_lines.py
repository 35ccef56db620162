"""Find the lines of a text that state an error, and what stays the same when one recurs."""

import re

_EDGE_CHARACTERS = 20_000
_LONGEST_LINE = 400
_HINTS = ("rror", "rr!", "xception", "atal", "panic", "ail", "not ", "denied", "no such", "refused")
# Each alternative of the two patterns below needs one of these too.
_MARKS = (":", "ERR", "FATAL", "FAIL", "panicked")
_INABILITY = ("cannot ", "could not ", "failed to ")
# The match starts where the error does, after any time, level or file name.
_STRONG = (
    r"\b\w*(?:Error|Exception)\b(?: ?\[[\w -]+\])?:.+"
    r"|\b(?i:error|fatal|panic)(?: ?\[[\w -]+\]| [A-Z]+\d+)?:.+|\bERR!.+|\b(?:ERROR|FATAL)\b.+"
)
_WEAK = (
    r"\bFAIL(?:ED)?\b.+|\bE[A-Z]{4,}:.+|\bpanicked at.+|\b(?i:cannot|could not|failed to) \S+ .+"
    r"|\S+: (?i:command not found|no such file|permission denied|connection refused).*"
)
# Folders, line numbers, times and addresses differ between runs. A code such as TS2345 does not.
_VOLATILE = (
    r"(?<![\w@.-])(?:[A-Za-z]:|~)?[/\\](?:[\w.@-]+[/\\])+"
    r"|\b0x[0-9a-f]+\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\b(?![45]\d\d\b)\d+(?:[.:]\d+)*(?:m?s)?\b"
)
_GENERIC = """a an and assert assertionerror at build code command completed err error errors
    exception exit exited fail failed failure false fatal found in is non none not npm of process
    status test tests the to true was with zero"""


def error_lines(text: str) -> list[str]:
    """Return a text's distinct errors, named ones first, and of those the last first."""
    if len(text) > 2 * _EDGE_CHARACTERS:
        text = f"{text[:_EDGE_CHARACTERS]}\n{text[-_EDGE_CHARACTERS:]}"
    lines = [line[:_LONGEST_LINE] for line in reversed(text.split("\n")) if may_be_error(line)]
    found = (re.search(pattern, line) for pattern in (_STRONG, _WEAK) for line in lines)
    return list(dict.fromkeys(match[0].strip() for match in found if match))


def may_be_error(text: str) -> bool:
    """Return False if a text states no error, without compiling a pattern."""
    lower = text.lower()
    marked = any(mark in text for mark in _MARKS) or any(words in lower for words in _INABILITY)
    return marked and any(hint in lower for hint in _HINTS)


def stable_words(line: str) -> list[str]:
    """Return the words of an error that do not change from run to run."""
    return re.findall(r"[^\W_]+", re.sub(_VOLATILE, " ", line).lower())


def is_specific(words: list[str]) -> bool:
    """Return True if an error's words tell it from others, unlike "Error: exit code 1"."""
    return len(words) > 1 and not set(words[1:]) <= set(_GENERIC.split())
