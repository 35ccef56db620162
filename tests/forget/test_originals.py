"""Forgetting reaches the originals, leaves them usable, and nothing brings the words back."""

import base64
import json
import random
import shutil
import sqlite3
import zlib
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest
import zstandard
from msgspec.structs import replace

from indexing.forget.log import ForgetLog
from indexing.forget.plan import forget, plan_forget
from indexing.forget.screening import screen_source
from indexing.forget.source_cuts import BLANK_PICTURE
from indexing.indexed_archive import IndexedArchive
from indexing.message import TokenUsage, make_id
from indexing.originals.store import OriginalStore
from indexing.sources import registry
from indexing.sources.detect import read
from tests.archive.histories import (
    OK_LINE,
    doctor_problems,
    open_archive,
    run_killed_at,
    shown,
    speech_texts,
    write_lines,
)
from tests.forget.traces import files_with, originals_of
from tests.support import facade, lmem, memory_with, message, transcript_line, write_transcript
from tests.test_released_formats import FORMAT_1

WORD = "Zq7hunterX"
SECRETS = [
    WORD,
    f'{WORD}"é\\/9k',
    f"合言葉 {WORD} 😀",
    f"first line of it\n{WORD} second",
    f"a b&{WORD}",
]
PICTURE = b"\x89PNG\r\n\x1a\n" + WORD.encode() + random.Random(0).randbytes(300)


def all_escaped(text):
    units = text.encode("utf-16-be").hex().upper()
    return "".join(f"\\u{units[n : n + 4]}" for n in range(0, len(units), 4))


def padded(text, rng):
    return ("x" * rng.randrange(60) + text + "y" * rng.randrange(60)).encode()


ENCODINGS = [
    lambda text, rng: f"before {text} after",
    lambda text, rng: text,
    lambda text, rng: json.dumps(
        {"arguments": json.dumps([text], ensure_ascii=rng.random() < 0.5)}
    ),
    lambda text, rng: f'"{all_escaped(text)}"',
    lambda text, rng: f"https://example.test/?q={quote(text)}",
    lambda text, rng: base64.b64encode(padded(text, rng)).decode(),
    lambda text, rng: base64.urlsafe_b64encode(padded(text, rng)).decode(),
    lambda text, rng: base64.encodebytes(padded(text, rng)).decode(),
    lambda text, rng: base64.b64encode(f"echo {text};".encode("utf-16-le")).decode(),
    lambda text, rng: (
        f"out: {text}".encode("utf-16-le").decode("latin-1") if text.isascii() else text
    ),
]


def uuid(n):
    return f"00000000-0000-4000-8000-{n:012}"


def line(n, content, session="s1", **more):
    return transcript_line(
        uuid(n), content, f"2026-12-16T10:00:{n:02}.250Z", session=session, **more
    )


def result(n, content, **more):
    block = {"type": "tool_result", "tool_use_id": "toolu_000001", "content": content}
    return line(n, [block], **more)


def request_log(n, content):
    logged = {"role": "user", "content": content}
    return json.dumps({"type": "api-request-blob", "hash": uuid(n), "message": logged}) + "\n"


def picture_block():
    data = base64.b64encode(PICTURE).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}


PLACES = [
    line,
    result,
    lambda n, text: result(n, "done", toolUseResult={"originalFile": text}),
    lambda n, text: line(
        n, [{"type": "text", "text": "fine", "citations": [text]}], role="assistant"
    ),
    lambda n, text: json.dumps({"type": "last-prompt", "lastPrompt": text}) + "\n",
    request_log,
]


def forget_now(memory, **what):
    return forget(memory, plan_forget(memory, **what))


def raise_version(monkeypatch, memory):
    """Pretend that Claude Code's reader has improved, and repair the archive."""
    spec = registry.specs()["claude-code"]
    monkeypatch.setitem(registry.specs(), spec.name, spec._replace(version=spec.version + 1))
    memory.write(lambda writer: writer.repair())


