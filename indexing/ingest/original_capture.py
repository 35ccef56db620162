"""Keeping the original of each input while its reader reads it.

Nothing here knows a source. The spec says whether an input is kept as a file, as each session's
rows or as each conversation, and `inputs.side_file` reports the other files that were read.
"""

import os
import posixpath
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from urllib.parse import quote

from msgspec.structs import replace

from indexing.ingest.original_intake import MAX_LISTED_SESSIONS, OriginalIntake, opener
from indexing.message import Message
from indexing.originals.store import IMPORTED, Original, OriginalKind
from indexing.sources import inputs
from indexing.sources.events import ReadProblem, SourceEvent
from indexing.sources.filesystem import META_SUFFIX, is_account_file, list_folder
from indexing.sources.inputs import SourceInput, SourcePath
from indexing.sources.registry import specs
from indexing.sources.spec import SourceSpec

Reader = Callable[[SourceInput], Iterator[SourceEvent]]

_CONVERSATIONS = "conversations"
_MAX_HELD_SIDE_BYTES = 32 << 20


class OriginalCapture:
    """Wraps readers, and stores their inputs before any of their messages is stored."""

    def __init__(self, intake: OriginalIntake, spool: str) -> None:
        self._intake = intake
        self._spool = spool
        self._roots: dict[str | None, list[str]] = {}
        self._current: _Capture | None = None

    def read(self, spec: SourceSpec, source: SourceInput, reader: Reader) -> Iterator[SourceEvent]:
        """Yield a reader's events for an input, and keep the input."""
        if not self._intake.enabled or is_account_file(os.path.basename(source.name)):
            yield from reader(source)
            return
        with ExitStack() as stack:
            capture = _begin(self._intake, spec, source, self._path(spec, source), stack)
            stack.enter_context(inputs.reporting_side_files(capture.side_file_read))
            self._current = capture
            try:
                for event in reader(capture.source):
                    if isinstance(event, Message):
                        capture.message(event)
                    elif isinstance(event, ReadProblem):
                        capture.had_problem = True
                    yield event
            except Exception:
                capture.finish()  # a later version of the reader may do better
                raise
            else:
                capture.finish()
            finally:
                self._current = None

    def flush(self) -> None:
        """Store what the current input has given so far, and wait until all is on disk."""
        if self._current:
            self._current.keep()
        self._intake.store.flush()

    def _path(self, spec: SourceSpec, source: SourceInput) -> str:
        """Return an input's path from its assistant's folder, or else under `imported/`."""
        if spec.assistant not in self._roots:
            related = (
                [spec]
                if spec.roots
                else [s for s in specs().values() if s.assistant == spec.assistant]
            )
            roots = (root for s in related if s.roots for root in s.roots())
            self._roots[spec.assistant] = [os.path.join(root, "") for root in roots]
        path = os.path.abspath(source.name)
        root = next((root for root in self._roots[spec.assistant] if path.startswith(root)), None)
        if path.startswith(spool := os.path.join(os.path.abspath(self._spool), "")):
            path = IMPORTED + path.removeprefix(spool)
        elif root:
            path = path.removeprefix(root)
        else:
            path = IMPORTED + os.path.splitdrive(path)[1].lstrip(os.sep)
        return path.replace(os.sep, "/").removesuffix(".zst")


