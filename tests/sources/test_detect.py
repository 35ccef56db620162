"""Detection, and the behaviour that every format must have."""

import copy
import json
import random

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from indexing.clock import parse_stamp
from indexing.message import Message
from indexing.records import decode_record, dumps
from indexing.sources import inputs
from indexing.sources.events import Blob
from indexing.sources.registry import format_names
from tests.sources.logs import EXAMPLES, GENERIC, ReadResult, claude, jsonl, save

APPEND_ONLY = [format for format, (name, _) in EXAMPLES.items() if name.endswith(".jsonl")]
# Released ids never change. These are those of each log's first typed prompt and last record.
PINNED = {
    "claude-code": ("d72f056551e0c5ca46b6", "d5e9f0adecb3c7e92f54"),
    "claude-code-history": ("cc1f8924381ef99485ab", "b991cbaab4d85d268482"),
    "codex": ("5dcec2e18eb96cff5dfe", "b015a8f5a2aa44642db2"),
    "codex-history": ("95c66e02ddc86c6799b8", "e5a91dac6e1e49b2ffd1"),
    "gemini": ("bef23f992ff14af3a1cc", "a1aaa6fbaefb634176db"),
    "opencode": ("dc6f1121a859b8f50763", "4348e58b8cd9c9cf6c6b"),
    "chatgpt": ("13ba9969e76807c5b151", "93d87db451aa4913966d"),
    "claude-ai": ("8d60124d3e485e2e0ccd", "d7d76d88681cf949435c"),
    "generic": ("b070c42865ac00037619", "068cf3b5871a988ca38c"),
}


def example_of(format, folder):
    name, content = EXAMPLES[format]
    return save(folder / name, content)


@pytest.mark.parametrize("format", EXAMPLES)
def test_detection_and_ids(tmp_path, format):
    reading = ReadResult(example_of(format, tmp_path))
    assert (reading.problems, {m.source for m in reading.messages}) == ([], {format})
    assert len(set(reading.ids)) == len(reading.ids)
    prompt = next(message for message in reading.messages if message.typed)
    assert (prompt.id, reading.ids[-1]) == PINNED[format]


@pytest.mark.parametrize("format", APPEND_ONLY)
@pytest.mark.parametrize("step", [1, 61, 400])
def test_incremental_reads_equal_one_full_read(tmp_path, format, step):
    path = example_of(format, tmp_path)
    whole, content = ReadResult(path), path.read_bytes()
    line_ends = [n for n, byte in enumerate(content) if byte == 10]
    cuts = (
        range(0, len(content), step) if step > 1 else [n + d for n in line_ends for d in (-1, 0, 1)]
    )
    messages, cursor = [], None
    for cut in [*cuts, len(content), len(content)]:
        path.write_bytes(content[:cut])
        reading = ReadResult(path, format, cursor=cursor)
        assert reading.problems == []
        messages += reading.messages
        cursor = reading.cursor or cursor
    assert messages == whole.messages
    assert len(cursor) < 1000
    assert not any(text.encode() in cursor for text in whole.texts if len(text) > 4)


@pytest.mark.parametrize("format", APPEND_ONLY)
def test_a_shortened_or_rewritten_file_is_read_again(tmp_path, format):
    path = example_of(format, tmp_path)
    cursor, content = ReadResult(path).cursor, path.read_bytes()
    shorter = content[: content.rindex(b"\n", 0, -1) + 1]
    same_length = (
        content.replace(b'"ok"', b'"no"').replace(b'"yes"', b'"nay"').replace(b"over", b"anew")
    )
    for changed in (shorter, same_length):
        path.write_bytes(changed)
        assert ReadResult(path, cursor=cursor).messages == ReadResult(path).messages != []
    for junk in (b"junk", b"[1, -5, 0, 0, 0]", b"7"):
        assert ReadResult(path, cursor=junk).messages == ReadResult(path).messages


def test_line_numbers_continue_after_a_cursor(tmp_path):
    path = save(tmp_path / "s.jsonl", jsonl([claude(0, "user", "a")]).strip())
    first = ReadResult(path)
    save(path, path.read_bytes() + b'\n\nbad\n{"half')
    second = ReadResult(path, cursor=first.cursor)
    assert (first.texts, [problem.line for problem in second.problems]) == (["a"], [3])
    assert f"{path}:4" in second.notes[0]