def shape(value):
    """Return JSON data without its free text."""
    if isinstance(value, dict):
        return {k: v if k in ("type", "uuid", "role") else shape(v) for k, v in value.items()}
    return [shape(item) for item in value] if isinstance(value, list) else type(value)


@pytest.mark.parametrize("seed", range(15))
def test_a_text_in_any_encoding_and_copy_is_gone_for_good(home, tmp_path, monkeypatch, seed):
    rng, secret = random.Random(seed), SECRETS[seed % len(SECRETS)]
    places = PLACES[2:5] if seed % 3 == 0 else PLACES  # a third of the time, in no record at all
    lines = [line(0, "an opening that stays")]
    lines += [rng.choice(places)(n, rng.choice(ENCODINGS)(secret, rng)) for n in range(1, 9)]
    lines.append(line(9, "an ending that stays"))
    source = write_transcript(home, "s1", *lines)
    text = source.read_text()
    (tmp_path / "wide.jsonl").write_bytes(text.encode(rng.choice(["utf-16", "utf-16-be"])))
    (tmp_path / "packed.jsonl.zst").write_bytes(zstandard.compress(text.encode()))
    copies = [str(tmp_path / "wide.jsonl"), str(tmp_path / "packed.jsonl.zst")]
    memory = IndexedArchive()
    memory.sync()
    memory.import_paths(copies)
    lmem("--no-sync", "backup", tmp_path / "old.tar.gz")
    root = Path(memory.layout.root)
    assert any(name.startswith("originals") for name in files_with(root, WORD))

    assert forget_now(memory, text=secret).warnings == ()
    after, cut = speech_texts(memory), originals_of(memory)["s1.jsonl"]
    assert (after[0], after[-1]) == ("an opening that stays", "an ending that stays")
    assert len(cut) == len(text.encode())
    assert [shape(json.loads(x)) for x in cut.splitlines()] == [shape(json.loads(x)) for x in lines]
    fork = [x.replace('"s1"', '"a-fork"') for x in lines if "last-prompt" not in x]
    for bring_back in (
        lambda: None,
        lambda: memory.reindex(rebuild=True),
        lambda: memory.import_paths([str(source), *copies, str(tmp_path / "old.tar.gz")]),
        lambda: write_transcript(home, "a-fork", *fork),
        lambda: raise_version(monkeypatch, memory),
        lambda: (
            shutil.rmtree(root / "originals"),
            memory.import_paths([str(tmp_path / "old.tar.gz")]),
        ),
    ):
        bring_back()
        memory.sync()
        assert files_with(root, WORD) == []
        assert speech_texts(memory) == after
        assert originals_of(memory)["s1.jsonl"] == cut


@pytest.mark.parametrize("seed", range(4))
def test_no_peer_brings_it_back_and_two_forgets_in_one_value_both_hold(home, tmp_path, seed):
    rng, folder = random.Random(seed), tmp_path / "shared"
    folder.mkdir()
    both = f"{rng.choice(ENCODINGS)(WORD, rng)} and Zq7other"
    lines = line(1, "stays"), rng.choice(PLACES)(2, both), PLACES[2](3, both)
    source = write_transcript(tmp_path / "old", "s1", *lines)
    here, there = (open_archive(tmp_path / name) for name in ("here", "there"))
    here.import_paths([str(source)])
    for memory in (here, there):
        facade(memory).exchange.sync(str(folder))
    assert originals_of(there) == originals_of(here) != {}
    forget_now(here, text=WORD)
    forget_now(there, text="Zq7other")
    for memory in [*rng.sample([here, there], 2)] * 2:
        facade(memory).exchange.sync(str(folder))
    here.import_paths([str(source)])
    for place in (here.layout.root, there.layout.root, folder):
        assert files_with(place, WORD) == files_with(place, "Zq7other") == []
    assert originals_of(here)["s1.jsonl"].startswith(lines[0].encode())


