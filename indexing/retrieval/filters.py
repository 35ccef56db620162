"""Resolve a query's filters and time phrases into an ArchiveScope."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, get_args

from indexing.clock import to_ms
from indexing.index.catalog import ArchiveScope
from indexing.index.filter_queries import (
    either,
    id_condition,
    negated,
    no_origin_condition,
    parts_condition,
)
from indexing.index.keys import id_hash
from indexing.index.session_queries import StartedSessions, sessions_time_range
from indexing.indexed_archive import IndexedArchive
from indexing.message import Role, Type
from indexing.retrieval import filter_values
from indexing.text.normalize import fold

if TYPE_CHECKING:
    from indexing.timeparse import ParsedTime, SessionSpan

_ATTR_FILTERS = ("role", "type", "actor", "model", "source", "tool", "from")
_SESSION_FILTERS = ("project", "session")
_ORIGIN_FILTERS = ("branch", "machine")
TIME_FILTERS = ("on", "since", "until", "after", "before")
FILTERS = (*_SESSION_FILTERS, "file", *_ORIGIN_FILTERS, "is", *_ATTR_FILTERS, *TIME_FILTERS)
CHOICES = {
    "role": get_args(Role),
    "type": get_args(Type),
    "is": ("error", "marked", "priority", "done"),
}
_SYNONYMS = {
    "ai": "assistant",
    "me": "user",
    "human": "user",
    "tool": "action",
    "errors": "error",
    "failed": "error",
}
# Code and logs are full of these: "file:../lib", "from:node".
_OFTEN_TEXT = ("file", "tool", "from", *_ORIGIN_FILTERS)
_HOUR = timedelta(hours=1)
CURRENT_SESSION_MS = 30 * 60_000
Sessions = tuple[int, ...] | None


class FilterBuilder:
    """Collects a query's filters. Values of one filter are ORed; different filters are ANDed.

    `is_text` says whether something that is written like a filter, but selects nothing, is text.
    """

    def __init__(
        self, archive: IndexedArchive, now: datetime | None, is_text: Callable[[str], bool]
    ) -> None:
        self.message_attrs = archive.catalog.message_attrs()
        self.phrases: list[str] = []
        self.notes: list[str] = []
        self.only: frozenset[int] | None = None
        self.counted: tuple[tuple[int, ...], Sessions] | None = None
        self._archive = archive
        self._now = now or archive.settings.now()
        self._is_text = is_text
        self._found: dict[str, set[int]] = {}
        self._paths: dict[int, str] = {}
        self._elsewhere: set[tuple[int, int]] = set()
        self._states: list[str] = []
        self._times: list[tuple[str, ParsedTime]] = []
        self._exclusions: list[str] = []
        self._excluded_sessions: set[int] = set()

    def add(self, name: str, value: str, written: str) -> bool:
        """Add a filter. Return False, with a note, if its value is invalid, as in `on:click`."""
        if name in TIME_FILTERS:
            return self._add_time(name, value, written)
        if choices := CHOICES.get(name):
            value = value.lower().rstrip(",")
            value = _SYNONYMS.get(value, value)
            if value not in choices:
                takes = f"{name}: takes {', '.join(choices)}"
                self.notes.append(f'"{written}" was searched for as text; {takes}.')
                return False
        if name == "is":
            self._states.append(value)
            return True
        found = self._look_up(name, value)
        if not found and name == "from" and self._read_time(value).when is not None:
            self.notes.append(f'from: takes a speaker, so "{written}" was read as since:{value}.')
            return self._add_time("since", value, written)
        if not found and not choices:
            what = "speaker" if name == "from" else name
            if name in _OFTEN_TEXT and self._is_text(written):
                self.notes.append(f'No {what} matches, so "{written}" was searched for as text.')
                return False
            self.notes.append(f'No {what} matches "{value}".')
        self._found.setdefault(name, set()).update(found)
        return True

    def exclude(self, name: str, value: str, written: str) -> bool:
        """Leave out what a filter selects. Return False, with a note, if its value is invalid."""
        inner = FilterBuilder(self._archive, self._now, self._is_text)
        if added := inner.add(name, value, written):
            scope = inner.scope()
            if name in _SESSION_FILTERS and not scope.conditions:
                self._excluded_sessions.update(scope.sessions or ())
            elif inner.only is not None:
                self._exclusions.append(negated(id_condition(inner.only)))
            else:
                self._exclusions.append(negated(self._archive.catalog.condition(scope)))
        self.notes += inner.notes
        return added

    def take_time(self, text: str, *, other_languages: bool) -> str:
        """Read the text's time phrase, if it has one, and return the rest."""
        from indexing.timeparse import find_time

        calendar = self._archive.settings.calendar(self._now)
        parsed = find_time(text, calendar, other_languages=other_languages)
        self.notes += parsed.notes
        if parsed.when is None:
            return text
        self._times.append(("on", parsed))
        self.phrases.append(parsed.phrase)
        return parsed.rest

    def is_time(self, word: str) -> bool:
        """Return whether a word would be read as a time if it stood alone."""
        from indexing.timeparse import find_time

        calendar = self._archive.settings.calendar(self._now)
        return word.isalpha() and find_time(word, calendar, other_languages=False).when is not None

    @property
    def names_work(self) -> bool:
        """Whether a filter is subject enough for a question: "what did we do to file:cart.py"."""
        return "error" in self._states or not self._found.keys().isdisjoint(
            ("file", "tool", "branch")
        )

    @property
    def paths(self) -> frozenset[str] | None:
        """The paths that `file:` matched; None without that filter."""
        return frozenset(self._paths.values()) if "file" in self._found else None

    def scope(self, among: Callable[[], Sessions] | None = None) -> ArchiveScope:
        """Return the scope of all filters. "Last session" is counted `among` those sessions."""
        sessions = allowed = self._sessions()
        starts, ends = [], []
        for name, parsed in self._times:
            start, end, counted = self._resolve(parsed, allowed, among)
            if counted is not None and (name == "on" or not counted):
                sessions = counted
                self.counted = counted, allowed
            start, end = {
                "since": (start, None),
                "until": (None, end),
                "after": (start if end is None else end, None),
                "before": (None, end if start is None else start),
            }.get(name, (start, end))
            starts += [] if start is None else [start]
            ends += [] if end is None else [end]
        start, end = max(starts, default=None), min(ends, default=None)
        if start is not None and end is not None and end <= start:
            self.notes.append("The times in this query have no moment in common.")
            end = start
        conditions = (*self._conditions(), *self._exclusions)
        if self._elsewhere:
            conditions += (negated(parts_condition(sorted(self._elsewhere))),)
        attr_ids = self._common(*_ATTR_FILTERS)
        return ArchiveScope(start, end, sessions, attr_ids, conditions=conditions)

    def _read_time(self, text: str) -> "ParsedTime":
        from indexing.timeparse import read_time

        return read_time(text, self._archive.settings.calendar(self._now))

    def _add_time(self, name: str, value: str, written: str) -> bool:
        from indexing.timeparse import TimeRange

        parsed = self._read_time(value)
        self.notes += parsed.notes
        if parsed.when is None:
            self.notes.append(f'"{written}" names no time, so it was searched for as text.')
            return False
        when = parsed.when if isinstance(parsed.when, TimeRange) else TimeRange(None, None)
        if name == "after" and when.start and when.end and when.end - when.start <= _HOUR:
            name = "since"  # after 3pm is from 15:00, not from the end of that hour
        self._times.append((name, parsed))
        self.phrases.append(written)
        return True

    def _look_up(self, name: str, value: str) -> set[int]:
        """Return the ids of the attributes, sessions, paths or origins that a value names."""
        if name == "project":
            found, elsewhere = filter_values.sessions_in_project(self._archive, value)
            # A part stays out only if no value of the filter takes it in.
            earlier = self._found.get(name, set())
            self._elsewhere = {
                part for part in self._elsewhere if part[0] not in found or part in elsewhere
            } | {part for part in elsewhere if part[0] not in earlier}
            return found
        if name == "session":
            return filter_values.sessions_named(self._archive.catalog, value)
        if name == "file":
            from indexing.index.call_queries import called_paths

            paths = called_paths(self._archive.catalog)
            found = filter_values.paths_matching(paths, value)
            self._paths.update((number, paths[number]) for number in found)
            return found
        if name in _ORIGIN_FILTERS:
            names = filter_values.origin_names(self._archive, name)
            found = filter_values.named(names, value)
            if others := {names[n] or "" for n in found if fold(names[n] or "") != fold(value)}:
                listed = ", ".join(sorted(others)[:5]) + ", …" * (len(others) > 5)
                self.notes.append(f'No {name} is named "{value}"; these contain it: {listed}.')
            return found
        if name == "tool":
            return filter_values.attrs_with_tool(self.message_attrs, value)
        if name == "from":
            if (role := _SYNONYMS.get(value.lower(), value.lower())) in CHOICES["role"]:
                return self._look_up("role", role)
            by_source = self._look_up("source", value) & self._look_up("role", "assistant")
            return self._look_up("actor", value) or by_source
        fields = {n: getattr(attrs, name) for n, attrs in self.message_attrs.items()}
        return filter_values.named(fields, value)

    def _common(self, *names: str) -> tuple[int, ...] | None:
        """Return the ids that all of these filters found; None if the query has none of them."""
        found = [self._found[name] for name in names if name in self._found]
        return tuple(sorted(set.intersection(*found))) if found else None

    def _sessions(self) -> Sessions:
        kept = self._common(*_SESSION_FILTERS)
        if not self._excluded_sessions:
            return kept
        if kept is None:
            kept = tuple(session.id for session in self._archive.catalog.sessions())
        return tuple(sorted({*kept} - self._excluded_sessions))

    def _conditions(self) -> list[str]:
        """Return the conditions for `file:`, `branch:`, `machine:` and `is:`, and set `only`."""
        paths, origins = self._common("file"), self._common(*_ORIGIN_FILTERS)
        if paths is None and origins is None and not self._states:
            return []
        from indexing.index.call_queries import failed_condition, file_condition, origin_condition

        conditions = [] if paths is None else [file_condition(paths)]
        if origins is not None:
            named = origin_condition(self._archive.catalog, origins)
            conditions.append(either((named, no_origin_condition())) if 0 in origins else named)
        marked = None
        if marks := [state for state in self._states if state != "error"]:
            from indexing.topics.marks import marked_ids

            marked = frozenset(id_hash(i) for m in marks for i in marked_ids(self._archive, m))
        if "error" not in self._states:
            self.only = marked
        elif marked:
            conditions.append(either((failed_condition(), id_condition(marked))))
        else:
            conditions.append(failed_condition())
        return conditions

    def _resolve(
        self, parsed: "ParsedTime", allowed: Sessions, among: Callable[[], Sessions] | None
    ) -> tuple[int | None, int | None, Sessions]:
        """Return a time phrase's start and end, and its sessions if it names them by position."""
        from indexing.timeparse import SessionSpan

        when = parsed.when
        assert when is not None
        if isinstance(when, SessionSpan):
            started = self._started_sessions(allowed, among)
            if not (ids := self._by_order(started, when)):
                count = started.count()
                self.notes.append(
                    f'"{parsed.phrase}" names no session: the archive has {count:,} here.'
                )
            first, last = sessions_time_range(self._archive.catalog, ids)
            return first, last, ids
        start, end = (None if edge is None else to_ms(edge) for edge in (when.start, when.end))
        if parsed.earlier and start is not None and end is not None:
            count, latest = self._started_sessions(allowed, among).overlapping(start, end)
            if count > 1:
                end = max(start, latest)
        return start, end, None

    def _started_sessions(
        self, allowed: Sessions, among: Callable[[], Sessions] | None
    ) -> StartedSessions:
        catalog = self._archive.catalog
        return StartedSessions(catalog, to_ms(self._now), allowed, among() if among else None)

    def _by_order(self, started: StartedSessions, span: "SessionSpan") -> tuple[int, ...]:
        """Return the ids of sessions named by position: 1 is the first, -1 the last finished."""
        first, last = span.first, span.last
        if first > 0 and last > 0:
            return tuple(started.ids(skip=first - 1, limit=max(last - first + 1, 0)))
        recent = to_ms(self._now) - CURRENT_SESSION_MS
        skip = max(-last - 1, 0)
        limit = -1 if first > 0 else max(-first - skip, 0)
        found = started.ids(newest=True, skip=skip, limit=limit, ended_before=recent)
        if first > 1:
            found = sorted({*found} - {*started.ids(limit=first - 1, ended_before=recent)})
        if last < 0:
            return tuple(found)
        # If no session is active, "this session" means the latest one.
        return tuple(found + started.ids(active_since=recent) or started.ids(newest=True, limit=1))
