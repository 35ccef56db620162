"""Turning a query's filters and time into a scope of the archive."""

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

_OF_VOICES = ("role", "type", "actor", "model", "source")
_OF_TIME = ("on", "since", "until")
FILTERS = (*_OF_VOICES, *_OF_TIME, "project", "session", "is")
_CHOICES = {"role": get_args(Role), "type": get_args(Type), "is": ("marked", "priority", "done")}
_SYNONYMS = {"ai": "assistant", "me": "user", "human": "user", "tool": "action"}
CURRENT_SESSION_MS = 30 * 60_000
Sessions = tuple[int, ...] | None


class FilterBuilder:
    """Collects restrictions. Two values of one filter are alternatives; all else must hold."""

    def __init__(self, archive: IndexedArchive, now: datetime | None) -> None:
        self.attr_ids = archive.catalog.message_attrs()
        self.phrases: list[str] = []
        self.notes: list[str] = []
        self.only: frozenset[int] | None = None
        self.counted: tuple[tuple[int, ...], Sessions] | None = None
        self._archive = archive
        self._now = now or archive.settings.now()
        self._values: dict[str, list[str]] = defaultdict(list)
        self._times: list[tuple[str, ParsedTime]] = []

    def add(self, name: str, value: str, written: str) -> bool:
        """False, with a note, when the value makes no sense for the filter, as in `on:click`."""
        if name in _OF_TIME:
            from indexing.timeparse import read_time

            reading = read_time(value, self._archive.settings.calendar(self._now))
            self.notes += reading.notes
            if reading.when is None:
                self.notes.append(f'"{written}" names no time, so it was searched for as text.')
                return False
            self._times.append((name, reading))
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
        reading = find_time(text, calendar, other_languages=other_languages)
        self.notes += reading.notes
        if reading.when is None:
            return text
        self._times.append(("on", reading))
        self.phrases.append(reading.phrase)
        return reading.rest

    def scope(self, among: Callable[[], Sessions] | None = None) -> ArchiveScope:
        if "is" in self._values:
            from indexing.topics.marks import marked_ids

            marked = (marked_ids(self._archive, which) for which in self._values["is"])
            self.only = frozenset(id_hash(one) for ids in marked for one in ids)
        sessions = allowed = self._sessions()
        starts, ends = [], []
        for name, reading in self._times:
            start, end, counted = self._resolve(reading, allowed, among)
            if counted is not None and (name == "on" or not counted):
                sessions = counted
                self.counted = counted, allowed
            starts += [start] if start is not None and name != "until" else []
            ends += [end] if end is not None and name != "since" else []
        start, end = max(starts, default=None), min(ends, default=None)
        if start is not None and end is not None and end <= start:
            self.notes.append("The times in this query have no moment in common.")
            end = start
        return ArchiveScope(start, end, sessions, self._voices())

    def _voices(self) -> tuple[int, ...] | None:
        kept = None
        for name in _OF_VOICES:
            if name in self._values:
                found = set()
                for value in self._values[name]:
                    found |= self._noting(name, value, _voices_with(self.attr_ids, name, value))
                kept = found if kept is None else kept & found
        return None if kept is None else tuple(sorted(kept))

    def _sessions(self) -> Sessions:
        kept = None
        for name, choose in (("project", _in_project), ("session", _named)):
            if name in self._values:
                found = set()
                for value in self._values[name]:
                    found |= self._noting(name, value, choose(self._archive.catalog, value))
                kept = found if kept is None else kept & found
        return None if kept is None else tuple(sorted(kept))

    def _noting(self, name: str, value: str, found: set[int]) -> set[int]:
        if not found and name not in _CHOICES:
            self.notes.append(f'No {name} matches "{value}".')
        return found

    def _resolve(
        self, reading: "ParsedTime", allowed: Sessions, among: Callable[[], Sessions] | None
    ) -> tuple[int | None, int | None, Sessions]:
        from indexing.timeparse import SessionSpan

        when = reading.when
        assert when is not None
        if isinstance(when, SessionSpan):
            begun = self._begun(allowed, among)
            if not (ids := self._by_order(begun, when)):
                count = begun.count()
                self.notes.append(
                    f'"{reading.phrase}" names no session: the archive has {count:,} here.'
                )
            first, last = sessions_time_range(self._archive.catalog, ids)
            return first, last, ids
        start, end = (None if edge is None else to_ms(edge) for edge in (when.start, when.end))
        if reading.earlier and start is not None and end is not None:
            count, latest = self._begun(allowed, among).overlapping(start, end)
            if count > 1:
                end = max(start, latest)
        return start, end, None

    def _begun(self, allowed: Sessions, among: Callable[[], Sessions] | None) -> StartedSessions:
        catalog = self._archive.catalog
        return StartedSessions(catalog, to_ms(self._now), allowed, among() if among else None)

    def _by_order(self, begun: StartedSessions, span: "SessionSpan") -> tuple[int, ...]:
        """Return the ids of sessions named by position: 1 is the first, -1 the last finished."""
        first, last = span.first, span.last
        if first > 0 and last > 0:
            return tuple(begun.ids(skip=first - 1, limit=max(last - first + 1, 0)))
        recent = to_ms(self._now) - CURRENT_SESSION_MS
        skip = max(-last - 1, 0)
        limit = -1 if first > 0 else max(-first - skip, 0)
        found = begun.ids(newest=True, skip=skip, limit=limit, ended_before=recent)
        if first > 1:
            found = sorted({*found} - {*begun.ids(limit=first - 1, ended_before=recent)})
        if last < 0:
            return tuple(found)
        # If no session is active, "this session" means the latest one.
        return tuple(found + begun.ids(active_since=recent) or begun.ids(newest=True, limit=1))


def _voices_with(voices: dict[int, MessageAttrs], field: str, value: str) -> set[int]:
    """Those whose field is the value; failing that, for a name, those that contain it."""
    fields = {number: fold(getattr(voice, field) or "") for number, voice in voices.items()}
    wanted = fold(value)
    same = {number for number, text in fields.items() if text == wanted}
    return same or {number for number, text in fields.items() if wanted in text}


def _in_project(catalog: MessageCatalog, value: str) -> set[int]:
    """By folder, with what lies under it; then by folder name; then by any part of the path."""
    if value in (".", "..") or value.startswith(("~", "./", "../")):
        value = os.path.abspath(os.path.expanduser(value))
    wanted = _plain_path(value)
    sessions = SessionsByProject(catalog)
    paths = {project: _plain_path(project) for project in sessions.folders if project}
    found = (
        {project for project, path in paths.items() if path.startswith(wanted)}
        or {project for project, path in paths.items() if f"/{wanted}" in path}
        or {project for project, path in paths.items() if wanted[:-1] in path}
    )
    return sessions.ids(found.__contains__)


def _plain_path(path: str) -> str:
    return fold(path).replace("\\", "/").rstrip("/") + "/"


def _named(catalog: MessageCatalog, value: str) -> set[int]:
    """By id, then by the start of one, then by a part of the title."""
    named = sessions_with_prefix(catalog, value)
    if value in named:
        return {named[value]}
    wanted = fold(value)
    return set(named.values()) or {s.id for s in catalog.sessions() if wanted in fold(s.title)}
