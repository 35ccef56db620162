"""The one way in for original bytes, whether they come from a source, a backup or a machine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain
from typing import IO
from zlib import crc32

from msgspec.structs import replace

from indexing.archive.paths import ArchivePaths
from indexing.forget.log import ForgetLog
from indexing.ingest.leave_out import LeaveOut
from indexing.originals import rewrites
from indexing.originals.frames import CHUNK, DamagedOriginalError, as_file
from indexing.originals.store import IMPORTED, Original, OriginalStore, is_safe_path
from indexing.settings import Settings

Opener = Callable[[], IO[bytes]]

MAX_LISTED_SESSIONS = 32
_CHECKED_BYTES = 1 << 16
# Content up to this size is held in memory, and compressed in a thread.
_IN_MEMORY_BYTES = 8 << 20
_MAX_RESUMED_BYTES = 32 << 20
_MAX_LOOKALIKES = 8
# Shorter files, such as `[]`, are alike by chance.
_MIN_RECOGNISABLE_BYTES = 64


class OriginalIntake:
    """Adds originals, without what was forgotten or left out. Needs the writer's lock."""

    def __init__(self, settings: Settings, paths: ArchivePaths, forget_log: ForgetLog) -> None:
        self.store = OriginalStore(paths)
        self.enabled = settings.config.originals.enabled
        self.leave_out = LeaveOut(settings)
        self.touched: set[str] = set()
        """The names of the originals that gained bytes in this write session."""
        self._forget_log = forget_log
        self._altered: set[tuple[str, str]] = set()

    def accepts(self, original: Original) -> bool:
        """Return False for an original that is turned off, left out or dropped by `forget`."""
        path = original.path.removesuffix(rewrites.REPLACED_SUFFIX)
        return (
            self.enabled
            and is_safe_path(original.path)
            and not self.leave_out.original(original)
            and not self._forget_log.is_dropped(original)
            and not self._forget_log.is_dropped(replace(original, path=path))
        )

    def add(self, original: Original, open: Opener, *, grown: bool = False) -> Original | None:
        """Store what is new in a file's whole content, and return the original that holds it.

        Content decides whether it is known, longer or a new generation, so the order of arrival
        does not matter. With `grown`, a large file is taken to be unchanged between its two ends.
        """
        if not self.accepts(original):
            return None
        original = replace(original, checkpoint=None, name="")
        if original.kind == "replaced":
            with open() as file:
                return self._add_strings(original, self._clean(file.read(), original).splitlines())
        generations = self.store.generations(original.source, original.path)
        if grown and generations and (longer := self._resume(generations[-1], original, open)):
            return longer
        content = _Content(lambda: self._read_whole(open, original))
        checkpoint = None
        if content.size >= CHUNK:
            with open() as file:
                checkpoint = self._checkpoint(file, original)
        original = self._marked(replace(original, checkpoint=checkpoint))
        for stored in chain(reversed(generations), self._lookalikes(original, content)):
            if merged := self._merge(stored, original, content, verify=not grown):
                return merged
        return self._add_generation(original, content, generations)

    def extend(self, original: Original, offset: int, crc_before: int, data: bytes) -> bool:
        """Add whole lines at an offset. Return False if the bytes before them are not here yet."""
        if not self.accepts(original):
            return True
        generations = self.store.generations(original.source, original.path)
        for stored in generations:
            if (stored.size, stored.crc) == (offset, crc_before):
                data = self._clean(data, original, offset)
                self._append(stored, self._marked(replace(original, checkpoint=None)), data)
                return True
        for stored in generations:
            with suppress(DamagedOriginalError):
                if (
                    stored.size >= offset
                    and _crc_at(self.store.chunks(stored), offset) == crc_before
                ):
                    self.add(original, self._joined(stored, offset, data))
                    return True
        return not offset and bool(self.add(original, opener(data)))

    def describe(self, stored: Original, found: Original) -> Original:
        """Add the sessions and project that were found after the bytes were stored."""
        return self._append(stored, replace(found, checkpoint=stored.checkpoint), b"")

    def drop(self, original: Original) -> None:
        """Delete one generation."""
        self.store.drop(original)
        self.touched.discard(original.name)

    def _clean(self, data: bytes, original: Original, offset: int = 0) -> bytes:
        """Return whole lines, or a whole document, without what is left out or forgotten."""
        cleaned = self.leave_out.lines(data) if original.kind == "file" else data
        if self._forget_log.cuts:
            cleaned = self._forget_log.cuts.apply(cleaned, original.path, offset)
        if cleaned is not data and cleaned != data:
            self._altered.add((original.source, original.path))
        return cleaned

    def _marked(self, original: Original) -> Original:
        is_altered = (original.source, original.path) in self._altered
        return replace(original, altered=True) if is_altered else original

    def _is_cleaning(self) -> bool:
        return self.leave_out.has_projects or bool(self._forget_log.cuts)

    def _cleaned(self, file: IO[bytes], original: Original, offset: int = 0) -> Iterator[bytes]:
        """Yield the rest of a file, cleaned: JSON Lines in runs of lines, anything else at once."""
        is_lines = None
        while chunk := file.read(CHUNK):
            if self._is_cleaning():
                chunk += b"" if chunk.endswith(b"\n") else file.readline()
                if is_lines is None:
                    first = chunk.partition(b"\n")[0].rstrip()
                    is_lines = bool(offset) or (original.kind != "side" and first.endswith(b"}"))
                chunk = self._clean(chunk if is_lines else chunk + file.read(), original, offset)
                offset += len(chunk)
            yield chunk

    def _read_whole(self, open: Opener, original: Original) -> Iterator[bytes]:
        with open() as file:
            yield from self._cleaned(file, original)

    def _joined(self, stored: Original, offset: int, data: bytes) -> Opener:
        return lambda: as_file(chain(_sliced(self.store.chunks(stored), 0, offset), [data]))

    def _checkpoint(
        self, file: IO[bytes], original: Original, size: int | None = None
    ) -> tuple[int, int] | None:
        """Return a seekable file's size and a checksum of both ends, which is taken after cuts."""
        if not file.seekable():
            return None
        size = file.seek(0, 2) if size is None else size
        file.seek(0)
        head = file.read(min(size, _CHECKED_BYTES))
        tail = file.read(size - file.seek(max(len(head), size - _CHECKED_BYTES)))
        if self._is_cleaning():
            # Cuts apply to whole lines, so a part of a line could still hold forgotten text.
            if not (tail or head).endswith(b"\n"):
                return None
            head = self._clean(head[: head.rfind(b"\n") + 1], original)
            tail = tail[tail.find(b"\n") + 1 :]
            tail = self._clean(tail, original, size - len(tail))
        return size, crc32(tail, crc32(head))

    def _resume(self, stored: Original, arriving: Original, open: Opener) -> Original | None:
        """Append a large file's new bytes without reading the old, if it only grew."""
        if not stored.checkpoint or (taken := stored.checkpoint[0]) < CHUNK:
            return None
        with open() as file:
            if not file.seekable() or not 0 <= file.seek(0, 2) - taken <= _MAX_RESUMED_BYTES:
                return None
            if self._checkpoint(file, stored, taken) != stored.checkpoint:
                return None
            arriving = replace(arriving, checkpoint=self._checkpoint(file, stored))
            file.seek(taken)
            data = b"".join(self._cleaned(file, stored, stored.size))
            return self._append(stored, self._marked(arriving), data)

    def _lookalikes(self, arriving: Original, content: "_Content") -> Iterator[Original]:
        """Yield originals at other paths that may be this file before it was moved or copied."""
        if arriving.kind in ("side", "folder") or content.size < _MIN_RECOGNISABLE_BYTES:
            return
        name = arriving.path.rpartition("/")[2]
        for stored in self.store.starting_like(arriving.source, content.head, _MAX_LOOKALIKES):
            if stored.kind != arriving.kind or stored.size < _MIN_RECOGNISABLE_BYTES:
                continue
            if stored.path == arriving.path:
                continue
            # In the assistant's folder, a fork may begin as its parent does under another name.
            is_import = arriving.path.startswith(IMPORTED) or stored.path.startswith(IMPORTED)
            same_name = stored.path.rpartition("/")[2] == name
            same_session = not set(stored.sessions).isdisjoint(arriving.sessions)
            if (is_import and (same_name or stored.size == content.size)) or (
                same_name and same_session
            ):
                yield stored

    def _merge(
        self, stored: Original, arriving: Original, content: "_Content", *, verify: bool
    ) -> Original | None:
        """Return `stored`, brought up to date, if it or the content is the start of the other."""
        if content.size < stored.size:
            with suppress(DamagedOriginalError):
                if _crc_at(self.store.chunks(stored), content.size) == content.crc_at(content.size):
                    return stored
            return None
        if content.crc_at(stored.size) != stored.crc:
            return None
        if verify and not self._is_whole(stored):
            return self._note(self.store.rewrite(_updated(stored, arriving), content.after(0)))
        is_newer = arriving.mtime_ns >= stored.mtime_ns or stored.path.startswith(IMPORTED)
        if stored.path != arriving.path and is_newer and not arriving.path.startswith(IMPORTED):
            was_touched = stored.name in self.touched
            stored = self.store.move(stored, arriving.path)
            if was_touched:
                self._note(stored)
        return self._append(stored, arriving, content.new_bytes(stored.size))

    def _is_whole(self, stored: Original) -> bool:
        try:
            return sum(map(len, self.store.chunks(stored))) == stored.size
        except DamagedOriginalError:
            return False

    def _append(
        self, stored: Original, arriving: Original, data: bytes | Iterable[bytes]
    ) -> Original:
        updated = _updated(stored, arriving)
        if data or arriving.checkpoint:
            updated = replace(updated, checkpoint=arriving.checkpoint)
        if data:
            return self._note(self.store.append(updated, data))
        # A new time matters only if it changes which generation is the latest.
        if replace(updated, mtime_ns=stored.mtime_ns) == stored and (
            updated == stored or self._is_latest(stored)
        ):
            return stored
        updated = self.store.append(updated)
        return self._note(updated) if updated.name in self.touched else updated

    def _is_latest(self, stored: Original) -> bool:
        return self.store.generations(stored.source, stored.path)[-1].name == stored.name

    def _add_generation(
        self, arriving: Original, content: "_Content", generations: list[Original]
    ) -> Original | None:
        latest = generations[-1] if len(generations) >= rewrites.WHOLE_GENERATIONS else None
        removed = None
        if latest and max(latest.size, content.size) <= rewrites.MAX_COMPARED_BYTES:
            with suppress(DamagedOriginalError):
                old, new = self.store.read(latest), b"".join(content.after(0))
                if arriving.mtime_ns >= latest.mtime_ns:
                    removed = rewrites.removed_strings(old, new)
                elif (strings := rewrites.removed_strings(new, old)) is not None:
                    self._keep_strings(arriving, strings)  # from a backup or another machine
                    return latest
        created = self._note(self.store.create(arriving, content.new_bytes(0), content.head))
        if latest and removed is not None:
            self._keep_strings(latest, removed)
            self.store.flush()
            self.drop(latest)
        return created

    def _keep_strings(self, original: Original, strings: list[bytes]) -> None:
        path = original.path + rewrites.REPLACED_SUFFIX
        self._add_strings(replace(original, path=path, kind="replaced", checkpoint=None), strings)

    def _add_strings(self, arriving: Original, strings: list[bytes]) -> Original | None:
        """Add lines to a set of replaced strings."""
        for stored in reversed(self.store.generations(arriving.source, arriving.path)):
            with suppress(DamagedOriginalError):
                known = set(self.store.read(stored).splitlines())
                data = b"".join(string + b"\n" for string in strings if string not in known)
                return self._append(stored, arriving, data)
        data = b"".join(string + b"\n" for string in strings)
        return self._note(self.store.create(arriving, data, data)) if data else None

    def _note(self, original: Original) -> Original:
        self.touched.add(original.name)
        return original


