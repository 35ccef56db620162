"""Finding the source files that have changed, and the hooks' pending requests to read one."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Protocol
from zlib import crc32

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.index import cursors
from indexing.index.catalog import MessageCatalog
from indexing.ingest import audit
from indexing.settings import Settings
from indexing.sources import discovery
from indexing.sources.spec import SourceFile

# With fewer files, starting a process costs more than it saves.
_LARGE_SOURCE_FILES = 1000


class SourceScan(Protocol):
    """The files of some sources, by source, found elsewhere. It may hold none."""

    def fingerprints(self) -> dict[str, list[int]]: ...
    def files(self) -> dict[str, list[SourceFile]]: ...
    def close(self) -> None: ...


def configured_paths(settings: Settings) -> list[str]:
    """Return the config's source paths. Relative ones are resolved against the config file."""
    folder = os.path.dirname(settings.config_path)
    return [os.path.join(folder, os.path.expanduser(p)) for p in settings.config.sources.paths]


def known_sources(
    settings: Settings,
    *,
    quick: bool = False,
    scanned: Mapping[str, Iterable[SourceFile]] | None = None,
) -> Iterator[SourceFile]:
    """Yield the discovered and the configured source files. See `discover` for the options."""
    if settings.config.sources.discover:
        yield from discovery.discover(ArchivePaths(settings.data_dir), quick=quick, scanned=scanned)
    for path in configured_paths(settings):
        if os.path.exists(path):
            yield from discovery.find_source_files(path, None)


def changed_sources(catalog: MessageCatalog, found: Iterable[SourceFile]) -> list[SourceFile]:
    """Return the files that changed since they were last read, in reading order."""
    listed = list(found)
    unseen = dict(zip(discovery.fingerprints(listed), listed, strict=True))
    for fingerprint in cursors.seen_fingerprints(catalog, unseen) if unseen else ():
        unseen.pop(fingerprint, None)
    return sorted(unseen.values(), key=discovery.read_order)


def is_all_read(settings: Settings, catalog: MessageCatalog, scan: SourceScan) -> bool:
    """Return True if the scan succeeded, and no file changed in its sources or in any other."""
    seen = set(cursors.seen_fingerprints(catalog))  # first, since the scan may still be running
    if not (scanned := scan.fingerprints()):
        return False
    others = known_sources(settings, quick=True, scanned=dict.fromkeys(scanned, ()))
    return all(map(seen.issuperset, (*scanned.values(), discovery.fingerprints(others))))


def note_large_sources(paths: ArchivePaths, found: Iterable[SourceFile]) -> None:
    """Record which sources have many files, so that the next command can scan them early."""
    counts = Counter(map(attrgetter("format"), found))
    names = sorted(name for name, count in counts.items() if name and count >= _LARGE_SOURCE_FILES)
    if names != discovery.large_sources(paths.root):
        with suppress(files.WriteError):
            audit.write_state(paths, discovery.LARGE_SOURCES, "\n".join(names).encode())


def source_formats(settings: Settings, catalog: MessageCatalog) -> dict[str, str | None]:
    """Return each existing file that lmem follows or has read, with its format if known."""
    earlier = dict.fromkeys(filter(os.path.exists, cursors.cursor_paths(catalog)))
    return earlier | {path: format for path, format, _, _ in known_sources(settings)}


def file_fingerprint(file: SourceFile) -> int:
    """Return the value that changes when a file does."""
    return discovery.fingerprints([file])[0]


def leave_pending(paths: ArchivePaths, transcript: str) -> None:
    """Leave a request for the current or next writer to read a transcript."""
    path = os.fsencode(transcript)
    files.make_folder(paths.pending)
    name = f"{crc32(path):08x}-{os.urandom(8).hex()}"
    files.replace(os.path.join(paths.pending, name), [path])


def pending(paths: ArchivePaths) -> dict[str, str]:
    """Return the transcript path of each pending request, by the request's own path."""
    requests = {}
    with suppress(FileNotFoundError):
        for name in os.listdir(paths.pending):
            request = os.path.join(paths.pending, name)
            if not name.endswith(files.TEMPORARY):
                with suppress(FileNotFoundError), open(request, "rb") as file:
                    requests[request] = os.fsdecode(file.read())
    return requests
