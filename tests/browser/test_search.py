import pytest

from lmem_tui.browser.controllers.live_search import LISTED_HITS
from tests.browser.driver import browsing, three_days
from tests.support import memory_with, message


async def test_it_says_how_it_read_the_query_and_lists_hits_in_order():
    async with browsing(three_days()) as app:
        await app.search("last Tuesday evening, the budget")
        shown = app.text()
        assert "Tue 15 Dec 18:00-24:00 · budget · 2 exact" in shown
        assert shown.index("what is the budget") < shown.index("the budget is 2,400")
        assert "shipped" not in shown


async def test_letters_type_in_the_bar_and_enter_opens_a_hit_with_a_way_back():
    async with browsing(three_days()) as app:
        await app.press("/", *"zebrafish", "enter")
        await app.until(lambda: app.browser.search.state and app.browser.navigator.in_timeline)
        assert app.cursor() == "hosting,142 zebrafish" and "2,400" in app.text()
        await app.press("ctrl+o")
        assert not app.browser.navigator.in_timeline and "2,400" not in app.text()
        await app.press("escape")
        assert app.cursor() == "shipped within budget"


async def test_the_sidebar_counts_hits_and_n_goes_through_all_of_them():
    count = LISTED_HITS + 10
    messages = [
        message(f"kiwi {n}", f"2026-12-{10 + n % 2}T10:{n // 2:02}:00Z") for n in range(count)
    ]
    async with browsing([*messages, message("plum", "2026-12-11T11:00:00Z")]) as app:
        await app.search("kiwi")
        assert app.text().count(f" {count // 2} ") >= 2
        await app.press("tab")
        seen = set()
        for _ in range(count):
            app.browser.search.step_hit(forward=True)
            seen.add(app.cursor())
        assert seen == {m.text for m in messages}
        before = app.cursor()
        await app.press("n", "N")
        assert app.cursor() == before


async def test_a_hit_deep_in_a_huge_message_is_shown_and_opened_at_its_place():
    text = "filler words here\n" * 30_000 + "the needle lies here\n" + "more filler\n" * 5000
    async with browsing([message(text, type="action", role="system")]) as app:
        await app.search("needle")
        assert "the needle lies here" in app.text()
        await app.press("enter")
        await app.until(lambda: app.browser.navigator.in_timeline)
        assert "the needle lies here" in app.text()


async def test_a_time_alone_shows_that_part_of_the_timeline():
    async with browsing(three_days()) as app:
        await app.search("yesterday")
        assert app.cursor() == "what is the budget"
        assert "▸ $ cat costs.csv" in app.text() and "ship it" not in app.text()


async def test_one_key_turns_a_date_back_into_words():
    async with browsing(
        [*three_days(), message("Yesterday is a song", "2026-12-01T10:00:00Z")]
    ) as app:
        await app.search("yesterday")
        await app.press("ctrl+t")
        await app.until("Yesterday is a song")
        assert "yesterday · 1 exact" in app.text()


async def test_queries_are_remembered_between_runs():
    async with browsing(three_days()) as app:
        await app.search("beans")
        await app.press("enter")
    async with browsing([]) as app:
        await app.press("/", "up")
        await app.until("beans · 1 exact")


async def test_results_take_in_new_messages():
    async with browsing(three_days(), query="quince") as app:
        await app.until("Nothing found.")
        memory_with(message("quince jam"))
        await app.until("quince jam")


async def test_n_reaches_every_hit_of_a_corrected_spelling():
    count = LISTED_HITS + 10
    messages = [message(f"kubernetes {n}", f"2026-12-10T10:{n:02}:00Z") for n in range(count)]
    async with browsing(messages) as app:
        await app.search("kubernetse")
        assert len(app.browser.search.state.keys) == count


async def test_filters_and_their_values_complete():
    async with browsing(three_days()) as app:
        bar = app.browser.search.bar
        await app.burst("/", *"budget proj")
        await app.until("project:  ")
        await app.press("tab")
        await app.until("shop  garden")
        await app.press("tab", "tab")
        assert bar.value == "budget project:garden"
        await app.burst("ctrl+u", *"project:sh", "tab", *" budget", "tab")
        assert bar.value == "project:shop budget" and not bar.has_focus
        assert "Tab complete" not in app.text()


async def test_no_key_waits_for_a_query_of_one_letter_prefixes():
    async with browsing(three_days()) as app:
        await app.press("/")
        app.browser.search.bar.set_text("s* w* b*")
        assert not app.browser.keys_must_wait
        await app.until("2 exact")
        app.browser.search.bar.set_text("budget")
        assert app.browser.keys_must_wait


@pytest.mark.parametrize(
    ("phrase", "preview"),
    [
        ("19 July", "Wed 19 Jul 2023"),
        ("14:30", "Fri 10 Mar 2023 14:30"),
        ("yesterday", "Tue 15 Dec 2026"),
        ("last July", "Wed 1 Jul 2026"),
    ],
)
async def test_go_to_completes_a_time_from_the_day_on_screen(phrase, preview):
    async with browsing([message("long ago", "2023-03-10T09:00:00Z"), *three_days()]) as app:
        await app.burst("g", ":", *phrase)
        await app.until(lambda: preview in str(app.app.screen.query_one(".explanation").render()))
