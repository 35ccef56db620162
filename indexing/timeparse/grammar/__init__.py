"""The rules that build phrases out of words. They are the same for every language.

Word order is a matter of category: "hace" is an `ago_first` and "ago" an `ago`.
languages/table.py lists the categories.
"""

from indexing.timeparse.grammar import (  # noqa: F401
    clocks,
    counts,
    dates,
    nesting,
    offsets,
    ranges,
    relative,
    sessions,
)
from indexing.timeparse.grammar.rules import GRAMMAR

__all__ = ["GRAMMAR"]
