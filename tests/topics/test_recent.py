import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexing.clock import stamp
from indexing.projects import ProjectMap
from indexing.topics import segmentation
from indexing.topics.clauses import flagged_sentences, headline
from indexing.topics.recent import recent_topics
from tests.support import lmem, memory_with, message

NOW = datetime(2026, 12, 17, 15, tzinfo=UTC)


@pytest.fixture(autouse=True)
def clock(home, monkeypatch):
    monkeypatch.setenv("LMEM_NOW", stamp(NOW))


def said(minutes_ago, text, role="user", **fields):
    return message(text, stamp(NOW - timedelta(minutes=minutes_ago)), role, **fields)


def headlines(memory, **options):
    return [topic.headline for topic in recent_topics(memory, **options).topics]


def test_splits_at_pauses_and_changes_of_subject_but_not_at_follow_ups():
    memory = memory_with(
        said(300, "The checkout page rounds invoice totals wrongly"),
        said(299, "The totals use floats; decimals would be exact.", "assistant"),
        said(298, "Switch the floats to decimals everywhere"),
        said(297, "yes please"),
        said(296, "And also rename the helper module afterwards"),
        said(290, "Which trains run from Lyon to Turin on Sundays?"),
        said(288, "By the way, book the trains hotel"),
        said(100, "Book the hotel near the station"),
    )
    assert headlines(memory) == [
        "The checkout page rounds invoice totals wrongly",
        "Which trains run from Lyon to Turin on Sundays?",
        "book the trains hotel",
        "Book the hotel near the station",
    ]


def test_tool_activity_prevents_a_pause_but_meta_messages_do_not():
    memory = memory_with(
        said(200, "Migrate the orders table"),
        said(150, "migration output", "system", type="action"),
        said(149, "Migrate the orders index"),
        said(11, "injected context", "system", type="meta"),
        said(10, "Migrate the orders view"),
    )
    assert headlines(memory) == ["Migrate the orders table", "Migrate the orders view"]


def test_greetings_commands_and_subagents_are_not_headlines():
    memory = memory_with(
        said(60, "/clear", kind="command"),
        said(59, "Good morning!"),
        said(58, "!git status --short --branch", kind="command"),
        said(57, "```\nTraceback most recent call\n```\nOk, the nightly export crashes."),
        said(56, "Survey the billing folder thoroughly", agent="a1"),
        said(5, "/exit", kind="command"),
    )
    now = recent_topics(memory)
    assert [topic.headline for topic in now.topics] == ["the nightly export crashes."]
    assert now.left_out == 0


def test_the_window_is_48_hours_up_to_now():
    memory = memory_with(
        said(49 * 60, "Too old a subject"),
        said(47 * 60, "Garden fence paint"),
        said(-60, "Future subject entirely"),
    )
    assert headlines(memory) == ["Garden fence paint"]


@pytest.mark.parametrize(
    ("minutes", "wording"),
    [
        (5, ""),
        (45, "resuming after 45 minutes"),
        (540, "resuming after 9 hours"),
        (10 * 1440, "resuming after 10 days"),
    ],
)
def test_resuming(minutes, wording):
    assert recent_topics(memory_with(said(minutes, "Garden fence paint"))).resuming == wording


def test_the_prompt_being_asked_neither_ends_the_pause_nor_is_a_topic():
    memory = memory_with(said(540, "Garden fence paint"), said(0, "Where were we?"))
    now = recent_topics(memory, session="s1", prompt="Where were we?")
    assert (len(now.topics), now.resuming) == (1, "resuming after 9 hours")


def test_recent_topics_stay_and_older_ones_thin_out():
    memory = memory_with(*(said(40 * n, f"Subject number {n}") for n in range(60)))
    now = recent_topics(memory, limit=12)
    numbers = [int(topic.headline.split()[-1]) for topic in now.topics]
    assert numbers[-8:] == [7, 6, 5, 4, 3, 2, 1, 0]
    assert numbers == sorted(numbers, reverse=True)
    assert numbers[0] > 30
    assert (len(numbers), now.left_out) == (12, 48)
    assert len(headlines(memory, limit=0)) == 60


def test_the_current_session_is_not_crowded_out():
    busy = [said(n, f"Other work {n}", session=f"other{n}") for n in range(40)]
    memory = memory_with(said(900, "Garden fence paint"), *busy)
    assert "Garden fence paint" in headlines(memory, session="s1", limit=6)


def test_a_heavy_two_days_reads_a_bounded_number_of_messages(monkeypatch):
    flood = [said(n / 10, f"Tune the parser, step {n}") for n in range(2000)]
    memory = memory_with(said(2000, "Garden fence paint"), *flood)
    read, original = [], memory.catalog.read
    monkeypatch.setattr(memory.catalog, "read", lambda e: read.extend(e) or original(e))
    assert headlines(memory) == ["Garden fence paint", "Tune the parser, step 1999"]
    assert len(read) < 2 * segmentation.READ_TURNS


