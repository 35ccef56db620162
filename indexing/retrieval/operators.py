"""Read OR, NOT and AND in a query, unless they are part of the text that is looked for."""

import re
from collections.abc import Callable

import msgspec

from indexing.index.catalog import MessageCatalog
from indexing.index.fts import KeyRange
from indexing.retrieval.filters import FILTERS, TIME_FILTERS
from indexing.retrieval.query_terms import GAP, quoted_term
from indexing.retrieval.selection import SearchContext
from indexing.text.languages.english import AUXILIARIES

QUOTED = r'"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」'
# A pattern may hold an escaped quote.
QUOTED_PATTERN = r"""(?<=\b[Rr][Ee]:)(?:"(?:\\.|[^"\\])*"|'[^']*')"""
_OPERATORS = ("OR", "NOT", "AND")
_WORD = rf"\(*(?:[A-Za-z]+:)*(?:{QUOTED_PATTERN}|{QUOTED})\S*|\S+"
_LONGEST_TYPED = 12  # words
_MESSAGES_CHECKED = 200


class Operators(msgspec.Struct):
    """A query with its operators read: NOT became `not:`, and each OR left the text."""

    text: str
    alternatives: list[list[str]] = []
    """The operands of each OR, as typed."""
    notes: list[str] = []


def read_operators(catalog: MessageCatalog, text: str, is_time: Callable[[str], bool]) -> Operators:
    """Read a query's operators. OR binds tighter than NOT, and both tighter than a space."""
    if not any(operator in text for operator in _OPERATORS):
        return Operators(text)
    words = re.findall(_WORD, text)
    if not (present := [operator for operator in _OPERATORS if operator in words]):
        return Operators(text)
    if reason := _why_literal(catalog, text, words):
        return Operators(text, notes=[f"{reason}, so {present[0]} was searched for as a word."])
    result, kept, position = Operators(""), [], 0
    while position < len(words):
        negated = _negates(words, position)
        end = (start := position + negated) + 1
        while words[end : end + 1] == ["OR"] and _is_operand(words, end - 1, end + 1):
            end += 2
        operands, position = words[start:end:2], end
        if negated or len(operands) > 1:
            kept += _combine(operands, negated, result, is_time)
        elif operands[0] not in _OPERATORS:
            kept += operands
        elif operands[0] != "AND" or not 0 < start < len(words) - 1:
            kept += operands
            if len(words) > 1:
                result.notes.append(f"{operands[0]} is no operator here, and was read as a word.")
    result.text = " ".join(kept)
    return result


def looks_pasted(text: str) -> bool:
    """Return whether a query has more lines or plain words than people type into a search."""
    words = [word for word in re.findall(_WORD, text) if not _filter_name(word)]
    operators = sum(word in _OPERATORS for word in words)
    return "\n" in text.strip() or len(words) - 2 * operators > _LONGEST_TYPED


def is_archived(catalog: MessageCatalog, text: str) -> bool:
    """Return whether a message has this text, with the same operators in capitals.

    A search that an assistant ran is archived too, and does not count.
    """
    words = (f"(?-i:{word})" if word in _OPERATORS else re.escape(word) for word in text.split())
    wanted = re.compile(r"(?<!\w)" + r"\s+".join(words) + r"(?!\w)", re.IGNORECASE)
    context = SearchContext(catalog)
    for table in (context.text_index, context.tool_index):
        keys = table.keys(table.any_of([quoted_term(text)]), KeyRange(), _MESSAGES_CHECKED)
        for ref in catalog.by_keys(keys):
            held = message.text if (message := catalog.message(ref)) else ""
            for match in wanted.finditer(held):
                before = held[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2]
                if not re.search(r'\blmem \S|"query": ?"', before):
                    return True
    return False


def _why_literal(catalog: MessageCatalog, text: str, words: list[str]) -> str:
    """Return why the operators are text, or "" if they are not.

    Only the words around an operator are compared, since the rest of an error may differ.
    """
    if looks_pasted(text):
        return "This reads as pasted text"
    for position, word in enumerate(words):
        if word not in _OPERATORS:
            continue
        windows = [words[max(position - 1, 0) : position + 2]] if position else []
        if word == "NOT":
            keyword = "".join(words[position + 1 : position + 2]).isupper()  # NOT NULL
            windows.append(words[position : position + (2 if keyword else 3)])
        for window in windows:
            enough = len(window) > 2 or window[-1].isupper() or window == words
            if len(window) < 2 or not enough or any(map(_filter_name, window)):
                continue
            if is_archived(catalog, phrase := " ".join(window).rstrip("?.,:;")):
                return f'A message has "{phrase}" word for word'
    return ""


def _negates(words: list[str], position: int) -> bool:
    """Return whether this is the operator NOT, and not the emphasis of "do NOT push"."""
    if words[position] != "NOT" or not _is_operand(words, position + 1):
        return False
    return not position or words[position - 1].lower() not in AUXILIARIES.split()


def _is_operand(words: list[str], *positions: int) -> bool:
    return all(at < len(words) and words[at] not in _OPERATORS for at in positions)


def _filter_name(word: str) -> str:
    """Return the name of the filter that a word is, or ""."""
    name, _, value = word.lower().lstrip("(").partition(":")
    return name if value and (name in FILTERS or name == "not") else ""


def _combine(
    operands: list[str], negated: bool, result: Operators, is_time: Callable[[str], bool]
) -> list[str]:
    """Return the words that stand for `a OR b` or `NOT a`, and add the rest to `result`."""
    written = " OR ".join(operands)
    if operands[0].startswith("(") and operands[-1].endswith(")"):
        operands[0] = operands[0][1:]
        operands[-1] = operands[-1][:-1]
    elif written.count("(") != written.count(")") and "re:" not in written:
        result.notes.append('Parentheses do not group words; quote a phrase: "a b" OR c.')
    for time in filter(is_time, operands):
        result.notes.append(
            f'"{time}" was read as a word, not a time; try '
            + (f"not:on:{time}." if negated else 'a range, such as "Monday to Friday".')
        )
    if negated and operands[0].isupper():  # NOT NULL, NOT FOUND
        result.notes.append(
            f'Messages with {operands[0]} were left out; quote "NOT {operands[0]}" to find it.'
        )
    if negated:
        return [f"not:{operand}" for operand in operands]
    names = set(map(_filter_name, operands))
    if names == {""}:
        result.alternatives.append(operands)
        return [GAP]
    if len(names) > 1 or not names.isdisjoint((*TIME_FILTERS, "not")):
        result.notes.append(
            f"OR joins words, or values of one filter, so every part of {written} must hold."
        )
    return operands
