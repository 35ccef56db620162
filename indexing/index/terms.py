"""Search terms, and their tokenization and quoting for FTS5."""

import re
from itertools import groupby
from typing import Literal

import msgspec

from indexing.text.normalize import UNSPACED, fold, in_token, indexed_text

TermKind = Literal["word", "prefix", "phrase", "literal"]


class SearchTerm(msgspec.Struct, frozen=True):
    """One term of a query.

    A `word` matches any of its forms, a `prefix` any word that starts with it, and a `phrase` its
    tokens in a row. A `literal` matches only its exact characters, which the index cannot check.
    """

    text: str
    kind: TermKind
    tokens: tuple[str, ...]
    forms: tuple[str, ...] = ()
    required: bool = False
    """The user asked for it precisely, so even a loose match must contain it."""

    @property
    def needs_text_check(self) -> bool:
        """Whether a match in the index must be confirmed in the text."""
        return self.kind == "literal"

    @property
    def open_ended(self) -> bool:
        """Whether the last token is matched as a prefix."""
        # A lone unspaced character is the start of the pairs that the index holds.
        last = self.tokens[-1]
        return self.kind == "prefix" or (len(last) == 1 and is_unspaced(last))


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
