"""Writing originals back out as the files that they were."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby

import msgspec

from indexing.archive import files
from indexing.errors import LmemError
from indexing.originals.frames import DamagedOriginalError
from indexing.originals.store import Original, OriginalStore
from indexing.records import dumps
from indexing.sources.readers.exports import parse_layout
from indexing.sources.replay import of_sessions, sides_of

SessionKey = tuple[str, str | None]
"""A source's name and one of its sessions."""


class OriginalExportReport(msgspec.Struct):
    """What an export of originals wrote, and what it could not."""

    files: int = 0
    altered: int = 0
    """Files from which something was forgotten or left out."""
    sessions_without: int = 0
    damaged: list[str] = []


def export_originals(
    store: OriginalStore, folder: str, sessions: set[SessionKey] | None
) -> OriginalExportReport:
    """Write the originals of these sessions, or all, to `folder/<source>/<path>`."""
    report, originals = OriginalExportReport(), store.all()
    if sessions is None:
        unreadable = set(store.names()) - {original.name for original in originals}
        report.damaged = [f"{store.location(name)} is damaged" for name in sorted(unreadable)]
    else:
        originals, report.sessions_without = _selected(store, originals, sessions)
    contents = dict(_joined_exports(store, originals))
    joined = {part.name for parts in contents.values() for _, part in parts if part}
    wanted = [
        original
        for original in originals
        if original.kind != "folder"
        and original.name not in joined
        and (original.kind != "layout" or original.name in contents)
    ]
    files.make_folder(folder)
    for _, found in groupby(wanted, lambda original: (original.source, original.path)):
        generations = list(found)
        for number, original in enumerate(generations, 1):
            path = os.path.join(folder, original.source, *original.path.split("/"))
            path += "" if number == len(generations) else f".earlier-{number}"
            parts = contents.get(original.name, [(b"", original)])
            try:
                _write(folder, path, _chunks(store, parts), original.mtime_ns)
            except DamagedOriginalError as error:
                report.damaged.append(f"{original.path}: {error}")
                continue
            report.files += 1
            report.altered += any(part and part.altered for _, part in parts)
    return report


def _selected(
    store: OriginalStore, originals: list[Original], sessions: set[SessionKey]
) -> tuple[list[Original], int]:
    """Return the sessions' originals, and the number of sessions that have none."""
    chosen: set[str] = set()
    without = 0
    for source in {source for source, _ in sessions}:
        own = [original for original in originals if original.source == source]
        names = {session for name, session in sessions if name == source}
        found = of_sessions(own, source, {name for name in names if name})
        uncovered = names.difference(*(original.sessions for original in found))
        # A file of many sessions, or of messages with no session, does not list them.
        unlisted = [o for o in own if o.kind == "file" and not o.sessions] if uncovered else []
        matched: set[str | None] = set()
        for original in unlisted:
            if held := _sessions_in(store, original, uncovered):
                matched |= held
                found += [original, *sides_of([original], own)]
        without += len(uncovered - matched)
        chosen.update(original.name for original in found)
    return [original for original in originals if original.name in chosen], without


def _sessions_in(
    store: OriginalStore, original: Original, names: set[str | None]
) -> set[str | None]:
    try:
        content = store.read(original)
    except DamagedOriginalError:
        return names  # reported when it is written
    return {name for name in names if name is None or dumps(name)[1:-1] in content}


_Parts = list[tuple[bytes, Original | None]]


def _joined_exports(
    store: OriginalStore, originals: list[Original]
) -> Iterator[tuple[str, _Parts]]:
    """Yield each layout whose conversations are all there, with the parts to join."""
    conversations: dict[tuple[str, str | None, int], list[Original]] = {}
    for original in reversed(originals):
        if original.kind == "conversation":
            key = original.source, original.path, original.size
            conversations.setdefault(key, []).append(original)
    for layout in (original for original in originals if original.kind == "layout"):
        try:
            entries = parse_layout(store.read(layout))
        except (DamagedOriginalError, ValueError):
            continue  # its conversations are written one by one
        parts: _Parts = []
        for entry in entries:
            same_size = conversations.get((layout.source, entry.path, entry.size), [])
            part = next((o for o in same_size if entry.has_check(o.crc) or o.altered), None)
            if entry.path and not part:
                break
            parts.append((entry.before.encode("latin-1"), part))
        else:
            yield layout.name, parts


def _chunks(store: OriginalStore, parts: _Parts) -> Iterator[bytes]:
    for before, original in parts:
        yield before
        yield from store.chunks(original) if original else ()


def _write(folder: str, path: str, chunks: Iterable[bytes], mtime_ns: int) -> None:
    inside = os.path.join(os.path.realpath(folder), "")
    if not os.path.realpath(path).startswith(inside):
        raise LmemError(f"{path} is a link that leads out of {folder}; choose an empty folder")
    files.make_folder(os.path.dirname(path))
    files.replace(path, chunks)
    if mtime_ns > 0:
        with files.writing(path):
            os.utime(path, ns=(mtime_ns, mtime_ns))