class _Capture:
    """Follows the reading of one file, and keeps it with its side files."""

    kind: OriginalKind = "file"

    def __init__(
        self, intake: OriginalIntake, spec: SourceSpec, source: SourceInput, path: str
    ) -> None:
        self.intake, self.spec, self.source, self.path = intake, spec, source, path
        self.mtime_ns = source.modified_ns()
        self.had_problem = False
        self._leave_out = intake.leave_out
        self._sessions: dict[str | None, None] = {}
        self._project: str | None = None
        self._has_left_out = False
        self._stored: Original | None = None
        self._is_kept = False
        # Side files that were read, before and after the message that they were read for.
        self._unclaimed: list[tuple[SourcePath, bytes]] = []
        self._sides: list[tuple[SourcePath, bytes, str | None]] = []
        self._side_bytes = 0
        self._sides_kept: set[str] = set()

    def side_file_read(self, location: SourcePath, data: bytes) -> None:
        self._unclaimed.append((location, data))

    def message(self, message: Message) -> bool:
        """Note a message, and return False if it is left out."""
        if self._leave_out.has_projects and self._leave_out.message(message):
            self._has_left_out = True
            self._unclaimed.clear()
            return False
        self._sessions[message.session] = None
        self._project = self._project or message.project
        if self._unclaimed:
            self._claim_sides(message.session)
        return True

    def keep(self) -> None:
        """Store the input, once, and the side files that were read since the last call."""
        if not self._is_kept and not self._is_refused():
            self._is_kept = True
            grown = self.source.cursor is not None
            content = self.source.open_exact if self.kind == "file" else opener(b"")
            self._stored = self.intake.add(self._described(), content, grown=grown)
        self._keep_sides()

    def finish(self) -> None:
        """Store the rest, now that all of the input's sessions are known."""
        if not self._has_left_out:
            self._claim_sides(None)
        if not self._sessions and self._gave_nothing_to_keep():
            return
        was_kept = self._stored
        self.keep()
        if self._stored and self._is_refused():
            if self.source.cursor is None and self._stored.name in self.intake.touched:
                self.intake.drop(self._stored)
        elif self._stored:
            if was_kept:
                self._stored = self.intake.describe(self._stored, self._described())
            self._keep_unread_sides(self._stored)

    def part(self, path: str, kind: OriginalKind, session: str | None) -> Original:
        """Describe an original that belongs to one session of this input."""
        sessions = (session,) if session else ()
        return Original(self.spec.name, path, kind, sessions, mtime_ns=self.mtime_ns)

    def owner(self, session: str | None) -> Original | None:
        """Return the original that a side file read for this session lies beside."""
        return self._stored

    def _described(self) -> Original:
        sessions = tuple(filter(None, self._sessions))
        mixed = self.spec.mixes_projects
        shared = mixed or len(sessions) > MAX_LISTED_SESSIONS
        return replace(
            self.part(self.path, self.kind, None),
            sessions=() if shared else sessions,
            shared=shared,
            project=None if mixed else self._project,
        )

    def _is_refused(self) -> bool:
        return self._has_left_out and not self.spec.mixes_projects

    def _gave_nothing_to_keep(self) -> bool:
        """For an input with no message: True if it is no conversation, or may be left out."""
        if self.source.cursor is not None:
            return False
        if self.had_problem and self.path.startswith(IMPORTED):
            return True
        if self.kind != "file" or self.spec.mixes_projects or not self._leave_out.has_projects:
            return False
        with self.source.open() as file:
            head = file.read(inputs.CHUNK) + file.readline()
        return self._leave_out.lines(head) != head

    def _claim_sides(self, session: str | None) -> None:
        self._sides += [(location, data, session) for location, data in self._unclaimed]
        self._side_bytes += sum(len(data) for _, data in self._unclaimed)
        self._unclaimed.clear()
        if self._side_bytes > _MAX_HELD_SIDE_BYTES:
            self.keep()

    def _keep_sides(self) -> None:
        sides, self._sides, self._side_bytes = self._sides, [], 0
        for location, data, session in sides:
            if (owner := self.owner(session)) and (side := self._side(owner, location, session)):
                self.intake.add(side, opener(data))

    def _side(self, owner: Original, location: SourcePath, session: str | None) -> Original | None:
        """Describe a side file, unless it was kept during this reading or must not be."""
        relative = inputs.relative_path(location, inputs.folder_of(self.source.location))
        path = posixpath.normpath(posixpath.join(posixpath.dirname(owner.path), relative))
        if path in self._sides_kept or is_account_file(location.name):
            return None
        self._sides_kept.add(path)
        return Original(
            owner.source,
            path,
            "side",
            (session,) if session else owner.sessions,
            project=owner.project,
            owner=owner.path,
            mtime_ns=inputs.modified_ns(location) or self.mtime_ns,
        )

    def _keep_unread_sides(self, owner: Original) -> None:
        """Keep the files that belong to this one, although the reader did not ask for them."""
        if self.spec.mixes_projects and self._leave_out.has_projects:
            return  # nothing says which project they belong to
        name = os.path.abspath(self.source.name)
        side_folders = self.spec.side_folders(name) if self.spec.side_folders else ()
        if not self.source.member:  # most files have none, and building paths is slow
            side_folders = list(filter(list_folder, side_folders))
            if not (side_folders or os.path.exists(os.path.splitext(name)[0] + META_SUFFIX)):
                return
        location = self.source.location
        folder = inputs.folder_of(location)
        found = [folder / (posixpath.splitext(location.name)[0] + META_SUFFIX)]
        for side_folder in side_folders:
            relative = os.path.relpath(side_folder, os.path.dirname(name))
            found += inputs.children(folder.joinpath(*relative.split(os.sep)))
        for file in found:
            with suppress(OSError):
                if not file.is_file() or not (side := self._side(owner, file, None)):
                    continue
                written = self.intake.store.written_ns(side.source, side.path)
                if self.source.cursor is None or side.mtime_ns >= written:
                    self.intake.add(side, inputs.exact_opener(file))