def test_later_lines_are_kept_exactly_even_if_they_repeat_the_text(home):
    write_transcript(home, "s1", line(1, WORD))
    memory = IndexedArchive()
    memory.sync()
    forget_now(memory, text=WORD)
    later = line(2, "same length"[: len(WORD)]) + line(3, WORD)
    write_transcript(home, "s1", later)
    memory.sync()
    assert originals_of(memory)["s1.jsonl"].endswith(later.encode())


def test_a_message_goes_from_its_line_and_its_copies_and_its_neighbours_stay(home):
    prompt, output = f"please keep {WORD} to yourself", f"     1\tKEY={WORD}\n     2\tend"
    call = {
        "type": "tool_use",
        "id": "toolu_000001",
        "name": "Read",
        "input": {"file_path": "/srv/a/.env"},
    }
    content = [{"type": "text", "text": "See the picture."}, picture_block()]
    kept = [line(1, "yes"), line(5, [call], role="assistant")]
    write_transcript(
        home,
        "s1",
        *(kept[0], line(2, "yes"), line(3, prompt), line(4, content), kept[1]),
        result(6, output, toolUseResult={"file": {"content": f"KEY={WORD}\nend"}}),
        *(request_log(7, prompt), request_log(8, content)),
    )
    history = {"display": prompt, "timestamp": 1797415203000, "sessionId": "s1"}
    (home / ".claude" / "history.jsonl").write_text(json.dumps(history) + "\n")
    memory = IndexedArchive()
    memory.sync()
    records = shown(memory)
    ids = [r.id for r in records if r.blobs or r.text in (prompt, output)] + [records[1].id]
    assert forget_now(memory, ids=ids).warnings == ()
    assert files_with(memory.layout.root, WORD) == []
    cut = originals_of(memory)["s1.jsonl"].decode().splitlines(keepends=True)
    assert [cut[0], cut[4]] == kept
    assert "yes" not in cut[1]
    words, image = json.loads(cut[3])["message"]["content"]
    assert words["text"] == "See the picture."
    assert image["source"] == {
        "type": "base64",
        "media_type": "image/png",
        "data": BLANK_PICTURE.decode(),
    }
    assert doctor_problems(memory) == []


def test_a_fork_loses_the_message_and_keeps_the_rest(home):
    lines = [line(1, "the plan is agreed"), line(2, f"the plan is agreed, with {WORD}")]
    write_transcript(home, "s1", *lines)
    fork = [x.replace('"s1"', '"s2"') for x in lines]
    write_transcript(home, "s2", *fork, line(3, "own words", session="s2"))
    memory = IndexedArchive()
    memory.sync()
    assert forget_now(memory, ids=[r.id for r in shown(memory) if WORD in r.text]).warnings == ()
    assert files_with(memory.layout.root, WORD) == []
    cut = originals_of(memory)
    assert cut["s1.jsonl"].startswith(lines[0].encode())
    assert cut["s2.jsonl"].startswith(fork[0].encode())


def test_the_blank_picture_is_a_valid_png():
    data = base64.b64decode(BLANK_PICTURE)[8:]
    while data:
        end = 8 + int.from_bytes(data[:4])
        assert zlib.crc32(data[4:end]) == int.from_bytes(data[end : end + 4])
        data = data[end + 4 :]


@pytest.mark.parametrize("by", ["id", "text"])
def test_a_side_file(home, by):
    folder = home / ".claude" / "projects" / "-srv-shop" / "s1" / "tool-results"
    folder.mkdir(parents=True)
    (folder / "big.txt").write_text(f'a long output\n"one {WORD}\nand two {WORD}\nthe end\n')
    preview = f"<persisted-output>\nFull output saved to: {folder / 'big.txt'}\n\n{WORD}"
    source = write_transcript(home, "s1", line(1, "run it"), result(2, preview))
    memory = IndexedArchive()
    memory.sync()
    assert "big.txt" in originals_of(memory)
    what = {"ids": [shown(memory)[1].id]} if by == "id" else {"text": f"{WORD}\nand two {WORD}"}
    assert forget_now(memory, **what).warnings == ()
    if by == "text":
        assert originals_of(memory)["big.txt"].endswith(b"\nthe end\n")
        assert WORD.encode() not in originals_of(memory)["big.txt"]
        forget_now(memory, text=WORD)
    memory.import_paths([str(source)])
    assert files_with(memory.layout.root, WORD) == []


