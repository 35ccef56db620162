"""What every source must do, checked with the made-up sessions that `samples/` writes."""

import os
import shutil
from importlib import import_module
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest

from indexing.clock import parse_stamp
from indexing.originals.store import OriginalStore
from indexing.sources import discovery, registry
from indexing.sources.replay import READABLE, latest, replay, sides_of
from indexing.watch import may_be_source
from tests.originals.helpers import everything_written, given_back, open_memory
from tests.sources import samples
from tests.sources.logs import ReadResult
from tests.sources.samples import Turn
from tests.support import archive_of

SECRET = "hunter2quokka"
TURNS = [
    Turn(0, "why is the café cart empty", "The session expired."),
    Turn(1, f"log in with {SECRET} please", "Logged in."),
    Turn(2, "now add a test", "Added one."),
    Turn(3, "thanks, ship it", "Shipped."),
]


def module_name(source):
    return f"{samples.__name__}.{source.replace('-', '_')}"


WRITERS = [
    f"{source}:{name}"
    for source in registry.format_names()
    if find_spec(module_name(source))
    for name in vars(import_module(module_name(source)))
    if name.startswith("write")
]


class Sample:
    """One writer's session in the scratch home, and the archive that reads it."""

    def __init__(self, writer, home, memory):
        source, self._name = writer.split(":")
        self.spec, self.home, self.memory = registry.spec_for(source), home, memory
        self._module = import_module(module_name(source))
        self._clock = count(1_800_000_000, 3600)
        self.is_discovered = bool(self.spec.roots or self.spec.project_files)

    def flag(self, name):
        value = getattr(self._module, name, False)
        return value if isinstance(value, bool) else self._name in value

    def write(self, turns):
        self.path = Path(getattr(self._module, self._name)(self.home, turns))
        # The clock may not have moved since the last write.
        moment = next(self._clock)
        for path in (self.path, *(self.path.rglob("*") if self.path.is_dir() else ())):
            os.utime(path, (moment, moment))

    def read(self, turns):
        """Write the session, then sync or import it, and return the number of new records."""
        self.write(turns)
        if self.is_discovered:
            report = self.memory.ingest.catch_up()
        else:
            report, _ = self.memory.ingest.import_paths([str(self.path)])
        assert report.problems == []
        return report.added

    def stored(self):
        return [message for _, message in self.memory.search.export()]

    def expected(self, turns):
        said = [pair for t in turns for pair in (("user", t.prompt), ("assistant", t.reply))]
        return said[::2] if self.flag("PROMPTS_ONLY") else said


def conversation(messages):
    return [
        (message.role, message.text)
        for message in messages
        if message.typed or (message.role, message.type) == ("assistant", "text")
    ]


@pytest.fixture(params=WRITERS)
def sample(request, home, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    with open_memory() as memory:
        yield Sample(request.param, home, memory)


def test_every_source_has_a_sample():
    assert {writer.split(":")[0] for writer in WRITERS} == set(registry.format_names())


def test_it_is_recognised_by_its_content_and_watched(sample):
    sample.write(TURNS)
    reading = ReadResult(sample.path)
    assert (reading.problems, {m.source for m in reading.messages}) == ([], {sample.spec.name})
    assert conversation(reading.messages) == sample.expected(TURNS)
    assert len(set(reading.ids)) == len(reading.ids)
    if not sample.flag("ESTIMATED_TIMES"):
        times = [parse_stamp(m.ts).timestamp() for m in reading.messages if m.typed]
        assert times == [turn.seconds() for turn in TURNS]
    found = {file.path for file in discovery.in_projects([str(sample.home)])}
    if sample.is_discovered and str(sample.path) not in found:
        assert any(sample.path.is_relative_to(root) for root in discovery.source_roots())
        assert may_be_source(str(sample.path))


def test_it_is_read_twice_grown_truncated_and_rewritten(sample):
    sample.memory.ingest.catch_up()  # before the assistant is installed
    sample.read(TURNS[:2])
    first = sample.stored()
    assert conversation(first) == sample.expected(TURNS[:2])
    assert sample.read(TURNS[:2]) == 0

    sample.read(TURNS[:3])
    grown = sample.stored()
    assert conversation(grown) == sample.expected(TURNS[:3])
    assert {m.id for m in first} <= {m.id for m in grown}

    sample.read(TURNS[:1])
    assert conversation(sample.stored()) == conversation(grown)

    sample.read([TURNS[0], TURNS[3]])  # the person went back, and asked something else
    assert sorted(conversation(sample.stored())) == sorted(sample.expected(TURNS))


def test_its_original_is_given_back_and_what_is_forgotten_stays_so(sample):
    sample.read(TURNS[:3])
    originals, ids = given_back(), {message.id for message in sample.stored()}
    if sample.path.is_file() and not sample.path.read_bytes().startswith(b"SQLite"):
        assert sample.path.read_bytes() in originals.values()
    shutil.move(sample.path, aside := sample.home.parent / "aside")
    assert ids <= {getattr(event, "id", None) for event in replayed(sample.memory)}
    shutil.move(aside, sample.path)

    privacy = sample.memory.privacy
    privacy.forget(privacy.plan_forget(text=SECRET))
    sample.read(TURNS)
    assert ("user", TURNS[3].prompt) in conversation(sample.stored())
    assert len(conversation(sample.stored())) == len(sample.expected(TURNS))
    assert SECRET.encode() not in everything_written()
    assert not any(SECRET.encode() in data for data in given_back().values())


def replayed(memory):
    """Yield the events that a repair would read from the originals."""
    archive = archive_of(memory)
    store = OriginalStore(archive.layout)
    originals = list(store.all())
    for original in latest(o for o in originals if o.kind in READABLE):
        sides = sides_of([original], originals)
        yield from replay(store, archive.layout, original, sides, archive.settings)
