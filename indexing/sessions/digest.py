"""Build the digest of a period: its turns and totals by project and local day."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, tzinfo

from indexing.clock import day_bounds, local_day
from indexing.index import turn_queries as queries
from indexing.index.catalog import MessageCatalog, SessionRow
from indexing.projects import ProjectMap
from indexing.sessions.summaries import Interval, active_intervals, summarize, total_time
from indexing.sessions.turns import TurnReader, merge_files, usage_by_model
from indexing.sessions.types import Digest, DigestDay, ProjectDigest, Turn


class DigestBuilder:
    """Digests what sessions did between two times. A fork's shared history counts once."""

    def __init__(
        self, catalog: MessageCatalog, zone: tzinfo, start: int | None, end: int | None
    ) -> None:
        self._catalog = catalog
        self._zone = zone
        self._start, self._end = start, end
        self._active: list[Interval] = []

    def build(
        self, sessions: Iterable[int], projects: ProjectMap, phrase: str, notes: Iterable[str]
    ) -> Digest:
        """Return the digest of these sessions."""
        rows = self._catalog.sessions(sessions)
        for row in rows:  # inspecting one folder can join two projects, so all are seen first
            if row.project:
                projects.root(row.project)
        grouped = defaultdict(list)
        for row in rows:
            grouped[projects.root(row.project) if row.project else None].append(row)
        found = [self._project(project, members) for project, members in grouped.items()]
        found = [one for one in found if one.sessions or one.files or one.commits or one.usage]
        found.sort(key=lambda one: -one.active_ms)
        active = total_time(self._active)
        return Digest(self._start, self._end, phrase, tuple(found), active, tuple(notes))

    def _project(self, project: str | None, rows: list[SessionRow]) -> ProjectDigest:
        catalog, reader = self._catalog, TurnReader(self._catalog)
        start, end = queries.time_position(self._start), queries.time_position(self._end)
        turns: list[Turn] = []
        active: list[Interval] = []
        listed = []
        for row in rows:
            own = reader.between(row.id, start, end, shared=False)
            turns += own
            if row.by_person and own:
                listed.append(row)
                scope = queries.session_span(row.id, start, end, shared=False)
                active += active_intervals(queries.message_times(catalog, scope))
        turns.sort(key=lambda turn: turn.first.order)
        self._active += active
        by_person = {row.id for row in listed}
        days: dict[date, list[Turn]] = defaultdict(list)
        for turn in turns:
            if turn.first.session in by_person:
                days[local_day(turn.start, self._zone)].append(turn)
        for interval in active:  # a turn that crosses midnight gives the next day time of its own
            days.setdefault(local_day(interval[1], self._zone), [])
        usage = queries.usage_rows(catalog, (row.id for row in rows), self._start, self._end)
        return ProjectDigest(
            project=project,
            sessions=tuple(summarize(catalog, row) for row in listed),
            days=tuple(
                DigestDay(day, time, tuple(days[day]))
                for day in sorted(days)
                if (time := self._time_on(day, active)) or days[day]
            ),
            active_ms=total_time(active),
            files=merge_files(file for turn in turns for file in turn.files),
            commits=tuple(commit for turn in turns for commit in turn.commits),
            usage=usage_by_model(usage),
        )

    def _time_on(self, day: date, active: list[Interval]) -> int:
        start, end = day_bounds(day, self._zone)
        return total_time((max(a, start), min(b, end)) for a, b in active if a < end and b > start)
