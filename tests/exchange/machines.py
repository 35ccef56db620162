"""Made-up machines, each with its own home and data folder."""

import json
import os
from pathlib import Path

import zstandard

from indexing.memory import Memory, load_settings
from indexing.originals.store import OriginalStore
from tests.support import archive_of, transcript_line, write_transcript

NOW = "2026-12-17T12:00:00Z"


class Machine:
    def __init__(self, root, name, folder=None, **config):
        self.name, self.home = name, root / name
        self.folder = folder or root / "shared"
        self.data = self.home / "data"
        self.home.mkdir(parents=True, exist_ok=True)
        self.notices = []
        self.configure(**config)

    def configure(self, **config):
        defaults = {"embedding": {"enabled": False}, "exchange": {"machine": self.name}}
        (self.home / "config.json").write_text(json.dumps(defaults | config))

    def enter(self):
        """Make this the machine that lmem runs on. The `home` fixture undoes it."""
        os.environ.update(HOME=str(self.home), USERPROFILE=str(self.home))
        return ["--data-dir", self.data, "--config", self.home / "config.json", "--now", NOW]

    def open(self):
        self.enter()
        return Memory(load_settings(str(self.data), str(self.home / "config.json"), now=NOW))

    def say(self, text, *, session=None, second=0, day=17, **more):
        session = session or f"{self.name}-session"
        ts = f"2026-12-{day}T10:{second // 60:02}:{second % 60:02}.000Z"
        line = transcript_line(f"{session}-{day}-{second}", text, ts, session=session, **more)
        return write_transcript(self.home, session, line)

    def sync(self):
        with self.open() as memory:
            memory.ingest.sync()
            return memory.exchange.sync(str(self.folder), announce=self.notices.append)

    def forget(self, **what):
        with self.open() as memory:
            memory.ingest.sync()
            memory.privacy.forget(memory.privacy.plan_forget(**what))

    def messages(self):
        with self.open() as memory:
            return [message for _, message in memory.search.export()]

    def texts(self):
        return [message.text for message in self.messages()]

    def originals(self):
        """Return the newest content of each original, by path."""
        with self.open() as memory:
            store = OriginalStore(archive_of(memory).layout)
            return {original.path: store.read(original) for original in store.all()}

    def subfolder(self):
        return self.folder / json.loads((self.data / "exchange.json").read_text())["member"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def files_holding(folder, text):
    """Return the files under a folder that hold a text, once decompressed."""

    def plain(path, data):
        if ".zst" not in path.name:
            return data
        return zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read()

    return [path for path, data in contents(folder).items() if text.encode() in plain(path, data)]