def write_export(path, *texts):
    messages = [
        {"uuid": uuid(n), "sender": "human", "created_at": f"2026-12-16T10:00:0{n}Z", "text": text}
        for n, text in enumerate(texts, 1)
    ]
    path.write_text(json.dumps([{"uuid": uuid(90), "name": "Made up", "chat_messages": messages}]))


def write_gemini(path, *texts):
    messages = [
        {"id": uuid(n), "type": "user", "timestamp": f"2026-12-16T10:00:0{n}.000Z", "content": text}
        for n, text in enumerate(texts, 1)
    ]
    header = {"sessionId": uuid(90), "projectHash": "p", "startTime": "2026-12-16T10:00:00.000Z"}
    path.write_text(
        json.dumps(header | {"lastUpdated": "x" * len(texts), "messages": messages}, indent=2)
    )


def write_database(path, *texts):
    path.unlink(missing_ok=True)
    db = sqlite3.connect(path)
    db.executescript(
        "CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated);"
        "CREATE TABLE message (id, session_id, time_created, time_updated, data);"
        "CREATE TABLE part (id, message_id, session_id, time_created, time_updated, data);"
    )
    start = 1797415200000
    db.execute(
        "INSERT INTO session VALUES ('ses_1', NULL, '/srv/a', 'Made up', ?, ?)", (start, start)
    )
    for n, text in enumerate(texts, 1):
        at, name = start + n, f"msg_00000000{n}"
        info, part = {"role": "user", "time": {"created": at}}, {"type": "text", "text": text}
        db.execute(
            "INSERT INTO message VALUES (?, 'ses_1', ?, ?, ?)", (name, at, at, json.dumps(info))
        )
        db.execute(
            "INSERT INTO part VALUES (?, ?, 'ses_1', ?, ?, ?)",
            (f"prt_00000000{n}", name, at, at, json.dumps(part)),
        )
    db.commit()
    db.close()


@pytest.mark.parametrize("by", ["id", "text"])
@pytest.mark.parametrize("write", [write_export, write_gemini, write_database])
def test_sources_that_are_written_anew(tmp_path, write, by):
    path, memory = tmp_path / ("x.db" if write is write_database else "x.json"), IndexedArchive()
    write(path, "first", f'use "{WORD}" now')
    memory.import_paths([str(path)])
    target = next(r.id for r in shown(memory) if WORD in r.text)
    outcome = forget_now(memory, **{"ids": [target]} if by == "id" else {"text": WORD})
    assert (outcome.warnings, files_with(memory.layout.root, WORD)) == ((), [])
    write(path, "first", f'use "{WORD}" now', "a later one")
    memory.import_paths([str(path)])
    assert files_with(memory.layout.root, WORD) == []
    assert speech_texts(memory) == [
        "first",
        "" if by == "id" else 'use "[forgotten]" now',
        "a later one",
    ]
    assert any(b"a later one" in data for data in originals_of(memory).values())


@pytest.mark.parametrize("why", ["name", "damage", "structure", "twin"])
def test_an_original_that_cannot_be_proved_clean_is_dropped(home, tmp_path, why):
    memory, what = IndexedArchive(), {"text": WORD}
    source = write_transcript(home, WORD if why == "name" else "s1", line(1, f"use {WORD}"))
    if why == "twin":
        source.unlink()
        write_export(source := tmp_path / "x.json", "said twice over", "said twice over")
    memory.import_paths([str(source)])
    store = OriginalStore(memory.layout)
    (original,) = [o for o in store.all() if o.kind != "layout"]
    if why == "damage":
        stored = Path(store.location(original.name))
        stored.write_bytes(stored.read_bytes().replace(b"\xfd", b"\xfd!", 1))
    elif why == "structure":
        what = {"text": "content"}
    elif why == "twin":
        what = {"ids": [next(r.id for r in shown(memory) if r.typed)]}
    (warning,) = forget_now(memory, **what).warnings
    assert "was dropped" in warning
    assert store.get(original.name) is None
    assert WORD not in warning
    memory.import_paths([str(source)])
    if why == "damage":  # the source gives a whole copy, which can be cut
        assert files_with(memory.layout.root, WORD) == []
    else:
        assert [o for o in OriginalStore(memory.layout).all() if o.kind != "layout"] == []


