"""`memory.sessions`: what was done, as sessions, turns and tool calls."""

import builtins
from collections.abc import Iterable, Iterator

from indexing.errors import LmemError
from indexing.facade.base import MemoryArea
from indexing.index.catalog import MessageCatalog, MessageRef, SessionRow, escape_surrogates
from indexing.index.flags import CALL
from indexing.index.keys import id_hash
from indexing.index.session_queries import sessions_with_prefix
from indexing.index.turn_queries import after, prompt_before, session_span, with_flag
from indexing.indexed_archive import IndexedArchive
from indexing.message import SHARED, TOOL_CALL, Message
from indexing.retrieval import work
from indexing.sessions.summaries import public_name, stored_name, summarize
from indexing.sessions.turns import TurnReader, read_calls
from indexing.sessions.types import CommandRun, Digest, FileEdit, Listing, Session, Turn
from indexing.tool_calls.types import ToolCall

_MAX_COUNT = 1 << 31  # far beyond any archive, and small enough for SQLite
_MAX_NAMED = 5


class SessionsApi(MemoryArea):
    """Lists and opens sessions. A query has words, a time and filters; a limit of 0 means all."""

    def list(self, query: str = "", *, limit: int = 20, all: bool = False) -> Listing[Session]:
        """Return sessions, newest first or best first. `all` adds those that no person drove."""
        return self._run(lambda archive: work.list_sessions(archive, query, _count(limit), all))

    def edits(self, query: str = "", *, limit: int = 20) -> Listing[FileEdit]:
        """Return changes to files, newest first, failed ones included."""
        return self._run(lambda archive: work.list_edits(archive, query, _count(limit)))

    def commands(self, query: str = "", *, limit: int = 20) -> Listing[CommandRun]:
        """Return the shell commands that assistants ran, newest first."""
        return self._run(lambda archive: work.list_commands(archive, query, _count(limit)))

    def digest(self, query: str = "") -> Digest:
        """Return a period's work by project and day; the last 7 days if no time is named."""
        return self._run(lambda archive: work.make_digest(archive, query))

    def find(self, id: str) -> Session | Message:
        """Return the session or message with this id or unique start. Raises LmemError."""
        return self._run(lambda archive: _find(archive.catalog, id))

    def session_of(self, message: Message) -> Session:
        """Return the session that a message belongs to."""

        def look_up(archive: IndexedArchive) -> Session:
            catalog = archive.catalog
            return summarize(catalog, catalog.sessions([_ref(catalog, message).session])[0])

        return self._run(look_up)

    def shown_id(self, name: str) -> str:
        """Return the id that is shown for a `SessionRow.name`, and that `session:` accepts."""
        return public_name(name)

    def summaries(self, ids: Iterable[str]) -> dict[str, Session]:
        """Return sessions by their whole ids, leaving out any that are not in the archive."""
        names = [*ids]

        def read(archive: IndexedArchive) -> dict[str, Session]:
            rows = ((name, _row(archive.catalog, name)) for name in names)
            return {name: summarize(archive.catalog, row) for name, row in rows if row}

        return self._run(read)

    def project_roots(self, folders: Iterable[str]) -> dict[str, str]:
        """Return for each folder the one that stands for its project, as for a worktree."""
        from indexing.projects import ProjectMap

        projects, distinct = ProjectMap(self._archive.layout), {*folders}
        projects.with_related((), distinct)  # inspecting one folder can join two projects
        return {folder: projects.root(folder) for folder in distinct}

    def messages(self, session: Session, *, tail: int = 0) -> Iterator[Message]:
        """Yield a session's messages in order, or those of its last `tail` turns."""
        number = self._run(lambda archive: _number(archive.catalog, session))
        catalog = self._archive.catalog
        start = TurnReader(catalog).tail_start(number, _count(tail))
        for page in catalog.walk(session_span(number, start)):
            yield from _shown(catalog, page)

    def turns(self, session: Session, *, tail: int = 0) -> builtins.list[Turn]:
        """Return a session's turns in order, or its last `tail`."""

        def read(archive: IndexedArchive) -> builtins.list[Turn]:
            catalog = archive.catalog
            return TurnReader(catalog).in_session(_number(catalog, session), _count(tail))

        return self._run(read)

    def turn_of(self, message: Message) -> Turn | None:
        """Return the turn that holds a message; None for metadata before a session's first."""
        return self._run(
            lambda archive: TurnReader(archive.catalog).of(_ref(archive.catalog, message))
        )

    def prompt_of(self, message: Message) -> Message | None:
        """Return the prompt of a message's turn, without reading the rest of the turn."""

        def read(archive: IndexedArchive) -> Message | None:
            ref = _ref(archive.catalog, message)
            prompt = prompt_before(archive.catalog, ref.session, after(ref))
            return archive.catalog.message(prompt) if prompt else None

        return self._run(read)

    def around(self, message: Message, count: int) -> builtins.list[Message]:
        """Return a message with up to `count` messages of its session on each side."""

        def read(archive: IndexedArchive) -> builtins.list[Message]:
            catalog, limit = archive.catalog, _count(count)
            ref = _ref(catalog, message)
            before = session_span(ref.session, None, ref.order)
            earlier = catalog.entries(before, limit=limit, newest=True)
            later = catalog.entries(session_span(ref.session, after(ref)), limit=limit)
            return [*_shown(catalog, earlier), message, *_shown(catalog, later)]

        return self._run(read)

    def calls(self, messages: Iterable[Message]) -> dict[str, ToolCall]:
        """Return the tool calls among some messages, with their results, by message id."""
        hashes = [id_hash(message.id) for message in messages if message.kind == TOOL_CALL]

        def read(archive: IndexedArchive) -> dict[str, ToolCall]:
            found = read_calls(archive.catalog, archive.catalog.by_hashes(hashes, hidden=False))
            return {call.message.id: call for call in found.values()}

        return self._run(read)

    def calls_in(self, turn: Turn) -> builtins.list[ToolCall]:
        """Return a turn's tool calls in order, with their results."""
        catalog = self._archive.catalog
        scope = session_span(turn.first.session, turn.first.order, after(turn.last))
        return [*read_calls(catalog, catalog.entries(with_flag(scope, CALL))).values()]


