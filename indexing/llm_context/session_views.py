"""The MCP views of sessions: a list of them, and one's outline or last turns."""

from indexing.clock import to_ms
from indexing.errors import LmemError
from indexing.index.catalog import SessionRow
from indexing.index.flags import OPENS_TURN
from indexing.index.turn_queries import prompt_before, session_span, with_flag
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.last_work import session_label, state_lines
from indexing.llm_context.quoting import ContextFormatter, budget_inside_fence, fenced, size
from indexing.llm_context.turn_lines import files_line, turn_lines
from indexing.retrieval.work import list_sessions
from indexing.sessions.endings import read_ending
from indexing.sessions.types import Session, Turn

# A list and then an outline stay under 10,000 characters together.
_LIST_LENGTH, _OUTLINE_LENGTH = 3400, 6400
_LENGTH_PER_SESSION = 170
_MAX_SESSIONS = 500
_DESCRIBED_SESSIONS = 3
_STATE_LENGTH = 1200
_LAST_TURN_LENGTH, _TURN_LENGTH = 1800, 480
_FOOTER_SIZE = 190


def sessions_answer(archive: IndexedArchive, text: str, limit: int, notes: list[str]) -> str:
    """Return a line for each session that a query matches, and how the first few ended."""
    limit = min(limit or _MAX_SESSIONS, _MAX_SESSIONS)
    formatter, listing = (
        ContextFormatter(archive.settings),
        list_sessions(archive, text, limit, False),
    )
    length = _length(archive, max(_LIST_LENGTH, limit * _LENGTH_PER_SESSION)) - _FOOTER_SIZE
    lines = [f"{formatter.now(to_ms(archive.settings.now()))}."]
    for note in notes + listing.notes:
        if size([*lines, line := formatter.label(note, 300)]) <= length // 3:
            lines.append(line)
    shown = 0
    for session in listing.items:
        entry = _session_lines(session, formatter, described=shown < _DESCRIBED_SESSIONS)
        entry = entry if size(lines + entry) <= length else entry[:1]
        if size(lines + entry) > length:
            break
        lines, shown = lines + entry, shown + 1
    if not listing.items:
        return fenced([*lines, "No session matches." if text.strip() else "No sessions yet."])
    if listing.more or shown < len(listing.items):
        lines.append("More left out; a narrower query or a higher limit finds them.")
    return fenced([*lines, "`read` with session and outline=true, or tail=3, shows how one went."])


def turns_answer(
    archive: IndexedArchive,
    session: SessionRow,
    *,
    tail: int,
    outline: bool,
    cursor: str | None,
    notes: list[str],
) -> str:
    """Return the newest turns that fit, of all or of the last `tail`, and the session's state.

    An outline cuts every turn but the last short; a tail shares the room among its turns.
    """
    catalog, formatter = archive.catalog, ContextFormatter(archive.settings)
    prompts = with_flag(session_span(session.id), OPENS_TURN)
    total, end, later = catalog.count(prompts), None, 0
    if cursor:
        if not (ref := catalog.by_id(cursor)):
            raise LmemError("the cursor is not one that `read` gave")
        end = ref.order
        later = catalog.count(with_flag(session_span(session.id, end), OPENS_TURN))
    length = _length(archive, _OUTLINE_LENGTH) - _FOOTER_SIZE
    wanted = max(min(tail or total, total) - later, 1)
    ending = read_ending(catalog, session, end, min(wanted, length // 100))
    about = ", ".join(filter(None, (formatter.folder(session.project), f"{total:,} turns")))
    lines = [
        f"{formatter.now(to_ms(archive.settings.now()))}.",
        *(note for note in notes if size(notes) <= length // 4),
        f'{session_label(session, formatter)} ({about}): "{formatter.label(session.title)}"',
    ]
    length -= size(lines)
    state = [] if cursor else state_lines(ending, formatter, min(length // 4, _STATE_LENGTH))
    length -= size(state)

    shown: list[Turn] = []
    body: list[str] = []
    for turn in reversed(ending.turns):
        room = _TURN_LENGTH if shown or cursor else _LAST_TURN_LENGTH
        if not outline:  # the later a turn, the more it matters
            left = len(ending.turns) - len(shown)
            room = max(room, 2 * length // (left + 1))
        if shown and length < _TURN_LENGTH:
            break
        failed = f"{turn.failed} of {turn.calls} calls failed" * bool(turn.failed)
        entry = turn_lines(turn, formatter, min(room, length), failed)
        shown, body, length = [turn, *shown], entry + body, length - size(entry)
    if len(shown) < wanted and shown and prompt_before(catalog, session.id, shown[0].first.order):
        lines.append(
            f"{wanted - len(shown):,} earlier turns: call read again with the same arguments and "
            f'cursor="{formatter.label(shown[0].id, 60)}".'
        )
    return fenced([*lines, *body, *state, "… marks a cut; `read` with an id gives the whole text."])


def _session_lines(session: Session, formatter: ContextFormatter, *, described: bool) -> list[str]:
    about = (
        formatter.time(session.end),
        f"session {formatter.label(session.id)}",
        formatter.label(session.source, 30),
        formatter.folder(session.project),
        f"{session.prompts:,} prompt{'s' * (session.prompts != 1)}",
    )
    lines = [f'- {" | ".join(filter(None, about))} | "{formatter.label(session.title, 70)}"']
    if described:
        paths = [file.path for file in reversed(session.files)]
        lines += files_line("  Changed", paths, session.project, formatter, 160)
        if session.last_reply:
            lines.append(f"  Last reply: {formatter.label(session.last_reply.text, 200)}")
    return lines


def _length(archive: IndexedArchive, wanted: int) -> int:
    return budget_inside_fence(min(wanted, archive.settings.config.assistant.mcp_budget))
