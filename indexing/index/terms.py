"""Search terms, and their tokenization and quoting for FTS5."""

import re
from itertools import groupby
from typing import Literal

import msgspec

from indexing.text.normalize import UNSPACED, fold, in_token, indexed_text

TermKind = Literal["word", "prefix", "phrase", "literal", "any", "regex"]


class SearchTerm(msgspec.Struct, frozen=True):
    """One term of a query.

    A `word` matches any of its forms, a `prefix` any word that starts with it, and a `phrase` its
    tokens in a row. A `literal` matches only its exact characters, which the index cannot check.
    `any` matches where one of its alternatives does. A `regex` has no tokens, so it is read for.
    """

    text: str
    kind: TermKind
    tokens: tuple[str, ...]
    forms: tuple[str, ...] = ()
    required: bool = False
    """The user asked for it precisely, so even a loose match must contain it."""
    alternatives: tuple["SearchTerm", ...] = ()
    """The operands of `a OR b`."""
    misspelling: str = ""
    """What was typed, if this term is a correction of it."""

    @property
    def needs_text_check(self) -> bool:
        """Whether a match in the index must be confirmed in the text."""
        if self.kind == "any":
            return any(one.needs_text_check for one in self.alternatives)
        return self.kind in ("literal", "regex")

    @property
    def open_ended(self) -> bool:
        """Whether the last token is matched as a prefix."""
        # A lone unspaced character is the start of the pairs that the index holds.
        last = self.tokens[-1]
        return self.kind == "prefix" or (len(last) == 1 and is_unspaced(last))


def any_term(alternatives: tuple[SearchTerm, ...]) -> SearchTerm:
    """Return the term for `a OR b`. The index can narrow it only if it knows every operand."""
    indexed = all(one.tokens for one in alternatives)
    return SearchTerm(
        " OR ".join(one.text for one in alternatives),
        "any",
        tuple(token for one in alternatives for token in one.tokens if indexed),
        required=True,
        alternatives=alternatives,
    )


def is_unspaced(text: str) -> bool:
    """Return True if the text begins in a script that is written without spaces."""
    return text >= "\u0e01" and re.match(f"[{UNSPACED}]", text) is not None


def tokens_of(text: str) -> tuple[str, ...]:
    """Return the consecutive index tokens of any message that contains this text."""
    spread = indexed_text(text).lower()
    tokens = ["".join(run) for inside, run in groupby(spread, in_token) if inside]
    ends_in_a_pair = len(tokens) > 1 and len(tokens[-2]) == 2 and is_unspaced(tokens[-2])
    if ends_in_a_pair and fold(text).endswith(tokens[-2]):
        tokens.pop()  # in the message, the run may go on
    return tuple(tokens)


def quoted(tokens: tuple[str, ...]) -> str:
    """Return an FTS5 phrase. Tokens are only letters, digits and marks, so never syntax."""
    return f'"{" ".join(tokens)}"'
