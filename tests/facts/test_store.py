import random
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from indexing.archive.journal import JOURNAL_LOCK, Journal
from indexing.archive.lock import locked
from indexing.config import Config
from indexing.embeddings.model import ModelUnavailableError, load_embedder
from indexing.errors import LmemError
from indexing.indexed_archive import IndexedArchive
from indexing.records import dumps
from indexing.settings import load_settings


def states(store):
    return {fact.text: fact.state for fact in store.all()}


def journal(data_dir=None):
    return Journal(IndexedArchive(load_settings(data_dir)).layout, "facts")


def fill(store, count=30):
    for number in range(count):
        store.add(f"topic{number} thing{number}")


@pytest.mark.parametrize(
    "first, again",
    [
        ("I'm vegetarian.", "Remember that I am vegetarian"),
        ("I'm allergic to peanuts", "I have a peanut allergy"),
        ("Je suis végétarien", "je suis vegetarien !"),
        ("私は猫が好きです。", "猫が好き"),
    ],
)
def test_a_near_duplicate_reinforces_the_old_fact(open_store, first, again):
    old = open_store().add(first)
    same = open_store(100).add(again)
    assert (same.id, same.text, same.strength) == (old.id, first, 1)
    assert same.importance > old.importance
    assert len(open_store(100).all()) == 1


@pytest.mark.parametrize(
    "first, second",
    [
        ("I like tea", "I don't like tea"),
        ("I prefer tabs over spaces", "I prefer spaces over tabs"),
        ("The staging port is 8080", "The staging port is 8081"),
        ("I live in Paris", "I moved to Berlin"),
        ("I write C++ at work", "I write C# at work"),
        ("Je mange du porc", "Je ne mange pas de porc"),
        ("猫が好きです", "猫が好きではありません"),
    ],
)
def test_a_change_is_a_conflict_that_waits_for_the_user(open_store, first, second):
    store = open_store()
    old, new = store.add(first), store.add(second)
    assert [(c.old.id, c.new.id) for c in store.conflicts()] == [(old.id, new.id)]
    assert set(states(store).values()) == {"active"}


def test_unrelated_likes_do_not_conflict(open_store):
    store = open_store()
    store.add("I like tea")
    store.add("I like Rust")
    assert store.conflicts() == []


@pytest.mark.parametrize(
    "keep, expected",
    [("new", ["replaced", "active"]), ("old", ["active", "replaced"]), ("both", ["active"] * 2)],
)
def test_settling(open_store, keep, expected):
    store = open_store()
    store.add("I live in Paris")
    store.add("I live in Berlin")
    store.settle(store.conflicts()[0], keep)
    assert [fact.state for fact in store.all()] == expected
    assert store.conflicts() == []
    active = {fact.id for fact in store.top("where do I live")}
    assert active == {fact.id for fact in store.all() if fact.state == "active"}
    assert all(fact.replaced_by in active for fact in store.all() if fact.state == "replaced")


def test_an_edit_ends_the_conflict_that_it_removes(open_store):
    store = open_store()
    store.add("I live in Paris")
    store.edit(store.add("I live in Berlin").id, "My sister teaches piano")
    assert store.conflicts() == []


def test_decay_use_pin_and_restore(open_store):
    store = open_store()
    unused, _, pinned = (
        store.add(text) for text in ("Owns a canoe", "Flies aisle", "Speaks Dutch")
    )
    store.pin(pinned.id, True)
    assert open_store(60).get(unused.id).strength == pytest.approx(0.5)
    open_store(150).use(open_store(150).top("aisle or window?"))
    later = open_store(300)
    assert list(states(later).values()).count("archived") == 1
    assert later.get(unused.id).state == "archived"
    assert unused.id not in [fact.id for fact in later.top("canoe")]
    assert later.restore(unused.id).strength == 1
    assert later.pin(pinned.id, False).state == "active"


def test_a_preview_changes_nothing(open_store):
    store = open_store()
    store.add("Owns a canoe")
    before = journal().read()
    assert store.all(load_settings().now() + timedelta(days=400))[0].state == "archived"
    assert store.all()[0].state == "active"
    assert journal().read() == before


def test_use_is_recorded_once_a_day_and_never_waits(open_store):
    fact = open_store().add("Owns a canoe")
    for day in (1, 1.1, 1.2):
        open_store(day).use([fact])
    with locked(IndexedArchive().layout, JOURNAL_LOCK):
        open_store(2).use([fact])
    assert [event["op"] for event in journal().read()] == ["add", "use"]


