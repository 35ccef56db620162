"""The rules that build phrases out of words. They are the same for every language.

Word order is a matter of category: "hace" is an `ago_first` and "ago" an `ago`.
languages/table.py lists the categories.
"""

from indexing.timephrases.grammar import (  # noqa: F401
    clocks,
    counts,
    dates,
    nesting,
    offsets,
    ranges,
    relative,
    sessions,
)
from indexing.timephrases.grammar.rules import GRAMMAR

__all__ = ["GRAMMAR"]
