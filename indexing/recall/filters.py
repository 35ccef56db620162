"""Turning a query's filters and time into a scope of the archive."""

import os
from collections import defaultdict
from datetime import datetime
from typing import TYPE_CHECKING, get_args

from indexing.clock import to_ms
from indexing.index.catalog import Scope, Session, Voice, numbers
from indexing.index.folding import fold
from indexing.index.keys import id_hash
from indexing.memory import Memory
from indexing.message import Role, Type

if TYPE_CHECKING:
    from indexing.timephrases import Reading, SessionSpan

_OF_VOICES = ("role", "type", "actor", "model", "source")
_OF_TIME = ("on", "since", "until")
FILTERS = (*_OF_VOICES, *_OF_TIME, "project", "session", "is")
_CHOICES = {"role": get_args(Role), "type": get_args(Type), "is": ("marked", "priority", "done")}
_SYNONYMS = {"ai": "assistant", "me": "user", "human": "user", "tool": "action"}
CURRENT_SESSION_MS = 30 * 60_000


class Narrowing:
    """Collects restrictions. Two values of one filter are alternatives; all else must hold."""

    def __init__(self, memory: Memory, now: datetime | None) -> None:
        self.voices = memory.catalog.voices()
        self.phrases: list[str] = []
        self.notes: list[str] = []
        self.only: frozenset[int] | None = None
        self.counted: tuple[tuple[int, ...], tuple[int, ...] | None] | None = None
        self._memory = memory
        self._now = now or memory.settings.now()
        self._values: dict[str, list[str]] = defaultdict(list)
        self._times: list[tuple[str, Reading]] = []

    def add(self, name: str, value: str, written: str) -> bool:
        """False, with a note, when the value makes no sense for the filter, as in `on:click`."""
        if name in _OF_TIME:
            from indexing.timephrases import read_time

            reading = read_time(value, self._memory.settings.calendar(self._now))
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
        from indexing.timephrases import find_time

        calendar = self._memory.settings.calendar(self._now)
        reading = find_time(text, calendar, other_languages=other_languages)
        self.notes += reading.notes
        if reading.when is None:
            return text
        self._times.append(("on", reading))
        self.phrases.append(reading.phrase)
        return reading.rest

    def scope(self) -> Scope:
        if "is" in self._values:
            from indexing.topics.marks import marked_ids

            marked = (marked_ids(self._memory, which) for which in self._values["is"])
            self.only = frozenset(id_hash(one) for ids in marked for one in ids)
        sessions = allowed = self._sessions()
        starts, ends = [], []
        for name, reading in self._times:
            start, end, counted = self._resolve(reading, allowed)
            if counted is not None and (name == "on" or not counted):
                sessions = counted
                self.counted = counted, allowed
            starts += [start] if start is not None and name != "until" else []
            ends += [end] if end is not None and name != "since" else []
        start, end = max(starts, default=None), min(ends, default=None)
        if start is not None and end is not None and end <= start:
            self.notes.append("The times in this query have no moment in common.")
            end = start
        return Scope(start, end, sessions, self._voices())

    def _voices(self) -> tuple[int, ...] | None:
        kept = None
        for name in _OF_VOICES:
            if name in self._values:
                found = set()
                for value in self._values[name]:
                    found |= self._noting(name, value, _voices_with(self.voices, name, value))
                kept = found if kept is None else kept & found
        return None if kept is None else tuple(sorted(kept))

    def _sessions(self) -> tuple[int, ...] | None:
        kept, sessions = None, None
        for name, choose in (("project", _in_project), ("session", _named)):
            if name in self._values:
                sessions = sessions or self._memory.catalog.sessions()
                found = set()
                for value in self._values[name]:
                    found |= self._noting(name, value, choose(sessions, value))
                kept = found if kept is None else kept & found
        return None if kept is None else tuple(sorted(kept))

    def _noting(self, name: str, value: str, found: set[int]) -> set[int]:
        if not found and name not in _CHOICES:
            self.notes.append(f'No {name} matches "{value}".')
        return found

    def _resolve(
        self, reading: "Reading", allowed: tuple[int, ...] | None
    ) -> tuple[int | None, int | None, tuple[int, ...] | None]:
        from indexing.timephrases import SessionSpan

        when = reading.when
        assert when is not None
        if isinstance(when, SessionSpan):
            sessions = self._begun(allowed)
            ids = tuple(session.id for session in self._by_order(sessions, when))
            if not ids:
                self.notes.append(
                    f'"{reading.phrase}" names no session: the archive has {len(sessions):,} here.'
                )
            source = f"FROM messages WHERE session IN {numbers(ids)}"
            sql = f"SELECT min(at - lag), max(at - lag) + 1 {source}"
            first, last = self._memory.catalog.db.execute(sql).get
            return first, last, ids
        start, end = (None if edge is None else to_ms(edge) for edge in (when.start, when.end))
        if reading.earlier and start is not None and end is not None:
            inside = [s for s in self._begun(allowed, start) if (s.first or 0) < end]
            if len(inside) > 1:
                end = max(start, inside[-1].first or end)
        return start, end, None

    def _begun(self, allowed: tuple[int, ...] | None, since: int | None = None) -> list[Session]:
        now = to_ms(self._now)
        sessions = self._memory.catalog.sessions(allowed, since=since)
        return [s for s in sessions if s.first is not None and s.first <= now]

    def _by_order(self, sessions: list[Session], span: "SessionSpan") -> list[Session]:
        if span.first > 0 and span.last > 0:
            return sessions[span.first - 1 : span.last]
        recent = to_ms(self._now) - CURRENT_SESSION_MS
        current = [session for session in sessions if (session.last or 0) >= recent]
        finished = [session for session in sessions if (session.last or 0) < recent]
        start = span.first - 1 if span.first > 0 else max(len(finished) + span.first, 0)
        if span.last < 0:
            return finished[start : max(len(finished) + span.last + 1, 0)]
        # With nothing going on, "this session" is the one that was going on last.
        return finished[start:] + current or sessions[-1:]


def _voices_with(voices: dict[int, Voice], field: str, value: str) -> set[int]:
    """Those whose field is the value; failing that, for a name, those that contain it."""
    fields = {number: fold(getattr(voice, field) or "") for number, voice in voices.items()}
    wanted = fold(value)
    same = {number for number, text in fields.items() if text == wanted}
    return same or {number for number, text in fields.items() if wanted in text}


def _in_project(sessions: list[Session], value: str) -> set[int]:
    """By folder, with what lies under it; then by folder name; then by any part of the path."""
    if value in (".", "..") or value.startswith(("~", "./", "../")):
        value = os.path.abspath(os.path.expanduser(value))
    wanted = _plain_path(value)
    paths = {project: _plain_path(project) for project in {s.project for s in sessions} if project}
    found = (
        {project for project, path in paths.items() if path.startswith(wanted)}
        or {project for project, path in paths.items() if f"/{wanted}" in path}
        or {project for project, path in paths.items() if wanted[:-1] in path}
    )
    return {session.id for session in sessions if session.project in found}


def _plain_path(path: str) -> str:
    return fold(path).replace("\\", "/").rstrip("/") + "/"


def _named(sessions: list[Session], value: str) -> set[int]:
    """By id, then by the start of one, then by a part of the title."""
    return (
        {session.id for session in sessions if session.name == value}
        or {session.id for session in sessions if session.name.startswith(value)}
        or {session.id for session in sessions if fold(value) in fold(session.title)}
    )
