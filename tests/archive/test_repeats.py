"""Deduplication: a message imported twice is stored once; one really sent twice stays two."""

import itertools
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from indexing.index.id_set import IdHashSet
from indexing.indexed_archive import IndexedArchive
from indexing.message import SHARED
from indexing.records import dumps, loads
from tests.archive.histories import (
    doctor_problems,
    moment,
    open_archive,
    shown,
    speech_texts,
    stored,
    three_sources,
    write_lines,
)
from tests.support import exported, lmem, memory_with, message, transcript_line, write_transcript

TALK = [("10:00:00", "ok"), ("10:00:00", "ok"), ("10:02:00", "ship it"), ("10:04:00", "ok")]


def export_to(path, memory):
    path.write_bytes(b"".join(dumps(record) + b"\n" for record in shown(memory)))
    return str(path)


ORDERS = [
    order
    for n in (2, 3)
    for order in itertools.permutations(("transcript", "lossless", "history"), n)
]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("order", ORDERS, ids="+".join)
def test_duplicates_are_kept_once(tmp_path, order, together):
    sources, memory = three_sources(tmp_path, TALK), IndexedArchive()
    paths = [sources[name] for name in order]
    for some in [paths] if together else [[path] for path in paths]:
        memory.import_paths(some)
    before, lines = shown(memory), stored(memory)
    assert [record.text for record in before] == [text for _, text in TALK]
    assert {r.source for r in before} == {
        "claude-code" if "transcript" in order else "lossless-memory"
    }
    assert all(memory.catalog.by_id(record.id) for record in lines)
    memory.reindex(rebuild=True)
    own = export_to(tmp_path / "own.jsonl", memory)
    assert memory.import_paths([*paths, own, *reversed(paths)])[0].added == 0
    assert (shown(memory), stored(memory), doctor_problems(memory)) == (before, lines, [])
    fresh = open_archive(tmp_path / "fresh")
    fresh.import_paths([own, *paths])
    assert shown(fresh) == before


@pytest.mark.parametrize("order", [("transcript", "history"), ("history", "transcript")])
def test_a_prompt_that_only_the_history_has_keeps_its_time(tmp_path, order):
    talk = [("10:00:00", "ok"), ("10:03:00", "ok")]
    history = three_sources(tmp_path, talk)["history"]
    (tmp_path / "short").mkdir()
    sources = three_sources(tmp_path / "short", talk[1:]) | {"history": history}
    memory = IndexedArchive()
    for name in order * 2:
        memory.import_paths([sources[name]])
    assert [record.ts[11:19] for record in shown(memory)] == ["09:59:56", "10:03:00"]


def test_an_export_is_not_its_own_duplicate(tmp_path):
    # Enough between the two that the first is indexed when the second arrives.
    first, second = message("ok"), message("ok", "2026-12-16T10:00:00.5Z", source="generic")
    filler = [message(f"{n} " + "x" * 1000) for n in range(2000)]
    path = tmp_path / "own.jsonl"
    path.write_bytes(b"".join(dumps(record) + b"\n" for record in [first, *filler, second]))
    memory = IndexedArchive()
    memory.import_paths([str(path)])
    assert speech_texts(memory).count("ok") == 2


def test_a_fork_is_stored_once_and_reads_whole(home, tmp_path):
    for session in ("parent", "fork"):
        lines = [transcript_line(f"u{n}", f"shared {n}", session=session) for n in range(3)]
        write_transcript(home, session, *lines, transcript_line(session, session, session=session))
    memory = IndexedArchive()
    memory.sync()
    lines = stored(memory)
    assert sorted(speech_texts(memory)) == ["fork", "parent", "shared 0", "shared 1", "shared 2"]
    assert [len(record.shares) for record in lines if record.kind == SHARED] == [3]
    own = export_to(tmp_path / "own.jsonl", memory)
    memory.import_paths([str(home / ".claude"), own, str(home / ".claude")])
    assert stored(memory) == lines
    fresh = open_archive(tmp_path / "fresh")
    fresh.import_paths([own])
    fresh.sync()
    assert shown(fresh) == shown(memory)


def test_a_revision_is_appended_and_an_old_version_does_not_return():
    draft = message("use port 80")
    final = replace(draft, text="use port 8080 instead")
    memory = memory_with(draft)
    assert memory.add([final]).added == 1
    memory.reindex(rebuild=True)
    assert memory.add([draft, final, replace(draft, text="use")]).added == 0
    assert speech_texts(memory) == [final.text]
    assert [(r.text, r.supersedes) for r in stored(memory)] == [
        (draft.text, None),
        (final.text, draft.id),
    ]


ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from('\0\r\n\u2028\ud800"\\'))


@settings(max_examples=25)
@given(st.lists(ANY_TEXT, min_size=1, max_size=8))
@example(["\ud83d\ude00", "\udc80", "", " ", "\ufeff"])
def test_any_text_survives_import_and_export(texts):
    with tempfile.TemporaryDirectory() as name, open_archive(Path(name, "a")) as first:
        lines = ({"ts": moment("10:00:00"), "role": "user", "text": text} for text in texts)
        source = write_lines(Path(name, "in.jsonl"), *lines)
        first.import_paths([source])
        # JSON itself joins the two halves of a surrogate pair.
        assert speech_texts(first) == [loads(dumps(text)) for text in texts]
        own = export_to(Path(name, "out.jsonl"), first)
        assert first.import_paths([own, source])[0].added == 0
        with open_archive(Path(name, "b")) as second:
            second.import_paths([own])
            assert shown(second) == shown(first)


def test_invalid_bytes_survive_the_commands(tmp_path):
    path = tmp_path / "latin.jsonl"
    path.write_bytes(
        b'{"ts":"2026-12-16T10:00:00Z","role":"user","text":"caf\xe9 \\u0000 \xe2\x80\xa8"}\n'
    )
    lmem("import", path)
    (record,) = exported()
    assert record["text"].encode("utf-8", "surrogateescape") == b"caf\xe9 \0 \xe2\x80\xa8"


def test_packed_id_hashes_are_still_found():
    chance, ids = random.Random(1), IdHashSet()
    values = [chance.getrandbits(64) - (1 << 63) for _ in range(60_000)]
    for number, value in enumerate(values[:50_000], 1):
        ids.add(value)
        if number % 7000 == 0:
            ids.pack()
    assert len(ids) < 10_000
    assert all(value in ids for value in values[:50_000])
    assert not any(value in ids for value in (*values[50_000:], -(1 << 63), (1 << 63) - 1))
