"""Frames that wait to be added to originals: compressed in a thread, and written in groups.

The thread does no file I/O. It would need the interpreter's lock back after every system call,
and with thousands of small files those hand-overs cost more than the writes.
"""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from indexing.archive import files
from indexing.originals import frames

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Trailer = Callable[[int], bytes]
"""Returns the metadata frame to write at an offset."""

_GROUP_BYTES = 2 << 20
_MAX_QUEUED_BYTES = 24 << 20


class WriteQueue:
    """At most one pending frame for each file. Nothing reaches the disk before `write`."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._trailers: dict[str, Trailer] = {}
        self._group: dict[str, bytes] = {}
        self._compressing: list[Future[dict[str, bytes]]] = []
        self._group_bytes = self._queued_bytes = 0
        self._failure: BaseException | None = None

    def add(self, path: str, content: bytes | None, trailer: Trailer) -> None:
        """Queue a frame of content, or with None only new metadata."""
        self._trailers[path] = trailer
        if content is not None:
            self._group[path] = content
            self._group_bytes += len(content)
            self._queued_bytes += len(content)
        if self._group_bytes >= _GROUP_BYTES:
            self._start_compressing()
        if self._queued_bytes > _MAX_QUEUED_BYTES:
            self.write()

    def write(self) -> None:
        """Write and fsync everything. A failure is raised again by every later call."""
        if self._failure:
            raise self._failure
        try:
            files.create_all(self._append_or_yield())
        except BaseException as failure:
            self._failure = failure
            raise
        self._trailers, self._group, self._compressing = {}, {}, []
        self._group_bytes = self._queued_bytes = 0

    def close(self) -> None:
        """End the threads."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def _start_compressing(self) -> None:
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(frames.COMPRESSION_THREADS)
        self._compressing.append(self._pool.submit(_compressed, self._group))
        self._group, self._group_bytes = {}, 0

    def _append_or_yield(self) -> Iterator[tuple[str, bytes]]:
        """Append to the files that exist, and yield the path and bytes of each new one."""
        compressed = _compressed(self._group)
        for group in self._compressing:
            compressed |= group.result()
        for path, trailer in self._trailers.items():
            frame = compressed.get(path, b"")
            if not os.path.exists(path):
                yield path, frame + trailer(len(frame))
                continue
            with files.writing(path), open(path, "r+b", 0) as file:
                end = frames.seek_to_committed_end(file)
            files.append(path, frame + trailer(end + len(frame)))


def _compressed(contents: dict[str, bytes]) -> dict[str, bytes]:
    return dict(zip(contents, frames.compress_each(list(contents.values())), strict=True))
