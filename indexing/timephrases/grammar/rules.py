"""The one grammar that the modules beside this one add their rules to."""

from indexing.timephrases.chart import Grammar
from indexing.timephrases.times import Time

GRAMMAR = Grammar()
add, rule = GRAMMAR.add, GRAMMAR.rule


def with_doubt(time: Time | None, doubt: int) -> Time | None:
    return time.doubted(doubt) if time else None
