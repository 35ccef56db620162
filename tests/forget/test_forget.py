"""After `forget`, no byte remains under the data folder, and nothing brings one back."""

import json
import shutil
from itertools import count
from pathlib import Path

import pytest
from msgspec.structs import replace

from indexing.archive.journal import Journal
from indexing.embeddings import vector_store
from indexing.errors import LmemError
from indexing.forget.plan import forget, plan_forget
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.message import RECALLED, TITLE
from indexing.sources.events import Blob
from tests.archive.histories import (
    OK_LINE,
    append,
    day_file,
    doctor_problems,
    files_holding,
    open_archive,
    run_killed_at,
    shown,
    speech_texts,
    stored,
    three_sources,
    write_lines,
)
from tests.support import lmem, memory_with, message, transcript_line, write_transcript

SECRET = "Zq7hunterX9k"


def forget_now(memory, **what):
    return forget(memory, plan_forget(memory, **what))


def archive_with_secret(home, secret=SECRET):
    """Return an archive with the secret in every place that can hold it."""
    source = write_transcript(
        home,
        "s1",
        transcript_line("u1", f"the key is {secret}, twice: {secret}"),
        transcript_line("u2", "harmless", "2026-12-17T10:00:00.000Z"),
    )
    memory = IndexedArchive()
    memory.sync()
    blob = Blob(f"KEY={secret}\n".encode(), ".txt")
    revised = message(f"draft {secret}", "2026-12-15T10:00:00Z")
    events = [
        blob,
        message("see the file", blobs=(blob.name,)),
        message(f"About {secret}", type="meta", kind=TITLE),
        message(json.dumps({"command": f"login {secret}"}), type="action", tool=secret),
        message("fields", project=f"/srv/{secret}", extra={secret: [{"a": secret}], "n": 1}),
        revised,
        replace(revised, text="final"),
    ]
    memory.write(lambda writer: writer.take("test", events))
    fact = {"op": "add", "fact": "f", "text": f"Key: {secret}", "message_id": revised.id}
    Journal(memory.layout, "facts").add(memory.settings.now(), fact)
    layout, escaped = memory.layout, json.dumps(secret)
    append(Path(layout.torn, "2026-12-16.jsonl"), f'{{"text":{escaped[:-3]}\n')
    append(Path(layout.index, "facts.snapshot"), secret)
    append(layout.query_history, escaped.lower() + "\n")
    append(layout.hook_log, escaped + "\n")
    append(Path(layout.state, "piped.tmp"), secret)
    return memory, source


@pytest.mark.parametrize("secret", [SECRET, 'Zq7hunter"é\\/X\n9k', "Zq7hunter合言葉"])
def test_a_text_is_removed_everywhere_and_stays_gone(home, tmp_path, secret):
    memory, source = archive_with_secret(home, secret)
    append(day_file(memory, "2026-12-17"), f"bad line {json.dumps(secret)}\n")
    append(Path(memory.layout.journals, "marks.jsonl"), f'{{"text": {json.dumps(secret)}')
    append(f"{day_file(memory)}.9.tmp", secret)
    ids = [record.id for record in shown(memory)]
    lmem("--no-sync", "backup", tmp_path / "old.tar.gz")
    shutil.copytree(memory.layout.days, tmp_path / "days", ignore=shutil.ignore_patterns("*-17.*"))
    browser = IndexedArchive()
    held = browser.catalog.db.execute("SELECT * FROM messages")  # in the middle of a read
    next(held)

    plan = plan_forget(memory, text=secret)
    assert (len(plan.messages), len(plan.facts), plan.sources) == (6, 1, (str(source),))
    assert forget(memory, plan).messages == 6
    assert files_holding(memory, "Zq7hunter") == []
    after = shown(browser)
    assert [record.id for record in after] == ids
    assert speech_texts(memory)[:2] == ["final", "the key is [forgotten], twice: [forgotten]"]
    assert [record.text for record in after if not record.forgotten] == ["harmless"]
    (attached,) = [name for record in after for name in record.blobs]
    assert Path(memory.layout.blobs, attached).read_text() == "KEY=[forgotten]\n"

    for bring_back in (
        lambda: memory.reindex(rebuild=True),
        lambda: memory.import_paths([str(source), str(tmp_path / "old.tar.gz")]),
        lambda: shutil.copytree(tmp_path / "days", memory.layout.days, dirs_exist_ok=True),
        lambda: (day_file(memory).unlink(), memory.import_paths([str(tmp_path / "old.tar.gz")])),
    ):
        bring_back()
        memory.sync()
        assert files_holding(memory, "Zq7hunter") == []
        assert shown(memory) == after


def test_a_forget_killed_at_any_step_is_finished_by_the_next_run(home, tmp_path):
    memory, _ = archive_with_secret(home)
    memory.close()
    outcomes = []
    for step in count(0, 2):
        folder = shutil.copytree(memory.layout.root, tmp_path / str(step))
        died = run_killed_at(step, "--data-dir", folder, "forget", "--text", SECRET, "--yes")
        with open_archive(folder) as copy:
            copy.catch_up()
            outcomes.append(Path(copy.layout.journals, "forgotten.jsonl").exists())
            if not outcomes[-1]:
                forget_now(copy, text=SECRET)
            assert files_holding(copy, "Zq7hunter") == []
            assert (len(stored(copy)), doctor_problems(copy)) == (8, [])
        if not died:
            break
    assert outcomes.count(True) > 5


