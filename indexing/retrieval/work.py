"""Answer a query with sessions, edits, commands or a digest instead of messages."""

from collections import deque
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from msgspec.structs import replace

from indexing.clock import day_bounds, local_day, to_ms
from indexing.index import session_queries
from indexing.index.catalog import MessageRef
from indexing.index.flags import COMMAND, EDIT
from indexing.index.turn_queries import prompt_before, with_flag
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.query import parse_query
from indexing.sessions.summaries import summarize
from indexing.sessions.turns import read_calls
from indexing.sessions.types import CommandRun, Digest, FileEdit, Listing, Session
from indexing.tool_calls.types import FileDiff, ToolCall

_DIGEST_DAYS = 7
_RANKED_HITS = 200
_PAGE = 200


def list_sessions(archive: IndexedArchive, text: str, limit: int, all: bool) -> Listing[Session]:
    """Return the sessions that a query matches: newest first, or best first if it has words."""
    catalog, query = archive.catalog, parse_query(archive, text)
    notes = list(query.notes)
    wanted = limit + 1 if limit else None
    if _selects_by_scope(query):
        ids = session_queries.newest_sessions(catalog, query.scope, wanted, everyone=all)
    else:
        ids = []
        for found in _matching_sessions(archive, query, notes):
            skipped = {*ids} | (set() if all else session_queries.program_sessions(catalog, found))
            ids += [session for session in found if session not in skipped]
            if wanted and len(ids) >= wanted:
                break
    shown = ids[: limit or None]
    rows = {row.id: row for row in catalog.sessions(shown)}
    return Listing([summarize(catalog, rows[n]) for n in shown], notes, len(ids) > len(shown))


def list_edits(archive: IndexedArchive, text: str, limit: int) -> Listing[FileEdit]:
    """Return the changes to files that a query matches, newest first."""
    catalog, query = archive.catalog, parse_query(archive, text)

    def edits() -> Iterator[FileEdit]:
        for ref, call in _newest_calls(archive, query, EDIT, limit):
            asked = prompt_before(catalog, ref.session, ref.order)
            prompt = catalog.message(asked) if asked else None
            yield from (FileEdit(ref, call, diff, prompt) for diff in _matching_diffs(call, query))

    found = list(islice(edits(), limit + 1 if limit else None))
    return Listing(found[: limit or None], list(query.notes), 0 < limit < len(found))


def list_commands(archive: IndexedArchive, text: str, limit: int) -> Listing[CommandRun]:
    """Return the shell commands that a query matches, newest first."""
    query = parse_query(archive, text)
    calls = _newest_calls(archive, query, COMMAND, limit)
    runs = (CommandRun(ref, call, call.command) for ref, call in calls if call.command)
    found = list(islice(runs, limit + 1 if limit else None))
    return Listing(found[: limit or None], list(query.notes), 0 < limit < len(found))


def make_digest(archive: IndexedArchive, text: str) -> Digest:
    """Return the digest of a query's period. Its words and filters choose the sessions."""
    from indexing.projects import ProjectMap
    from indexing.sessions.digest import DigestBuilder

    query, zone = parse_query(archive, text), archive.settings.zone
    if not query.phrase:
        today = local_day(to_ms(archive.settings.now()), zone)
        start = day_bounds(today - timedelta(days=_DIGEST_DAYS - 1), zone)[0]
        scope = query.scope.within(start, day_bounds(today, zone)[1])
        query = replace(query, scope=scope, phrase=f"the last {_DIGEST_DAYS} days")
    if _selects_by_scope(query):
        ids = session_queries.sessions_in(archive.catalog, query.scope)
    else:
        ids = _exact_sessions(archive, query)
    builder = DigestBuilder(archive.catalog, zone, query.scope.start, query.scope.end)
    return builder.build(ids, ProjectMap(archive.layout), query.phrase, query.notes)


def _selects_by_scope(query: ParsedQuery) -> bool:
    return not (query.terms or query.excluded) and query.only is None


def _matching_sessions(
    archive: IndexedArchive, query: ParsedQuery, notes: list[str]
) -> Iterator[list[int]]:
    """Yield the sessions of the best hits in rank order, then those of every exact match."""
    if query.terms:
        from indexing.retrieval.engine import recall

        result = recall(archive, query, limit=_RANKED_HITS, meaning="auto")
        notes[:] = [note for note in result.notes if note != result.left_out]
        query = result.query
        hits = sorted((hit for hit in result.hits if not hit.outside), key=lambda hit: hit.rank)
        sure = [hit for hit in hits if hit.match == "exact"] or [h for h in hits if not h.weak]
        if not sure:
            notes[:] = query.notes  # the others describe guesses, which are not listed
        yield list(dict.fromkeys(hit.entry.session for hit in sure))
        # A session also matches if the words are spread over its messages.
        others = list(dict.fromkeys(hit.entry.session for hit in hits))
        for term in query.terms if len(query.terms) > 1 else ():
            scope = replace(query.scope, sessions=tuple(others))
            having = set(_exact_sessions(archive, replace(query, terms=(term,), scope=scope)))
            others = [session for session in others if session in having]
        yield others if len(query.terms) > 1 else []
    yield _exact_sessions(archive, query)


def _exact_sessions(archive: IndexedArchive, query: ParsedQuery) -> list[int]:
    """Return the sessions that hold an exact match, the latest match first."""
    from indexing.retrieval.selection import ExactSelection, SearchContext

    pages = ExactSelection(SearchContext(archive.catalog), query).pages()
    latest = {ref.session: ref.order for page in pages for ref in page}
    return sorted(latest, key=latest.__getitem__, reverse=True)


def _newest_calls(
    archive: IndexedArchive, query: ParsedQuery, flag: int, limit: int
) -> Iterator[tuple[MessageRef, ToolCall]]:
    catalog, scope = archive.catalog, with_flag(query.scope, flag)
    wanted = limit + 1 if limit else None
    if _selects_by_scope(query):
        refs = catalog.entries(scope, limit=wanted or -1, newest=True)[::-1]
    else:
        from indexing.retrieval.selection import ExactSelection, SearchContext

        selection = ExactSelection(SearchContext(catalog), replace(query, scope=scope))
        keys = [key for _, key in deque(selection.positions(), wanted)]
        refs = sorted(catalog.by_keys(keys), key=lambda ref: ref.order, reverse=True)
    for start in range(0, len(refs), _PAGE):
        page = refs[start : start + _PAGE]
        calls = read_calls(catalog, page)
        yield from ((ref, calls[ref.key]) for ref in page if ref.key in calls)


def _matching_diffs(call: ToolCall, query: ParsedQuery) -> list[FileDiff]:
    """Narrow a patch of several files to those that the query's paths and words are in."""
    paths = query.paths
    diffs = [d for d in call.diffs if paths is None or not paths.isdisjoint((d.path, d.moved_from))]
    if len(diffs) > 1 and query.terms:
        from indexing.retrieval.highlight import FoldedText

        texts = [(diff, FoldedText(f"{diff.path}\n{diff.diff}")) for diff in diffs]
        diffs = [diff for diff, text in texts if all(map(text.contains, query.terms))] or diffs
    return diffs
