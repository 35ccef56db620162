"""The one grammar that the modules beside this one add their rules to."""

from indexing.timeparse.chart_parser import ChartGrammar
from indexing.timeparse.times import TimeValue

GRAMMAR = ChartGrammar()
add, rule = GRAMMAR.add, GRAMMAR.rule


def with_doubt(time: TimeValue | None, doubt: int) -> TimeValue | None:
    return time.doubted(doubt) if time else None