def test_messages_that_share_one_time_keep_their_order():
    memory = memory_with(
        said(9, "Send the supplier invoice"),
        said(9, "We decided to send the invoice on Friday.", "assistant"),
        said(9, "Thanks"),
    )
    assert [line.kind for line in recent_topics(memory).topics[0].flagged] == ["decision"]


def test_only_the_person_makes_promises():
    memory = memory_with(
        said(9, "Repair the invoice export. We'll need headers. I'll deploy it on Friday."),
        said(8, "I'll modify the exporter to write headers.", "assistant"),
    )
    flagged = recent_topics(memory).topics[0].flagged
    assert [(line.kind, line.text) for line in flagged] == [
        ("promise", "I'll deploy it on Friday.")
    ]


def test_pasted_text_is_not_flagged():
    letter = "Translate this:\n\nWe decided on Oracle. I will send the contract on Monday."
    assert recent_topics(memory_with(said(9, letter))).topics[0].flagged == ()


def test_each_topic_says_how_it_ended():
    memory = memory_with(
        said(99, "Repair the invoice export"),
        said(98, "Excellent!\n\n## Summary\nThe export writes headers again.", "assistant"),
        said(97, "thanks"),
        said(97, "Any time.", "assistant"),
        said(9, "Paint the garden fence"),
        said(8, "Mixing the paint.", "assistant"),
        said(7, "mix", "assistant", type="action"),
    )
    endings = [(t.ending.label, t.ending.text) for t in recent_topics(memory).topics]
    assert endings == [
        ("ended", "The export writes headers again."),
        ("stopped at", "Mixing the paint."),
    ]
    assert "13:22 ended: The export writes headers again." in lmem("now").stdout


def test_narration_between_tool_calls_is_not_flagged_as_a_promise():
    memory = memory_with(
        said(9, "Repair the invoice export"),
        said(8, "I'll read the exporter first.", "assistant"),
        said(7, "Read exporter.py", "assistant", type="action"),
        said(6, "Repaired.", "assistant"),
    )
    assert recent_topics(memory).topics[0].flagged == ()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("We decided on Postgres.", "decision"),
        ("Let’s go with the blue logo", "decision"),
        ("I'll send the contract on Monday.", "promise"),
        ("Actually, the budget is 4,000.", "correction"),
        ("On a décidé de garder SQLite.", "decision"),
        ("Je m'en occupe demain.", "promise"),
        ("Je me suis trompée de date.", "correction"),
        ("Nos quedamos con el plan anual.", "decision"),
        ("Te prometo el informe el lunes.", "promise"),
        ("Me equivoqué: son 40 euros.", "correction"),
        ("予算は50万円に決めました。", "decision"),
        ("明日までに送ります。", "promise"),
        ("すみません、火曜ではなく水曜です。", "correction"),
        ("Have we decided on Postgres?", None),
        ("We haven't decided on a database.", None),
        ("The cache actually works.", None),
        ("Let me know and I'll rewrite the parser.", None),
        ("```\n# we decided to inline this\n```", None),
        ("予算はまだ決めていない。", None),
    ],
)
def test_flags(text, kind):
    assert list(flagged_sentences(text)) == ([(kind, text)] if kind else [])


@given(
    st.text()
    | st.lists(st.sampled_from(["ok, ", "we decided ", "x" * 70, ". ", "\n", "予算"])).map("".join)
)
def test_headlines_and_flags_are_verbatim(text):
    assert headline(text)[0] in text
    assert len(headline(text)[0]) <= 100
    assert all(sentence in text for _, sentence in flagged_sentences(text))


def test_a_project_is_its_folder_or_its_repository(home):
    (home / ".git").mkdir()
    (home / "shop" / ".git").mkdir(parents=True)
    same_as = ProjectMap(memory_with().layout).same_as
    belongs = same_as(str(home / "shop" / "api"))
    assert belongs(str(home / "shop"))
    assert belongs(str(home / "shop" / "web"))
    assert not belongs(str(home / "shop2"))
    assert not belongs(None)
    assert not same_as(str(home))(str(home / "shop"))


def test_the_command():
    assert "No topics" in lmem("now").stdout
    line = said(540, "We decided on [bold]Postgres\x1b[2J for orders", project="/srv/shop")
    memory_with(line, said(600, "Garden fence paint", session="s2", project="/srv/garden"))
    shown = lmem("now").stdout
    assert "It is Thu 17 Dec 2026 15:00, resuming after 9 hours." in shown
    assert "06:00 decision" in shown
    assert "\x1b" not in shown
    now = json.loads(lmem("now", "--json", "--limit", "1").stdout)
    assert (now["left_out"], now["resuming_after_seconds"]) == (1, 9 * 3600)
    [topic] = now["topics"]
    assert (topic["id"], topic["ts"], topic["headline"]) == (line.id, line.ts, line.text)
    assert topic["flagged"][0]["ts"] == line.ts
