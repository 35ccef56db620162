"""Which source files hold something that the archive has not seen."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import apsw

from indexing.archive import files
from indexing.archive.layout import Layout
from indexing.importers import homes
from indexing.importers.homes import Found
from indexing.settings import Settings

# Among the cursors, this prefix marks a file that was imported once and is not followed.
IMPORTED = b"\0"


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
    """The files that differ from when they were last read, in the order in which to read them."""
    found = list(dict.fromkeys(found))
    select = "SELECT path, size, mtime FROM cursors"
    if len(found) < 100:
        paths = [(os.fsencode(path),) for path, *_ in found]
        seen = set(db.executemany(f"{select} WHERE path = ?", paths))
    else:
        seen = set(db.execute(select))
    fresh = [file for file in found if (os.fsencode(file[0]), file[2], file[3]) not in seen]
    return sorted(fresh, key=_urgency)


def _urgency(file: Found) -> tuple[bool, int]:
    """The newest transcripts first, for the first screen. The rest depend on the order found."""
    return file[1] == "claude-code-history", -file[3] if file[1] == "claude-code" else 0


def read_before(db: apsw.Connection) -> list[str]:
    """Every file that was synced or imported since the index was last started."""
    rows: list[Any] = db.execute("SELECT path FROM cursors").fetchall()
    return [os.fsdecode(path.removeprefix(IMPORTED)) for (path,) in rows]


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