def _find(catalog: MessageCatalog, wanted: str) -> Session | Message:
    if not (wanted := wanted.strip()):
        raise LmemError("the id is empty; `lmem sessions` lists sessions")
    if row := _row(catalog, wanted):
        return summarize(catalog, row)
    if (ref := catalog.by_id(wanted)) and (message := catalog.message(ref)):
        return message
    sessions = sessions_with_prefix(catalog, escape_surrogates(wanted))
    if len(sessions) == 1:
        return summarize(catalog, catalog.sessions(sessions.values())[0])
    messages = [] if sessions else [m for _, m in catalog.read(catalog.by_id_start(wanted))]
    if len(messages) == 1:
        return messages[0]
    if names := sorted(sessions) or [message.id for message in messages]:
        listed = ", ".join(names[:_MAX_NAMED]) + ", …" * (len(names) > _MAX_NAMED)
        raise LmemError(f'"{wanted}" starts several ids ({listed}); give more of it')
    raise LmemError(f'no session or message has the id "{wanted}"; `lmem sessions` lists sessions')


def _row(catalog: MessageCatalog, name: str) -> SessionRow | None:
    return catalog.session_named(name) or catalog.session_named(stored_name(name))


def _number(catalog: MessageCatalog, session: Session) -> int:
    """Return a session's number in the open index, which may have been rebuilt since."""
    if row := _row(catalog, session.id):
        return row.id
    raise LmemError(f'the session "{session.id}" is no longer in the archive')


def _ref(catalog: MessageCatalog, message: Message) -> MessageRef:
    if ref := catalog.by_id(message.id):
        return ref
    raise LmemError(f'the message "{message.id}" is no longer in the archive')


def _shown(catalog: MessageCatalog, refs: list[MessageRef]) -> list[Message]:
    return [message for _, message in catalog.read(refs) if message.kind != SHARED]


def _count(value: int) -> int:
    if value < 0:
        raise LmemError(f"a count cannot be negative, but {value} was given")
    return min(value, _MAX_COUNT)