@pytest.mark.parametrize("by", ["id", "text"])
def test_a_message_whose_id_is_a_hash_of_its_text_is_not_doubled(tmp_path, by):
    memory, said = IndexedArchive(), OK_LINE | {"text": f"use {WORD} now"}
    memory.import_paths([path := write_lines(tmp_path / "log.jsonl", OK_LINE, said)])
    forget_now(memory, **{"ids": [shown(memory)[1].id]} if by == "id" else {"text": WORD})
    memory.write(lambda writer: writer.reread_originals())
    memory.import_paths([path])
    assert speech_texts(memory) == ["ok", "" if by == "id" else "use [forgotten] now"]
    assert (files_with(memory.layout.root, WORD), len(originals_of(memory))) == ([], 1)


def test_a_folder_name_goes_from_metadata_and_journals(home, tmp_path):
    (folder := tmp_path / WORD).mkdir()
    write_transcript(home, "s1", line(1, "hello there", cwd=str(folder)))
    memory = IndexedArchive()
    memory.sync()
    assert forget_now(memory, text=WORD).warnings == ()
    assert (files_with(memory.layout.root, WORD), speech_texts(memory)) == ([], ["hello there"])


def test_a_short_message_goes_from_database_rows(tmp_path):
    write_database(tmp_path / "x.db", "first", "Zq7 pin")
    memory = IndexedArchive()
    memory.import_paths([str(tmp_path / "x.db")])
    assert forget_now(memory, ids=[r.id for r in shown(memory) if "Zq7" in r.text]).warnings == ()
    (rows,) = originals_of(memory).values()
    assert (b"first" in rows, b"Zq7" in rows) == (True, False)


def test_a_pin_is_not_cut_out_of_ids_and_times(home):
    write_transcript(home, "s1", line(1, "my pin is 8000"), other := line(2, "other"))
    memory = IndexedArchive()
    memory.sync()
    assert forget_now(memory, text="8000").warnings == ()
    cut = originals_of(memory)["s1.jsonl"].decode()
    assert cut == line(1, "my pin is [~~]") + other


def test_what_format_1_forgot_does_not_come_back_with_its_originals(home, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "archive", tmp_path / "data")
    shutil.copytree(FORMAT_1 / "transcripts", home / ".claude" / "projects" / "-srv-shop")
    lmem("--data-dir", folder, "sync")
    assert files_with(folder, "kumquat") == files_with(folder, "plumbago") == []
    memory = open_archive(folder)
    assert len(kept := originals_of(memory)) == 2
    assert any(b"with the word [forgotten]~~~ in it" in data for data in kept.values())
    assert any(text.endswith("with the word [forgotten] in it.") for text in speech_texts(memory))


def test_a_record_that_gains_fields_does_not_keep_the_text():
    plain = message(f"paste {WORD}{WORD} end, then more")
    memory = memory_with(plain)
    forget_now(memory, text=WORD * 2)
    richer = replace(
        plain,
        cwd=f"/srv/{WORD * 2}",
        machine=WORD * 2,
        input_shape={"key": WORD * 2},
        usage=TokenUsage(input=3, request=WORD * 2),
        pasted=((6, 30),),
    )
    cut = ForgetLog(memory.layout).apply(richer)
    assert WORD not in repr(cut)
    assert (cut.text[slice(*cut.pasted[0])], cut.usage.input) == ("[forgotten] end", 3)


