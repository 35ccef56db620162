"""Reading the archive in order, a page at a time: around a message, a day or a session."""

from indexing.clock import to_ms
from indexing.errors import LmemError
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef
from indexing.index.conversation_queries import ThreadQuery
from indexing.index.session_queries import sessions_with_prefix
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.quoting import ContextFormatter, fenced, quoted, room_inside, size
from indexing.message import Message
from indexing.timeparse import TimeRange, read_time

_BEFORE = 3
_MAX_PER_PAGE = 400
_FOOTER_ROOM = 220


def read_page(
    archive: IndexedArchive,
    *,
    message_id: str | None = None,
    day: str | None = None,
    session: str | None = None,
    cursor: str | None = None,
    tools: bool = False,
    notes: list[str],
) -> str:
    """Whole messages. One longer than a page goes on in the next, so nothing is out of reach."""
    if bool(message_id) == bool(day or session):
        raise LmemError("give either an id, or a day, a session or both")
    catalog, quoter = archive.catalog, ContextFormatter(archive.settings)
    anchor = _entry(catalog, message_id) if message_id else None
    scope = ArchiveScope(sessions=(anchor.session,)) if anchor else _scope(archive, day, session)
    thread = ThreadQuery(catalog, scope, ("text", "action") if tools else ("text",), anchor)

    lines = [f"{quoter.now(to_ms(archive.settings.now()))}.", *notes]
    room = room_inside(archive.settings.config.assistant.mcp_budget) - _FOOTER_ROOM - size(lines)
    first, skip = anchor, 0
    if cursor:
        name, _, offset = cursor.rpartition("@")
        if not (offset.isascii() and offset.isdigit() and len(offset) < 12):
            raise LmemError("the cursor is not one that `read` gave")
        first, skip = _entry(catalog, name), int(offset)
    elif anchor:
        first, remark = _lead_in(catalog, thread, anchor, room // 3)
        lines += remark
        room -= size(remark)
    left = thread.count_from(first)
    if not left:
        lines.append("No messages there.")
    last_session, written = None, 0
    for entry in thread.page_from(first, _MAX_PER_PAGE):
        if not (message := catalog.message(entry)):
            continue
        opening = [] if entry.session == last_session else [_session_line(message, quoter)]
        opening.append(quoter.heading(entry.ts, message, "continued" if skip else ""))
        text = "(forgotten)" if message.forgotten else quoted(quoter.mask(message.text))[skip:]
        fits = max(room - size(opening) - 2, 0 if written else 100)
        if len(text) > fits or written == _MAX_PER_PAGE - 1:
            if not written or (entry == anchor and fits):
                lines += [*opening, text[:fits] + "…"]
                skip += fits
            lines.append(
                f"{left:,} more to read, in whole or part: call read again with the same "
                f'arguments and cursor="{message.id}@{skip}".'
            )
            break
        lines += [*opening, text]
        room -= size([*opening, text])
        last_session, skip, left, written = entry.session, 0, left - 1, written + 1
    if not tools and (hidden := ThreadQuery(catalog, scope, ["action"]).count_from()):
        lines.append(f"{hidden:,} tool calls and results left out; tools=true shows them.")
    return fenced(lines)


def _lead_in(
    catalog: MessageCatalog, thread: ThreadQuery, anchor: MessageRef, room: int
) -> tuple[MessageRef, list[str]]:
    """Where to start so that a few messages come before the anchor, and how to go further back."""
    first, taken = anchor, 0
    for entry in reversed(thread.page_before(anchor, _BEFORE + 1)):
        # A record's length covers its text and its heading.
        if taken < _BEFORE and (room := room - entry.length) >= 0:
            first, taken = entry, taken + 1
        elif message := catalog.message(entry):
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
    if exact := archive.catalog.session_named(session):
        return ArchiveScope(start, end, (exact.id,))
    found = list(sessions_with_prefix(archive.catalog, session).values())
    if len(found) != 1:
        problem = f"{len(found)} sessions' ids begin with" if found else "no session has the id"
        raise LmemError(f'{problem} "{session[:80]}"')
    return ArchiveScope(start, end, (found[0],))


def _session_line(message: Message, quoter: ContextFormatter) -> str:
    about = ", ".join(filter(None, (quoter.label(message.source), quoter.folder(message.project))))
    return f"Session {quoter.label(message.session or '(none)')} ({about}):"


def _entry(catalog: MessageCatalog, message_id: str) -> MessageRef:
    if entry := catalog.by_id(message_id.strip()):
        return entry
    raise LmemError(f'no message has the id "{message_id[:80]}"; recall and now give ids')
