"""Settings, exports and stored bytes of the scratch home's archive."""

import json
import os
import tempfile
from pathlib import Path

import zstandard

from indexing.memory import Memory
from indexing.settings import load_settings


def configure(**config):
    path = Path(load_settings().config_path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config))


def open_memory(folder=None):
    return Memory(load_settings(folder and str(folder)))


def sync(folder=None):
    with open_memory(folder) as memory:
        return memory.ingest.sync()


def import_paths(*paths, folder=None, **options):
    with open_memory(folder) as memory:
        return memory.ingest.import_paths([str(path) for path in paths], **options)[0]


def messages(folder=None):
    with open_memory(folder) as memory:
        return [message for _, message in memory.search.export()]


def given_back(query="", folder=None):
    """Return the exported originals' bytes by path."""
    with open_memory(folder) as memory, tempfile.TemporaryDirectory() as out:
        selected = [message for _, message in memory.search.export(query)] if query else None
        assert memory.ingest.export_originals(out, selected).damaged == []
        found = (path for path in Path(out).rglob("*") if path.is_file())
        return {path.relative_to(out).as_posix(): path.read_bytes() for path in found}


def stored_files(folder=None):
    return sorted(Path(folder or load_settings().data_dir, "originals").rglob("*.zst"))


def zstdcat(path):
    with zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True) as f:
        return f.read()


def stored_content():
    return b"".join(map(zstdcat, stored_files()))


def everything_written(folder=None):
    """Return every byte in the data folder, with originals also decompressed."""
    paths = [path for path in Path(folder or load_settings().data_dir).rglob("*") if path.is_file()]
    return b"".join([*map(Path.read_bytes, paths), *map(zstdcat, stored_files(folder))])


def day_lines(folder=None):
    days = Path(folder or load_settings().data_dir, "main")
    return [line for day in sorted(days.iterdir()) for line in day.read_bytes().splitlines()]


def touch_later(path, seconds):
    """Give a file a later time, as the clock may not have moved since it was last written."""
    moment = 1_800_000_000 + seconds
    os.utime(path, (moment, moment))
