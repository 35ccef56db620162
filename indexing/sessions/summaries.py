"""Build `Session`s, and measure active time."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date
from itertools import pairwise

from indexing.clock import DAY_MS, EPOCH, local_day
from indexing.index import turn_queries as queries
from indexing.index.catalog import NO_SESSION, MessageCatalog, SessionRow
from indexing.index.flags import PROMPT, REPLY
from indexing.index.turn_queries import session_span, with_flag
from indexing.sessions.turns import merge_files
from indexing.sessions.types import ChangedFile, Session
from indexing.sources.registry import spec_for

IDLE_MS = 10 * 60_000
"""A longer pause between two records is not active time."""
Interval = tuple[int, int]
_DAY_PREFIX = "log-"


def summarize(catalog: MessageCatalog, row: SessionRow) -> Session:
    """Return a session with its totals. Those of a fork include the history that it shares."""
    scope = session_span(row.id)
    times = queries.message_times(catalog, scope)
    reply = queries.edge_ref(catalog, with_flag(scope, REPLY), newest=True)
    branch, machine = queries.last_origin(catalog, row.id)
    start, end = (times[0], times[-1]) if times else (0, 0)
    return Session(
        number=row.id,
        id=public_name(row.name),
        title=row.title,
        source=row.source,
        assistant=spec_for(row.source).assistant or row.source,
        project=row.project,
        git_branch=branch,
        machine=machine,
        start=start if row.first is None else row.first,
        end=end if row.last is None else row.last,
        active_ms=total_time(active_intervals(times)),
        prompts=catalog.count(with_flag(scope, PROMPT)),
        files=merge_files(ChangedFile(*c[1:]) for c in queries.changed_paths(catalog, scope)),
        last_reply=catalog.message(reply) if reply else None,
        by_person=row.by_person,
    )


def public_name(name: str) -> str:
    """Return a session's id as it is shown. A day's messages without a session get its date."""
    day = name.removeprefix(NO_SESSION)
    if day == name or not day.lstrip("-").isdecimal():
        return name
    return f"{_DAY_PREFIX}{local_day(int(day) * DAY_MS, UTC)}"


def stored_name(name: str) -> str:
    """Return the name in the index that `public_name` shows as this."""
    try:
        day = date.fromisoformat(name.removeprefix(_DAY_PREFIX))
    except ValueError:
        return name
    return f"{NO_SESSION}{(day - EPOCH.date()).days}" if name.startswith(_DAY_PREFIX) else name


def active_intervals(times: Sequence[int]) -> list[Interval]:
    """Return the stretches of one session's sorted times that have no long pause."""
    if not times:
        return []
    pauses = [pair for pair in pairwise(times) if pair[1] - pair[0] > IDLE_MS]
    edges = [times[0], *(at for pause in pauses for at in pause), times[-1]]
    return list(zip(edges[::2], edges[1::2], strict=True))


def total_time(intervals: Iterable[Interval]) -> int:
    """Return how long at least one of the intervals lasts."""
    total, reached = 0, None
    for start, end in sorted(intervals):
        reached = start if reached is None else max(reached, start)
        total += max(end - reached, 0)
        reached = max(reached, end)
    return total
