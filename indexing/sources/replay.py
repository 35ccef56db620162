"""Reading stored originals again: finding a session's, unpacking them and running their reader."""

import os
import posixpath
import shutil
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.message import Message
from indexing.originals.store import Original, OriginalStore
from indexing.settings import Settings
from indexing.sources.events import SourceEvent
from indexing.sources.registry import spec_for

READABLE = ("file", "rows", "conversation", "folder")
"""The kinds of original that a reader can be run on."""


def latest(originals: Iterable[Original]) -> list[Original]:
    """Return the newest generation of each file."""
    by_age = sorted(originals, key=lambda original: (original.mtime_ns, original.size))
    return list({(original.source, original.path): original for original in by_age}.values())


def of_sessions(
    originals: Iterable[Original], source: str, sessions: Collection[str]
) -> list[Original]:
    """Return the originals of these sessions, with their subagents and side files."""
    own = [original for original in originals if original.source == source]
    found = {o.name: o for o in own if any(session in sessions for session in o.sessions)}
    return list((found | {side.name: side for side in sides_of(found.values(), own)}).values())


def sides_of(owners: Iterable[Original], originals: Iterable[Original]) -> list[Original]:
    """Return the side files that a reader of `owners` may ask for."""
    return SideFiles(originals).of(owners)


class SideFiles:
    """One source's side files, looked up by the originals that they belong to."""

    def __init__(self, originals: Iterable[Original]) -> None:
        self._by_key: dict[tuple[str, str | None], list[Original]] = {}
        for side in (original for original in originals if original.kind == "side"):
            keys = [("owner", side.owner), *(("session", name) for name in side.sessions)]
            if side.shared:
                keys.append(("folder", posixpath.dirname(side.path)))
            for key in keys:
                self._by_key.setdefault(key, []).append(side)

    def of(self, owners: Iterable[Original]) -> list[Original]:
        """Return those that came with `owners`, share a session, or serve a folder above them."""
        keys: dict[tuple[str, str | None], None] = {}
        for owner in owners:
            keys["owner", owner.path] = None
            keys.update((("session", name), None) for name in owner.sessions)
            folder = owner.path
            while folder := posixpath.dirname(folder):
                keys["folder", folder] = None
        return list(
            {side.name: side for key in keys for side in self._by_key.get(key, ())}.values()
        )


def unpack(store: OriginalStore, original: Original, path: str) -> None:
    """Write an original's content to a private file that has the source's modification time."""
    files.make_folder(os.path.dirname(path))
    files.touch(path)
    with files.writing(path):
        with open(path, "wb") as file:
            file.writelines(store.chunks(original))
        os.utime(path, ns=(original.mtime_ns, original.mtime_ns))


def replay(
    store: OriginalStore,
    paths: ArchivePaths,
    original: Original,
    sides: Iterable[Original],
    settings: Settings,
) -> Iterator[SourceEvent]:
    """Yield the events of an original. Needs the writer's lock. Raises DamagedOriginalError."""
    with Unpacked(store, paths, sides) as folder:
        yield from folder.read(original, settings)


class Unpacked:
    """A temporary folder of side files, in which readers find originals as they once lay."""

    def __init__(
        self, store: OriginalStore, paths: ArchivePaths, sides: Iterable[Original]
    ) -> None:
        self._store = store
        self._folder = os.path.join(paths.unpacked, os.urandom(4).hex())
        self._sides = latest(side for side in sides if side.kind == "side")

    def __enter__(self) -> "Unpacked":
        return self

    def __exit__(self, *exception: object) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def read(self, original: Original, settings: Settings) -> Iterator[SourceEvent]:
        """Yield the events of one original, or none if it is not of a readable kind."""
        from indexing.sources.detect import read

        if original.kind not in READABLE:
            return
        while self._sides:
            unpack(self._store, side := self._sides.pop(), self._location(side))
        path = self._location(original)
        if original.kind == "folder":
            files.make_folder(path)
        elif original.kind == "rows":
            from indexing.sources.readers.sqlite import load_rows

            files.make_folder(self._folder)
            files.remove(path := os.path.join(self._folder, "rows.db"))
            with files.writing(path):
                load_rows(path, self._store.read(original))
        else:
            unpack(self._store, original, path)
        order = settings.config.date_order
        day_first = order == "day-first" if order else None
        # A file inside a project takes the project from its place, which is not this folder.
        in_project = bool(spec_for(original.source).project_files)
        for event in read(path, format=original.source, zone=settings.zone, day_first=day_first):
            moved = in_project and isinstance(event, Message)
            yield replace(event, project=original.project) if moved else event

    def _location(self, original: Original) -> str:
        return os.path.join(self._folder, "files", *original.path.split("/"))


def remove_unpacked(paths: ArchivePaths) -> None:
    """Delete the plain copies that a killed process left. Needs the writer's lock."""
    shutil.rmtree(paths.unpacked, ignore_errors=True)
