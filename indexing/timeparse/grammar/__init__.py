"""The rules that build phrases out of words. They are the same for every language.

Word order is a matter of category: "hace" is an `ago_first` and "ago" an `ago`.
text/languages/time_words.py lists the categories.
"""

from indexing.timeparse.chart_parser import GRAMMAR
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

__all__ = ["GRAMMAR"]