class _Content:
    """A file's cleaned bytes: held in memory if they are few, and otherwise read again."""

    def __init__(self, read: Callable[[], Iterator[bytes]]) -> None:
        self._read = read
        self._crcs: dict[int, int] = {}
        self._held: list[bytes] | None = []
        self.head, self.size = b"", 0
        for chunk in read():
            self.head = self.head or chunk[:4096]
            self.size += len(chunk)
            if self._held is not None and self.size <= _IN_MEMORY_BYTES:
                self._held.append(chunk)
            else:
                self._held = None

    def after(self, offset: int) -> Iterator[bytes]:
        return _sliced(self._read() if self._held is None else self._held, offset, self.size)

    def new_bytes(self, offset: int) -> bytes | Iterator[bytes]:
        if offset == self.size:
            return b""
        is_small = self.size - offset <= _IN_MEMORY_BYTES
        return b"".join(self.after(offset)) if is_small else self.after(offset)

    def crc_at(self, size: int) -> int:
        if size not in self._crcs:
            self._crcs[size] = _crc_at(self.after(0), size)
        return self._crcs[size]


def opener(data: bytes) -> Opener:
    """Return an opener for bytes that are in memory."""
    return lambda: BytesIO(data)


def _updated(stored: Original, arriving: Original) -> Original:
    """Return the stored metadata with what the arriving adds to it."""
    sessions = tuple(dict.fromkeys((*stored.sessions, *arriving.sessions)))
    shared = stored.shared or arriving.shared or len(sessions) > MAX_LISTED_SESSIONS
    return replace(
        stored,
        sessions=() if shared else sessions,
        shared=shared,
        project=stored.project or arriving.project,
        mtime_ns=max(stored.mtime_ns, arriving.mtime_ns),
        altered=stored.altered or arriving.altered,
    )


def _sliced(chunks: Iterable[bytes], start: int, end: int) -> Iterator[bytes]:
    position = 0
    for chunk in chunks if start < end else ():
        if position + len(chunk) > start:
            yield chunk[max(0, start - position) : end - position]
        position += len(chunk)
        if position >= end:
            return


def _crc_at(chunks: Iterable[bytes], size: int) -> int:
    crc = 0
    for chunk in _sliced(chunks, 0, size):
        crc = crc32(chunk, crc)
    return crc
