"""Resolve a query's filters and time phrases into an ArchiveScope."""

import os
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, get_args

from indexing.clock import to_ms
from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageCatalog
from indexing.index.keys import id_hash
from indexing.index.session_queries import (
    SessionsByProject,
    StartedSessions,
    sessions_time_range,
    sessions_with_prefix,
)
from indexing.indexed_archive import IndexedArchive
from indexing.message import Role, Type
from indexing.text.normalize import fold

if TYPE_CHECKING:
    from indexing.timeparse import ParsedTime, SessionSpan

_ATTR_FILTERS = ("role", "type", "actor", "model", "source")
_TIME_FILTERS = ("on", "since", "until")
FILTERS = (*_ATTR_FILTERS, *_TIME_FILTERS, "project", "session", "is")
_CHOICES = {"role": get_args(Role), "type": get_args(Type), "is": ("marked", "priority", "done")}
_SYNONYMS = {"ai": "assistant", "me": "user", "human": "user", "tool": "action"}
CURRENT_SESSION_MS = 30 * 60_000
Sessions = tuple[int, ...] | None


class FilterBuilder:
    """Collects a query's filters. Values of one filter are ORed; different filters are ANDed."""

    def __init__(self, archive: IndexedArchive, now: datetime | None) -> None:
        self.message_attrs = archive.catalog.message_attrs()
        self.phrases: list[str] = []
        self.notes: list[str] = []
        self.only: frozenset[int] | None = None
        self.counted: tuple[tuple[int, ...], Sessions] | None = None
        self._archive = archive
        self._now = now or archive.settings.now()
        self._values: dict[str, list[str]] = defaultdict(list)
        self._times: list[tuple[str, ParsedTime]] = []

    def add(self, name: str, value: str, written: str) -> bool:
        """Add a filter. Return False, with a note, if its value is invalid, as in `on:click`."""
        if name in _TIME_FILTERS:
            from indexing.timeparse import read_time

            parsed = read_time(value, self._archive.settings.calendar(self._now))
            self.notes += parsed.notes
            if parsed.when is None:
                self.notes.append(f'"{written}" names no time, so it was searched for as text.')
                return False
            self._times.append((name, parsed))
            self.phrases.append(written)
            return True
        if choices := _CHOICES.get(name):
            value = value.lower().rstrip(",")
            value = _SYNONYMS.get(value, value)
            if value not in choices:
                takes = f"{name}: takes {', '.join(choices)}"
                self.notes.append(f'"{written}" was searched for as text; {takes}.')
                return False
        self._values[name].append(value)
        return True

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

    def scope(self, among: Callable[[], Sessions] | None = None) -> ArchiveScope:
        """Return the scope of all filters. "Last session" is counted `among` those sessions."""
        if "is" in self._values:
            from indexing.topics.marks import marked_ids

            marked = (marked_ids(self._archive, which) for which in self._values["is"])
            self.only = frozenset(id_hash(one) for ids in marked for one in ids)
        sessions = allowed = self._sessions()
        starts, ends = [], []
        for name, parsed in self._times:
            start, end, counted = self._resolve(parsed, allowed, among)
            if counted is not None and (name == "on" or not counted):
                sessions = counted
                self.counted = counted, allowed
            starts += [start] if start is not None and name != "until" else []
            ends += [end] if end is not None and name != "since" else []
        start, end = max(starts, default=None), min(ends, default=None)
        if start is not None and end is not None and end <= start:
            self.notes.append("The times in this query have no moment in common.")
            end = start
        return ArchiveScope(start, end, sessions, self._filtered_attr_ids())

    def _filtered_attr_ids(self) -> tuple[int, ...] | None:
        kept = None
        for name in _ATTR_FILTERS:
            if name in self._values:
                found = set()
                for value in self._values[name]:
                    found |= self._note_if_empty(
                        name, value, _attr_ids_with(self.message_attrs, name, value)
                    )
                kept = found if kept is None else kept & found
        return None if kept is None else tuple(sorted(kept))

    def _sessions(self) -> Sessions:
        kept = None
        for name, choose in (("project", _in_project), ("session", _sessions_named)):
            if name in self._values:
                found = set()
                for value in self._values[name]:
                    found |= self._note_if_empty(name, value, choose(self._archive.catalog, value))
                kept = found if kept is None else kept & found
        return None if kept is None else tuple(sorted(kept))

    def _note_if_empty(self, name: str, value: str, found: set[int]) -> set[int]:
        if not found and name not in _CHOICES:
            self.notes.append(f'No {name} matches "{value}".')
        return found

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


def _attr_ids_with(attrs_by_id: dict[int, MessageAttrs], field: str, value: str) -> set[int]:
    """Return the ids whose field equals the value, or failing that, contains it."""
    fields = {attr_id: fold(getattr(attrs, field) or "") for attr_id, attrs in attrs_by_id.items()}
    wanted = fold(value)
    same = {attr_id for attr_id, text in fields.items() if text == wanted}
    return same or {attr_id for attr_id, text in fields.items() if wanted in text}


def _in_project(catalog: MessageCatalog, value: str) -> set[int]:
    """Return the ids of sessions matched by path prefix, else folder name, else substring."""
    if value in (".", "..") or value.startswith(("~", "./", "../")):
        value = os.path.abspath(os.path.expanduser(value))
    wanted = _comparable_path(value)
    sessions = SessionsByProject(catalog)
    paths = {project: _comparable_path(project) for project in sessions.folders if project}
    found = (
        {project for project, path in paths.items() if path.startswith(wanted)}
        or {project for project, path in paths.items() if f"/{wanted}" in path}
        or {project for project, path in paths.items() if wanted[:-1] in path}
    )
    return sessions.ids(found.__contains__)


def _comparable_path(path: str) -> str:
    return fold(path).replace("\\", "/").rstrip("/") + "/"


def _sessions_named(catalog: MessageCatalog, value: str) -> set[int]:
    """Return the ids of sessions matched by name, else name prefix, else part of the title."""
    named = sessions_with_prefix(catalog, value)
    if value in named:
        return {named[value]}
    wanted = fold(value)
    return set(named.values()) or {s.id for s in catalog.sessions() if wanted in fold(s.title)}