def test_top_puts_relevance_before_importance(open_store):
    store = open_store()
    fill(store, 8)
    allergy = store.add("I'm allergic to peanuts")
    deploy = store.add("We deploy with Fly", importance=0.1)
    best = store.top("x " * 5000 + "how is deploying done?")
    assert [fact.id for fact in best[:2]] == [deploy.id, allergy.id]
    assert [fact.filler for fact in best] == [False, True, True, True, True]


def test_top_by_words_loads_no_heavy_library(open_store):
    open_store().add("We deploy with Fly")
    script = (
        "import sys; from indexing.indexed_archive import IndexedArchive;"
        "from indexing.facts.store import FactStore;"
        "assert FactStore(IndexedArchive()).top('deploy');"
        "assert not {'numpy', 'httpx', 'asyncio'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_by_meaning(open_store, monkeypatch):
    try:
        load_embedder(Config(), download=False)
    except ModelUnavailableError:
        pytest.skip("the embedding model is not downloaded")
    monkeypatch.delenv("LMEM_CONFIG")
    store = open_store()
    store.add("We deploy with Fly", importance=1)
    diet = store.add("I'm vegetarian")
    for _ in range(2):  # embedding, then from the file
        best = open_store().top("what should I cook for dinner?", by_meaning=True)
        assert (best[0].id, best[0].filler, best[1].filler) == (diet.id, False, True)
    store.add("I eat meat now")
    assert [conflict.old.id for conflict in store.conflicts()] == [diet.id]


def test_two_machines_converge_in_any_order(open_store, tmp_path):
    here, there = open_store(), open_store(-3, str(tmp_path / "there"))
    canoe = here.add("Owns a canoe")
    here.add("I live in Paris")
    here.add("I live in Berlin")
    journal(str(tmp_path / "there")).extend(journal().read())
    here.settle(here.conflicts()[0], "new")
    there.settle(there.conflicts()[0], "old")
    for store, text in ((here, "Owns a red canoe"), (there, "Owns a blue canoe")):
        store.edit(canoe.id, text)
        store.remove(canoe.id)
        store.pin(canoe.id, store is here)
    there.restore(canoe.id)
    events = journal().read() + journal(str(tmp_path / "there")).read()
    results = []
    for seed in range(20):
        random.Random(seed).shuffle(events)
        journal(str(tmp_path / str(seed))).extend(events)
        results.append(open_store(5, str(tmp_path / str(seed))).all())
    assert all(result == results[0] for result in results)
    assert results[0][0].state == "active"
    assert sorted(fact.state for fact in results[0][1:]) == ["active", "replaced"]


def test_a_blanked_fact_vanishes_despite_the_snapshot(open_store):
    store = open_store()
    store.edit(store.add("My locker is by the pool", message_id="m1").id, "My locker is upstairs")
    fill(store)
    assert len(open_store().all()) == 31
    snapshot = Path(IndexedArchive().layout.index, "facts.snapshot")
    assert b"locker" in snapshot.read_bytes()
    events = [e | {"text": ""} if e.get("message_id") == "m1" else e for e in journal().read()]
    Path(journal().path).write_bytes(b"".join(dumps(event) + b"\n" for event in events))
    assert len(open_store().all()) == len(store.all()) == 30
    assert b"locker" not in snapshot.read_bytes() + Path(journal().path).read_bytes()


def test_only_a_corrupt_line_is_skipped(open_store):
    fill(open_store())
    whole = open_store().all()
    snapshot = Path(IndexedArchive().layout.index, "facts.snapshot")
    snapshot.write_bytes(snapshot.read_bytes().replace(b"topic1", b"tropic"))
    with open(journal().path, "ab") as file:
        file.write(b'[1]\n{"event": "e", "op": "add", "order": "x"}\n{"event": "torn')
    store = open_store()
    assert store.all() == whole
    store.add("Odd \ud83d text \x00")
    assert len(open_store().all()) == 31


@pytest.mark.parametrize(
    "text, options, problem",
    [
        (" \n", {}, "needs some text"),
        ("x" * 1001, {}, "at most 1,000"),
        ("Fine", {"importance": float("nan")}, "between 0 and 1"),
        ("Fine", {"category": "mood"}, "unknown category"),
    ],
)
def test_bad_facts_are_refused(open_store, text, options, problem):
    with pytest.raises(LmemError, match=problem):
        open_store().add(text, **options)
    assert open_store().all() == []
