"""The time grammar's rules, shared by all languages. Importing a module registers its rules.

Categories express word order: "hace" is an `ago_first` and "ago" an `ago`.
text/languages/time_words.py lists them.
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