def test_a_reader_that_splits_a_message_keeps_its_other_words(home):
    source = write_transcript(home, "s1", line(1, f"one {WORD} here|two {WORD} there"))
    memory = IndexedArchive()
    memory.sync()
    forget_now(memory, text=WORD)
    (whole,) = [
        e for e in read(str(source), format=None, zone=memory.settings.zone) if hasattr(e, "id")
    ]
    first, second = whole.text.split("|")
    pieces = [replace(whole, text=first), replace(whole, text=second, id=make_id("new"))]
    log = ForgetLog(memory.layout)
    texts = [log.apply(piece).text for piece in screen_source(log, pieces, str(source))]
    assert texts == ["one [forgotten] here", "two [forgotten] there"]


def test_secrets_finds_and_forgets_what_stands_only_in_an_original(home):
    key = "gh" + "p_" + "q7Rk2LmZ9xWv4TbN8cYd1HsF6gJp3KaE5uVo"
    write_transcript(home, "s1", result(1, "done", toolUseResult={"originalFile": f"a\n{key}\n"}))
    (found,) = json.loads(lmem("secrets", "--json").stdout)
    assert (found["kind"], found["only_in_originals"]) == ("GitHub token", True)
    done = lmem("forget", "--secrets-in", found["ids"][0][:8], "--yes")
    assert "1 original will change" in done.stdout
    assert files_with(IndexedArchive().layout.root, key[4:]) == []
    assert json.loads(lmem("secrets", "--json").stdout) == []


@pytest.mark.parametrize("by", ["id", "text"])
def test_a_forget_killed_at_any_step_is_finished_in_the_originals(home, tmp_path, by):
    hidden = result(2, "done", toolUseResult={"stdout": f"only here: {WORD}"})
    source = write_transcript(home, "s1", line(1, "stays"), hidden)
    with IndexedArchive() as memory:
        memory.sync()
        what = ("--id", shown(memory)[1].id) if by == "id" else ("--text", WORD)
    source.unlink()
    finished_later = 0
    for step in count(0, 3):
        folder = shutil.copytree(memory.layout.root, tmp_path / str(step))
        died = run_killed_at(step, "--data-dir", folder, "forget", *what, "--yes")
        if (folder / "journals" / "forgotten.jsonl").exists():
            with open_archive(folder) as copy:
                copy.catch_up()
                assert files_with(folder, WORD) == []
                assert b"stays" in originals_of(copy)["s1.jsonl"]
                assert doctor_problems(copy) == []
            finished_later += died
        if not died:
            break
    assert finished_later > 3


def test_forgetting_a_message_spares_those_that_say_the_same(home, monkeypatch):
    same = "The task list was updated; carry on with the next item on it."

    def said(n, session):
        return transcript_line(f"{n:032}", same, f"2026-12-16T10:0{n}:00.000Z", session=session)

    write_transcript(home, "s1", said(1, "s1"), said(2, "s1"))
    write_transcript(home, "s2", said(3, "s2"))
    lmem("sync")
    lmem("forget", "--yes", "--id", make_id("claude-code", f"{1:032}", 0))
    lmem("export", "--format", "original", "-o", home / "out")
    kept = {path.name: path.read_text().count(same) for path in (home / "out").rglob("*.jsonl")}
    assert kept == {"s1.jsonl": 1, "s2.jsonl": 1}


def test_a_cut_original_never_alters_a_kept_message(home, monkeypatch):
    same = "The task list was updated; carry on with the next item on it."
    write_transcript(home, "s1", transcript_line("1" * 32, same))
    lmem("sync")
    lmem("forget", "--yes", "--id", make_id("claude-code", "1" * 32, 0))
    later = transcript_line("2" * 32, same, "2026-12-17T10:00:00.000Z", session="s2")
    write_transcript(home, "s2", later)
    lmem("sync")
    shutil.rmtree(home / ".claude")
    with IndexedArchive() as archive:
        raise_version(monkeypatch, archive)
    lmem("export", "--format", "original", "-o", home / "out")
    lmem("import", home / "out")
    assert same in lmem("export", "session:s2").stdout
