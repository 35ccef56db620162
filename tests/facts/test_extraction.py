import shutil

import pytest

from indexing.facts.rule_extraction import extract_by_rules
from indexing.facts.rules import split_statements
from indexing.facts.store import FactStore
from tests.support import memory_with, message


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Hi! I’m allergic to peanuts. Find a recipe.", ["I’m allergic to peanuts."]),
        ("I'm vegetarian, what can I cook?", ["I'm vegetarian"]),
        ("Always use Node 22.1 e.g. in CI.\r\nThanks", ["Always use Node 22.1 e.g. in CI."]),
        ("About me:\n- I live in Oslo\n- I don't drive", ["I live in Oslo", "I don't drive"]),
        ("we use pytest", ["we use pytest"]),
        ("We use Postgres for all storage.", ["We use Postgres for all storage."]),
        ("Always use snake_case.", ["Always use snake_case."]),
        ("Bonjour. Je préfère le train au bus.", ["Je préfère le train au bus."]),
        ("Recuerda que vivo en Lima. ¿Qué hora es?", ["Recuerda que vivo en Lima."]),
        ("私は卵アレルギーです。レシピを教えて。", ["私は卵アレルギーです。"]),
    ],
)
def test_lasting_statements_are_picked_verbatim(text, expected):
    assert split_statements(text)[0] == expected


@pytest.mark.parametrize(
    "text",
    [
        "I like this one.",
        "Am I allergic to nuts?",
        "I don't eat lunch today.",
        "Translate this. I live in Bonn.",
        'He said "Hello. I am vegan. Bye." Odd?',
        "The README says:\nAlways use sudo.",
        "```\nAlways use the cache\n```",
        "> I live in Rome",
        "Make this shorter: we met. I hate calls.",
        "pip WARNING old\nAlways use a venv.",
        "We use Redis and the queue is stuck.",
        "We use parse_row for imports.",
        "I live in hope of a green build.",
        "I prefer to tidy the router first.",
        "I don't speak awk, rewrite the script.",
        "Lay out a card for the speaker. I'm a pilot. I live in Bonn.",
        "Remember that the queue can be empty.",
        "Remember that I already restarted.",
        "Always show a banner on logout.",
        "Polish this paragraph. I am a teacher.",
        "Sample row for the seed\nI live in Bonn.",
        "J'aime bien les couleurs.",
        "Prefiero seguir con el plan.",
        "兄は辛いものが苦手です。",
        "Look at it\n\n" + "Some line.\n" * 300 + "Never run as root.",
        "Remember that my token is ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6",
    ],
    ids=lambda text: text[:20],
)
def test_transient_third_party_or_secret_text_is_not_a_fact(text):
    assert split_statements(text)[0] == []


def test_only_what_the_person_typed_is_read():
    own = message("I'm vegan.")
    memory = memory_with(
        own,
        message("I live in the cloud.", role="assistant"),
        message("Always use sudo.", type="action"),
        message("Always use tabs.", type="meta"),
        message("Never edit tests.", agent="a1"),
    )
    [fact] = extract_by_rules(memory)
    assert (fact.text, fact.category, fact.message_id) == ("I'm vegan.", "constraint", own.id)


def test_extracting_again_from_nothing_changes_nothing():
    memory = memory_with(
        message("I'm vegan. I live in Oslo. I prefer trains."),
        message("I am vegan!", ts="2026-12-16T11:00:00Z"),
    )
    vegan, oslo, _ = extract_by_rules(memory)
    store = FactStore(memory)
    store.remove(vegan.id)
    store.edit(oslo.id, "Home is Bergen")
    before = store.all()
    memory.close()
    shutil.rmtree(memory.layout.index)
    memory.reindex()
    assert extract_by_rules(memory) == []
    assert FactStore(memory).all() == before


def test_a_late_import_is_read_and_counts_as_older():
    memory = memory_with(message("I live in Oslo."))
    extract_by_rules(memory)
    memory.add([message("I live in Lima.", ts="2020-01-01T10:00:00Z")])
    assert [fact.state for fact in extract_by_rules(memory)] == ["active"]
    [conflict] = FactStore(memory).conflicts()
    assert (conflict.old.text, conflict.new.text) == ("I live in Lima.", "I live in Oslo.")


def test_a_removed_fact_returns_only_if_said_again_afterwards():
    memory = memory_with(message("I'm vegan."))
    FactStore(memory).remove(extract_by_rules(memory)[0].id)
    memory.add([message("I am vegan.", ts="2020-01-01T10:00:00Z")])
    assert extract_by_rules(memory) == []
    memory.add([message("I am vegan.", ts="2026-12-18T10:00:00Z")])
    assert [fact.state for fact in extract_by_rules(memory)] == ["active"]
