"""Fact types, and category detection."""

import re
from functools import cache
from typing import Literal

import msgspec

from indexing.text.languages import FULL_LANGUAGES
from indexing.text.languages.schema import FactPatterns
from indexing.text.normalize import fold

Category = Literal["preference", "constraint", "goal", "other"]
State = Literal["active", "replaced", "archived"]
Origin = Literal["user", "rules", "model"]
Keep = Literal["new", "old", "both"]

MAX_LENGTH = 1000
USUAL_IMPORTANCE: dict[Category, float] = {
    "constraint": 0.8,
    "preference": 0.6,
    "goal": 0.6,
    "other": 0.5,
}
_CATEGORY_PRECEDENCE: tuple[Category, ...] = ("constraint", "goal", "preference")


class Fact(msgspec.Struct, frozen=True):
    """A lasting statement about the user, in its current state."""

    id: str
    text: str
    category: Category
    importance: float
    state: State
    message_id: str | None
    strength: float
    pinned: bool
    replaced_by: str | None
    project: str | None = None
    """A folder of the project that it holds for, or None: see docs/facts.md."""
    conflicts_with: str | None = None
    """Set by `top`: the id of a newer fact, listed before this one, that may contradict it."""
    filler: bool = False
    """True if `top` included it only to fill the list. `use` does not renew such a fact."""

    def as_json(self) -> dict[str, object]:
        """Return the fields that JSON output shows."""
        fields = msgspec.structs.asdict(self)
        del fields["filler"], fields["conflicts_with"]
        return fields | {"strength": round(self.strength, 3)}


class FactConflict(msgspec.Struct, frozen=True):
    """Two active facts that are similar enough to possibly contradict each other."""

    old: Fact
    new: Fact


class FactCandidate(msgspec.Struct, frozen=True):
    """A statement that may become a fact or reinforce one. `said` is in epoch milliseconds."""

    id: str
    text: str
    category: Category
    importance: float
    message_id: str | None
    said: int
    origin: Origin
    project: str | None = None


def guess_category(text: str) -> Category:
    """Return the first category whose cue words occur in the text."""
    folded = fold(text)
    matching = (name for name in _CATEGORY_PRECEDENCE if re.search(pattern_source(name), folded))
    return next(matching, "other")


@cache
def pattern_source(field: str) -> str:
    """Return one regular expression for a field of `FactPatterns` in all languages."""
    sources = (getattr(table, field) for table in _pattern_tables())
    return "|".join("|".join(s) if isinstance(s, tuple) else s for s in sources)


@cache
def _pattern_tables() -> list[FactPatterns]:
    return [language.fact_patterns() for language in FULL_LANGUAGES if language.fact_patterns]
