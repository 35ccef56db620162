"""Finding the source files that have changed, and the hooks' pending requests to read one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from zlib import adler32, crc32

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.index import cursors
from indexing.index.catalog import MessageCatalog
from indexing.settings import Settings
from indexing.sources import discovery
from indexing.sources.spec import SourceFile


def configured_paths(settings: Settings) -> list[str]:
    """Return the config's source paths. Relative ones are resolved against the config file."""
    folder = os.path.dirname(settings.config_path)
    return [os.path.join(folder, os.path.expanduser(p)) for p in settings.config.sources.paths]


def known_sources(settings: Settings, *, quick: bool = False) -> Iterator[SourceFile]:
    """Yield the discovered and the configured source files. See `discover` for `quick`."""
    if settings.config.sources.discover:
        yield from discovery.discover(ArchivePaths(settings.data_dir), quick=quick)
    for path in configured_paths(settings):
        if os.path.exists(path):
            yield from discovery.find_source_files(path, None)


def changed_sources(catalog: MessageCatalog, found: Iterable[SourceFile]) -> list[SourceFile]:
    """Return the files that changed since they were last read, in reading order."""
    unseen = {file_fingerprint(file): file for file in found}
    for fingerprint in cursors.seen_fingerprints(catalog, unseen):
        unseen.pop(fingerprint, None)
    return sorted(unseen.values(), key=discovery.read_order)


def source_formats(settings: Settings, catalog: MessageCatalog) -> dict[str, str | None]:
    """Return each existing file that lmem follows or has read, with its format if known."""
    earlier = dict.fromkeys(filter(os.path.exists, cursors.cursor_paths(catalog)))
    return earlier | {path: format for path, format, _, _ in known_sources(settings)}


def file_fingerprint(file: SourceFile) -> int:
    """Hash a file's path, size and mtime. If Python's hash changes, files are reread."""
    path = file.path.encode("utf-8", "surrogatepass")
    return hash((crc32(path), adler32(path), file.size, file.mtime_ns))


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
