"""Which source files hold something that the archive has not seen."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b

import apsw

from indexing.archive import files
from indexing.archive.layout import Layout
from indexing.importers import homes
from indexing.importers.homes import Found
from indexing.settings import Settings


def configured_paths(settings: Settings) -> list[str]:
    """Relative paths count from the config file, never from the working folder."""
    folder = os.path.dirname(settings.config_path)
    return [os.path.join(folder, os.path.expanduser(p)) for p in settings.config.sources.paths]


def known_sources(settings: Settings) -> Iterator[Found]:
    if settings.config.sources.discover:
        yield from homes.discover()
    for path in configured_paths(settings):
        if os.path.exists(path):
            yield from homes.under(path, None)


def changed(db: apsw.Connection, found: Iterable[Found]) -> list[Found]:
    """The files that differ from when they were last read, newest first."""
    found = list(found)
    select = "SELECT path, size, mtime FROM cursors"
    if len(found) < 100:
        paths = [(os.fsencode(path),) for path, *_ in found]
        seen = set(db.executemany(f"{select} WHERE path = ?", paths))
    else:
        seen = set(db.execute(select))
    fresh = {file for file in found if (os.fsencode(file[0]), file[2], file[3]) not in seen}
    return sorted(fresh, key=lambda file: (-file[3], file[0]))


def stored_cursor(db: apsw.Connection, path: str) -> bytes | None:
    state: bytes | None = db.execute(
        "SELECT state FROM cursors WHERE path = ?", (os.fsencode(path),)
    ).get
    return state


def leave_pending(layout: Layout, transcript: str) -> None:
    """Ask whoever holds the writer's lock, now or next, to read a transcript."""
    path = os.fsencode(transcript)
    files.make_folder(layout.pending)
    name = f"{blake2b(path, digest_size=8).hexdigest()}-{os.urandom(4).hex()}"
    files.replace(os.path.join(layout.pending, name), [path])


def pending(layout: Layout) -> dict[str, str]:
    """The transcript that each request names, by the request's own file."""
    requests = {}
    with suppress(FileNotFoundError):
        for name in os.listdir(layout.pending):
            request = os.path.join(layout.pending, name)
            if not name.endswith(files.TEMPORARY):
                with suppress(FileNotFoundError), open(request, "rb") as file:
                    requests[request] = os.fsdecode(file.read())
    return requests