def test_a_message_is_removed_with_its_versions_attachments_facts_and_repeats(home):
    own, common = Blob(b"Zq7 only here", ".txt"), Blob(b"in two messages", ".txt")
    draft = message("Zq7 draft", blobs=(own.name, common.name), extra={"raw": "Zq7"})
    final = replace(draft, text='the "Zq7" final words')
    others = [
        message("other", blobs=(common.name,)),
        message(json.dumps({"queued": final.text}), type="meta"),
        message(f"Earlier: {final.text}.", type="meta", kind=RECALLED, session="s2"),
    ]
    memory = IndexedArchive()
    events = [own, common, draft, final, *others]
    memory.write(lambda writer: writer.take("test", events))
    facts = Journal(memory.layout, "facts")
    facts.add(memory.settings.now(), {"text": "Uses Zq7", "message_id": draft.id}, {"text": "kept"})
    append(Path(memory.layout.torn, "2026-12-16.jsonl"), f'{{"ts":"{draft.ts}","text":"Zq7 dr\n')
    forget_now(memory, ids=[draft.id])
    assert memory.write(lambda writer: writer.take("again", events)).added == 0
    assert files_holding(memory, "Zq7") == []
    assert [r.text for r in shown(memory)] == [
        "",
        "other",
        '{"queued": "[forgotten]"}',
        "Earlier: [forgotten].",
    ]
    assert [event["text"] for event in facts.read()] == ["", "kept"]
    assert doctor_problems(memory) == []
    # The same file in a new message is stored again.
    memory.write(lambda writer: writer.take("new", [own, message("again", blobs=(own.name,))]))
    assert files_holding(memory, "Zq7") == [str(Path("blobs", own.name))]


@pytest.mark.parametrize("by", ["id", "text"])
@pytest.mark.parametrize("first", ["transcript", "lossless", "history", "history+transcript"])
def test_no_duplicate_brings_it_back_and_no_neighbour_is_lost(tmp_path, first, by):
    talk = [("10:00:00", "before"), ("10:00:30", f"use {SECRET} now"), ("10:01:00", "afterwards")]
    sources, memory = three_sources(tmp_path, talk), IndexedArchive()
    memory.import_paths([sources[name] for name in first.split("+")])
    plan = plan_forget(memory, **{"ids": [shown(memory)[1].id]} if by == "id" else {"text": SECRET})
    assert len(plan.messages) == 1
    assert set(plan.sources) == {sources[name] for name in first.split("+")}
    forget(memory, plan)
    for path in [*sources.values()] * 2:
        memory.import_paths([path])
        assert speech_texts(memory) == [
            "before",
            "" if by == "id" else "use [forgotten] now",
            "afterwards",
        ]
        assert files_holding(memory, SECRET) == []


def test_the_vectors_of_a_forgotten_message_are_purged():
    memory = memory_with(message(f"use {SECRET}"), message("other"))
    keys = [entry.key for entry in memory.catalog.entries(ArchiveScope())]
    db = vector_store.start_over(memory.layout, "any model")
    for key, vector in zip(keys, (b"Zq7 vector", b"kept vector"), strict=True):
        db.execute(
            "INSERT INTO chunks VALUES (?, 0, 1, ?)", (key << vector_store.CHUNK_BITS, vector)
        )
    forget_now(memory, text=SECRET)
    assert files_holding(memory, "Zq7") == []
    assert db.execute("SELECT vector FROM chunks").fetchall() == [(b"kept vector",)]


def test_one_of_several_identical_lines():
    memory = IndexedArchive()
    write_lines(day_file(memory), OK_LINE, OK_LINE, OK_LINE)
    memory.sync()
    ids = [record.id for record in shown(memory)]
    forget_now(memory, ids=ids[:1])
    assert [(r.id, r.text) for r in shown(memory)] == list(zip(ids, ["", "ok", "ok"], strict=True))


def test_one_text_after_another():
    original = message("first Zq7short, then Zq7-the-longer.")
    memory = memory_with(original)
    forget_now(memory, text="Zq7short")
    forget_now(memory, text="Zq7-the-longer")
    day_file(memory).unlink()
    memory.add([original])
    assert speech_texts(memory) == ["first [forgotten], then [forgotten]."]
    memory.add([replace(original, text="a version never seen, with Zq7short")])
    assert speech_texts(memory) == ["first [forgotten], then [forgotten]."]
    assert files_holding(memory, "Zq7") == []


@pytest.mark.parametrize(
    "what", [{}, {"text": " "}, {"text": "forgot"}, {"ids": ["nope"]}, {"text": "x" * 200_000}]
)
def test_refusals(what):
    with pytest.raises(LmemError):
        plan_forget(memory_with(message("one")), **what)


def test_the_commands_show_ask_and_never_print_the_secret(home):
    key = "gh" + "p_" + "q7Rk2LmZ9xWv4TbN8cYd1HsF6gJp3KaE5uVo"
    lines = transcript_line("u1", f"use {key}"), transcript_line("u2", f"again {key} and {SECRET}")
    source = write_transcript(home, "s1", *lines)
    listed = lmem("secrets", "--json").stdout
    (found,) = json.loads(listed)
    assert (found["kind"], found["masked"], len(found["ids"])) == ("GitHub token", "ghp_****Vo", 2)
    refused = lmem("forget", "--secrets-in", found["ids"][0], stdin="n\n", code=1)
    assert "2 messages will change" in refused.stdout
    assert files_holding(IndexedArchive(), key)
    done = lmem("forget", stdin=f"{key}\ny\n")
    assert str(source) in done.stdout
    assert key not in listed + refused.stdout + done.stdout + done.stderr
    assert files_holding(IndexedArchive(), key[4:]) == []
    assert "Forgot 2 messages" in lmem("forget", "--id", *found["ids"], "--yes").stdout
    assert files_holding(IndexedArchive(), SECRET) == []
    lmem("forget", "--id", "a", "--text", "b", code=2)