@pytest.mark.parametrize("format", [None, *format_names()])
def test_empty_and_unreadable_input(tmp_path, format):
    for empty in (b"", b"\xef\xbb\xbf"):
        reading = ReadResult(save(tmp_path / "x", empty), format)
        assert reading.messages == reading.problems == []
    for path in (save(tmp_path / "x", bytes(range(256))), tmp_path / "missing", tmp_path):
        reading = ReadResult(path, format)
        assert (reading.messages, bool(reading.problems)) == ([], True)


def test_a_transcript_saved_in_another_layout_is_refused_by_name(tmp_path):
    lines = [claude(0, "user", "a"), claude(1, "user", "b")]
    returns = ReadResult(save(tmp_path / "x", jsonl(lines).replace(b"\n", b"\r")))
    assert "carriage return" in returns.problems[0].reason
    commas = ReadResult(save(tmp_path / "x", jsonl(lines).replace(b"\n", b",\n")))
    assert "one object" in commas.problems[0].reason


def test_unix_times_may_be_strings(tmp_path):
    path = save(tmp_path / "history.jsonl", [{"display": "a", "timestamp": "1772359200500"}])
    assert ReadResult(path).messages[0].ts == "2026-03-01T10:00:00.500Z"


def test_limits(tmp_path, monkeypatch):
    deep = b'{"ts": 1772359200, "role": "user", "text": "x", "more": %s}\n'
    lines = [deep % (b"[" * n + b"]" * n) for n in (200, 5000)]
    reading = ReadResult(save(tmp_path / "x.jsonl", b"".join(lines) + jsonl(GENERIC)))
    assert (len(reading.messages), ["nested" in p.reason for p in reading.problems]) == (
        3,
        [True] * 2,
    )
    monkeypatch.setattr(inputs, "MAX_ITEM_BYTES", 200)
    monkeypatch.setattr(inputs, "CHUNK", 64)
    rows = [GENERIC[0] | {"more": ["x"] * 200}, *GENERIC]
    for name in ("x.jsonl", "x.json"):
        reading = ReadResult(save(tmp_path / name, rows))
        (problem,) = reading.problems
        assert (len(reading.messages), "over the limit" in problem.reason) == (3, True)


# A prompt in each example.
PROMPTS = {
    "claude-code": "no, undo it",
    "claude-code-history": "ok",
    "codex": "yes",
    "codex-history": "yes",
    "gemini": "start over",
    "opencode": "list it",
    "chatgpt": "joke",
    "claude-ai": "fry?",
    "generic": "ok",
}


@given(st.text(st.characters(), min_size=1))
@example("\ud83d \0 \u2028 \r\n \udcff")
def test_any_text_survives(tmp_path_factory, text):
    folder, written = tmp_path_factory.mktemp("text"), json.dumps(text).encode()
    for format, prompt in PROMPTS.items():
        path = example_of(format, folder)
        path.write_bytes(path.read_bytes().replace(json.dumps(prompt).encode(), written))
        assert json.loads(written) in ReadResult(path).typed


@pytest.mark.parametrize("format", EXAMPLES)
def test_invalid_bytes_and_raw_line_separators_survive(tmp_path, format):
    path = example_of(format, tmp_path)
    raw = b'"\xff \xe2\x80\xa8"'
    path.write_bytes(path.read_bytes().replace(json.dumps(PROMPTS[format]).encode(), raw))
    assert "\udcff \u2028" in ReadResult(path).typed


WRONG = [
    None,
    True,
    -1,
    0,
    1e300,
    10**30,
    "",
    "x",
    "\ud800",
    [],
    [None],
    [[1]],
    ["x"],
    {},
    {"a": {}},
]


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@pytest.mark.parametrize("format", EXAMPLES)
def test_wrongly_typed_fields_never_crash_or_yield_invalid_records(tmp_path, format):
    rng = random.Random(format)
    name, original = EXAMPLES[format]
    for _ in range(400):
        content = json.loads(json.dumps(original))
        for holder, key in rng.sample(list(slots(content)), 4):
            holder[key] = copy.deepcopy(rng.choice(WRONG))
        blobs = set()
        for event in ReadResult(save(tmp_path / name, content), rng.choice((format, None))).events:
            if isinstance(event, Blob):
                blobs.add(event.name)
            elif isinstance(event, Message):
                assert msgspec.convert(msgspec.structs.asdict(event), Message) == event
                assert decode_record(dumps(event)) == event
                assert event.ts.endswith("Z") and 1970 <= parse_stamp(event.ts).year <= 9998
                assert blobs >= set(event.blobs)
