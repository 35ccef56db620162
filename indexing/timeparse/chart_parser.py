"""A bottom-up chart parser, and the grammar instance that rules are registered with."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from indexing.timeparse.times import TimeValue

# Bounds on the work that any text can cause. Real phrases stay far below both.
_LONGEST_PHRASE = 40
_MAX_STEPS = 20_000

Build = Callable[..., Any]


class ChartEdge(NamedTuple):
    """A parse of tokens `start` to `end` as a category. `languages` is a bit mask."""

    start: int
    end: int
    category: str
    value: Any
    languages: int
    cost: int = 0


_Chart = dict[int, dict[str, list[ChartEdge]]]


class _Symbol(NamedTuple):
    categories: list[str]
    optional: bool
    kept: bool


class _Rule(NamedTuple):
    category: str
    symbols: list[_Symbol]
    build: Build
    cost: int
    # What must end where the last symbol starts, if anything: a quick way to skip the rule.
    needs: set[str] | None


class ChartGrammar:
    """Rules such as `add("time", "NUM of? MONTH", build)`.

    A symbol is one category or several joined by `|`; `?` makes it optional. The values
    of the symbols in capitals go to `build`, which returns None to refuse them. Of two
    readings of the same words, the one with the lower total cost wins.
    """

    def __init__(self) -> None:
        self._ending_in: dict[str, list[_Rule]] = {}

    def add(self, category: str, pattern: str, build: Build, cost: int = 0) -> None:
        """Register a rule."""
        symbols = [
            _Symbol(word.rstrip("?").lower().split("|"), word.endswith("?"), word.isupper())
            for word in pattern.split()
        ]
        while True:
            rule = _Rule(category, symbols, build, cost, _preceding(symbols))
            for last in symbols[-1].categories:
                self._ending_in.setdefault(last, []).append(rule)
            if not symbols[-1].optional:
                return
            symbols = symbols[:-1]

    def rule(self, category: str, *patterns: str, cost: int = 0) -> Callable[[Build], Build]:
        """Return a decorator that registers a function as the builder for these patterns."""

        def register(build: Build) -> Build:
            for pattern in patterns:
                self.add(category, pattern, build, cost)
            return build

        return register

    def parse(self, words: list[ChartEdge]) -> list[ChartEdge]:
        """Return the word edges and every phrase edge that can be built from them."""
        ending_at: _Chart = defaultdict(dict)
        cheapest: dict[tuple[Any, ...], int] = {}
        edges: list[ChartEdge] = []
        steps = 0
        # Rules match leftwards, so all that ends earlier must be in the chart already.
        agenda = sorted(words, key=lambda edge: -edge.end)
        while agenda and steps < _MAX_STEPS:
            edge = agenda.pop()
            key = (edge.start, edge.end, edge.category, edge.languages, _dedup_key(edge.value))
            if cheapest.get(key, edge.cost + 1) <= edge.cost:
                continue
            cheapest[key] = edge.cost
            edges.append(edge)
            ending_at[edge.end].setdefault(edge.category, []).append(edge)
            before = ending_at[edge.start]
            for category, symbols, build, cost, needs in self._ending_in.get(edge.category, ()):
                if needs and needs.isdisjoint(before):
                    continue
                seed = (edge.value,) if symbols[-1].kept else ()
                for start, values, languages, spent in _matches(
                    symbols, len(symbols) - 2, edge.start, seed, edge.languages, ending_at
                ):
                    steps += 1
                    if edge.end - start > _LONGEST_PHRASE or (value := build(*values)) is None:
                        continue
                    spent += edge.cost + cost
                    agenda.append(ChartEdge(start, edge.end, category, value, languages, spent))
        return edges


# The modules of `timeparse.grammar` register their rules here when imported.
GRAMMAR = ChartGrammar()
add, rule = GRAMMAR.add, GRAMMAR.rule


def _preceding(symbols: list[_Symbol]) -> set[str] | None:
    categories: set[str] = set()
    for symbol in reversed(symbols[:-1]):
        categories.update(symbol.categories)
        if not symbol.optional:
            return categories
    return None


def _dedup_key(value: Any) -> Any:
    """Return a deduplication key. A `TimeValue` holds a function, so compare its attributes."""
    if isinstance(value, TimeValue):
        return (value.grain, value.cycle, value.ambiguity, value.absolute, value.ranged)
    return value


def _matches(
    symbols: list[_Symbol],
    index: int,
    position: int,
    values: tuple[Any, ...],
    languages: int,
    ending_at: _Chart,
) -> Iterator[tuple[int, tuple[Any, ...], int, int]]:
    """Yield each way in which the symbols up to `index` can end at a position."""
    if index < 0:
        yield position, values, languages, 0
        return
    categories, optional, kept = symbols[index]
    for category in categories:
        for edge in ending_at[position].get(category, ()):
            if shared := edge.languages & languages:
                more = (edge.value, *values) if kept else values
                for start, found, left, cost in _matches(
                    symbols, index - 1, edge.start, more, shared, ending_at
                ):
                    yield start, found, left, cost + edge.cost
    if optional:
        yield from _matches(symbols, index - 1, position, values, languages, ending_at)