class _FolderCapture(_Capture):
    """Keeps a folder that is read as one unit: an empty marker, and its files as side files."""

    kind: OriginalKind = "folder"


class _RowsCapture(_Capture):
    """Keeps the rows of each session that a database's reader yields, in the same transaction."""

    def __init__(
        self, intake: OriginalIntake, spec: SourceSpec, source: SourceInput, path: str
    ) -> None:
        super().__init__(intake, spec, source, path)
        self._seen: set[str | None] = {None}

    def message(self, message: Message) -> bool:
        from indexing.sources.readers.sqlite import dump_rows

        if not super().message(message):
            return False
        for key in (message.session, message.agent):
            if key not in self._seen:
                self._seen.add(key)
                name, dump = self.source.name, self.spec.session_dump
                rows = (
                    dump(name, str(key))
                    if dump
                    else dump_rows(name, self.spec.session_rows, str(key))
                )
                if rows:
                    path = f"{self.path}/{_file_name(str(key))}.jsonl"
                    part = replace(
                        self.part(path, "rows", message.session), project=message.project
                    )
                    self.intake.add(part, opener(rows))
        return True

    def keep(self) -> None:
        self._is_kept = True  # the file may be huge and hold credentials, so it is never stored
        super().keep()


class _ConversationsCapture(_Capture):
    """Keeps each conversation of an export on its own, and the layout that joins them again."""

    def __init__(
        self, intake: OriginalIntake, spec: SourceSpec, source: SourceInput, path: str
    ) -> None:
        super().__init__(intake, spec, source, path)
        self._owners: dict[str | None, Original | None] = {}
        self._is_split = True
        self.steps = self._split()

    def keep(self) -> None:
        # Stay level with the reader, which tells whether a conversation is left out.
        last = next(reversed(self._sessions), None)
        while last not in self._owners and next(self.steps, False):
            pass
        self._is_kept |= self._is_split
        super().keep()

    def finish(self) -> None:
        if self._sessions or not self.had_problem:
            while next(self.steps, False):
                pass
        self._is_kept = self._is_split or self._stored is not None
        self._name_sessions()
        super().finish()

    def owner(self, session: str | None) -> Original | None:
        return self._owners.get(session) or self._stored

    def _name_sessions(self) -> None:
        """List the reader's sessions for conversations that have no id, so it made one up."""
        sessions = [name for name in self._sessions if name and name not in self._owners]
        unnamed = [o for name, o in self._owners.items() if o and name not in self._sessions]
        for number, stored in enumerate(unnamed if sessions else ()):
            its = [sessions[number]] if len(sessions) == len(unnamed) else sessions
            self.intake.describe(stored, replace(stored, sessions=tuple(its)))

    def _split(self) -> Generator[bool, None, None]:
        """Keep one conversation at each step. A file that cannot be split is kept whole."""
        from indexing.sources.readers.exports import Layout, split

        layout = Layout()
        for piece in split(self.source, self.spec.conversation_keys):
            if piece is None:
                self._is_split = False
                return
            stored = None
            if piece.data:
                path = f"{_CONVERSATIONS}/{_file_name(piece.id)}.json"
                stored = self.intake.add(
                    self.part(path, "conversation", piece.id), opener(piece.data)
                )
                self._owners[piece.id] = stored
            layout.add(
                piece.before,
                stored.path if stored else None,
                piece.data,
                stored.crc if stored else 0,
            )
            yield True
        if layout.is_complete:
            self.intake.add(self.part(self.path, "layout", None), opener(layout.encode()))


def _begin(
    intake: OriginalIntake, spec: SourceSpec, source: SourceInput, path: str, stack: ExitStack
) -> _Capture:
    """Fix the bytes that the reader will see, and return the capture for this kind of input."""
    if not source.member and os.path.isdir(source.name):
        return _FolderCapture(intake, spec, source, path)
    if spec.sniff_database and source.is_database():
        from indexing.sources.readers.sqlite import open_database

        stack.enter_context(open_database(source.name))
        return _RowsCapture(intake, spec, source, path)
    if source.cursor is not None and not intake.store.has(spec.name, path):
        source = replace(source, cursor=None)  # its sessions and side files are not known yet
    source = stack.enter_context(inputs.pinned(source))
    if not spec.conversation_keys:
        return _Capture(intake, spec, source, path)
    capture = _ConversationsCapture(intake, spec, source, path)
    stack.enter_context(closing(capture.steps))
    return capture


def _file_name(id: str) -> str:
    return quote(id, safe="", errors="surrogatepass")[:200]
