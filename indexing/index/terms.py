"""A search term, and how it is spelt for FTS5."""

import re
from itertools import groupby
from typing import Literal

import msgspec

from indexing.text.normalize import UNSPACED, fold, in_token, indexed_text

Kind = Literal["word", "prefix", "phrase", "literal"]


class SearchTerm(msgspec.Struct, frozen=True):
    """A `word` matches any of its forms, a `phrase` its tokens in a row whatever lies between them,
    and a `literal` only its own characters, which the index alone cannot tell."""

    text: str
    kind: Kind
    tokens: tuple[str, ...]
    forms: tuple[str, ...] = ()
    required: bool = False
    """Asked for precisely, so no looser match may lack it."""

    @property
    def checked(self) -> bool:
        """Whether a match in the index must be confirmed in the text."""
        return self.kind == "literal"

    @property
    def open_ended(self) -> bool:
        # A lone unspaced character is the start of the pairs that the index holds.
        last = self.tokens[-1]
        return self.kind == "prefix" or (len(last) == 1 and is_unspaced(last))


def is_unspaced(text: str) -> bool:
    """Whether the text begins in a script that is written without spaces."""
    return text >= "\u0e01" and re.match(f"[{UNSPACED}]", text) is not None


def tokens_of(text: str) -> tuple[str, ...]:
    """The tokens that stand in a row in any message that holds this text."""
    spread = indexed_text(text).lower()
    tokens = ["".join(run) for inside, run in groupby(spread, in_token) if inside]
    ends_in_a_pair = len(tokens) > 1 and len(tokens[-2]) == 2 and is_unspaced(tokens[-2])
    if ends_in_a_pair and fold(text).endswith(tokens[-2]):
        tokens.pop()  # in the message, the run may go on
    return tuple(tokens)


def quoted(tokens: tuple[str, ...]) -> str:
    """An FTS5 phrase. Tokens hold only letters, digits and marks, so they cannot be syntax."""
    return f'"{" ".join(tokens)}"'
