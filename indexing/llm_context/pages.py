"""The MCP `read` tool: page through a day, a session or the context of a message."""

from indexing.clock import to_ms
from indexing.errors import LmemError
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef
from indexing.index.conversation_queries import ThreadQuery
from indexing.index.session_queries import sessions_with_prefix
from indexing.index.turn_queries import session_span
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.quoting import ContextFormatter, budget_inside_fence, fenced, quoted, size
from indexing.llm_context.session_views import turns_answer
from indexing.message import Message
from indexing.sessions.summaries import stored_name
from indexing.sessions.turns import TurnReader
from indexing.timeparse import TimeRange, read_time

_BEFORE = 3
_MAX_PER_PAGE = 400
_FOOTER_SIZE = 220


def read_page(
    archive: IndexedArchive,
    *,
    message_id: str | None = None,
    day: str | None = None,
    session: str | None = None,
    cursor: str | None = None,
    tools: bool = False,
    outline: bool = False,
    tail: int = 0,
    notes: list[str],
) -> str:
    """Return one page of whole messages. A message longer than a page continues on the next."""
    if (outline or tail) and not (session or message_id):
        raise LmemError("outline and tail need a session; `sessions` lists them")
    if bool(message_id) == bool(day or session):
        raise LmemError("give either an id, or a day, a session or both")
    catalog, formatter = archive.catalog, ContextFormatter(archive.settings)
    anchor = _ref_by_id(catalog, message_id) if message_id else None
    scope = ArchiveScope(sessions=(anchor.session,)) if anchor else _scope(archive, day, session)
    if (outline or tail) and scope.sessions:
        [row] = catalog.sessions(scope.sessions)
        notes = notes + ["With outline or tail, day is ignored."] * bool(day)
        if outline or not tools:
            return turns_answer(
                archive, row, tail=tail, outline=outline, cursor=cursor, notes=notes
            )
        anchor, scope = None, session_span(row.id, TurnReader(catalog).tail_start(row.id, tail))
    thread = ThreadQuery(catalog, scope, ("text", "action") if tools else ("text",), anchor)

    lines = [f"{formatter.now(to_ms(archive.settings.now()))}.", *notes]
    remaining = (
        budget_inside_fence(archive.settings.config.assistant.mcp_budget)
        - _FOOTER_SIZE
        - size(lines)
    )
    first, skip = anchor, 0
    if cursor:
        name, _, offset = cursor.rpartition("@")
        if not (offset.isascii() and offset.isdigit() and len(offset) < 12):
            raise LmemError("the cursor is not one that `read` gave")
        first, skip = _ref_by_id(catalog, name), int(offset)
    elif anchor:
        first, note = _lead_in(catalog, thread, anchor, remaining // 3)
        lines += note
        remaining -= size(note)
    left = thread.count_from(first)
    if not left:
        lines.append("No messages there.")
    last_session, written = None, 0
    for ref in thread.page_from(first, _MAX_PER_PAGE):
        if not (message := catalog.message(ref)):
            continue
        opening = [] if ref.session == last_session else [_session_line(message, formatter)]
        opening.append(formatter.heading(ref.ts, message, "continued" if skip else ""))
        text = "(forgotten)" if message.forgotten else quoted(formatter.mask(message.text))[skip:]
        fits = max(remaining - size(opening) - 2, 0 if written else 100)
        if len(text) > fits or written == _MAX_PER_PAGE - 1:
            if not written or (ref == anchor and fits):
                lines += [*opening, text[:fits] + "…"]
                skip += fits
            lines.append(
                f"{left:,} more to read, in whole or part: call read again with the same "
                f'arguments and cursor="{message.id}@{skip}".'
            )
            break
        lines += [*opening, text]
        remaining -= size([*opening, text])
        last_session, skip, left, written = ref.session, 0, left - 1, written + 1
    if not tools and (hidden := ThreadQuery(catalog, scope, ["action"]).count_from()):
        lines.append(f"{hidden:,} tool calls and results left out; tools=true shows them.")
    return fenced(lines)


def _lead_in(
    catalog: MessageCatalog, thread: ThreadQuery, anchor: MessageRef, remaining: int
) -> tuple[MessageRef, list[str]]:
    """Return a start a few messages before the anchor, and a note on how to read earlier ones."""
    first, taken = anchor, 0
    for ref in reversed(thread.page_before(anchor, _BEFORE + 1)):
        # A record's length covers its text and its heading.
        if taken < _BEFORE and (remaining := remaining - ref.length) >= 0:
            first, taken = ref, taken + 1
        elif message := catalog.message(ref):
            earlier = thread.count_before(anchor) - taken
            return first, [f'{earlier:,} earlier in this session, the last at id="{message.id}".']
    return first, []


def _scope(archive: IndexedArchive, day: str | None, session: str | None) -> ArchiveScope:
    start = end = None
    if day:
        when = read_time(day, archive.settings.calendar()).when
        if not isinstance(when, TimeRange):
            raise LmemError(f'"{day[:80]}" is not a day; write it as 2026-12-16 or yesterday')
        start, end = (to_ms(edge) if edge else None for edge in (when.start, when.end))
    if not session:
        return ArchiveScope(start, end)
    session = session.strip()
    if exact := archive.catalog.session_named(stored_name(session)):
        return ArchiveScope(start, end, (exact.id,))
    found = list(sessions_with_prefix(archive.catalog, session).values())
    if len(found) != 1:
        problem = f"{len(found)} sessions' ids begin with" if found else "no session has the id"
        raise LmemError(f'{problem} "{session[:80]}"')
    return ArchiveScope(start, end, (found[0],))


def _session_line(message: Message, formatter: ContextFormatter) -> str:
    about = ", ".join(
        filter(None, (formatter.label(message.source), formatter.folder(message.project)))
    )
    return f"Session {formatter.label(message.session or '(none)')} ({about}):"


def _ref_by_id(catalog: MessageCatalog, message_id: str) -> MessageRef:
    if ref := catalog.by_id(message_id.strip()):
        return ref
    if len(found := catalog.by_id_start(message_id.strip(), 2)) == 1:
        return found[0]
    raise LmemError(f'no message has the id "{message_id[:80]}"; recall and now give ids')
