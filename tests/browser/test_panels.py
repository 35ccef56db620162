from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.topics.marks import own_topics
from tests.browser.driver import browsing, three_days
from tests.chat.fake_endpoint import FakeEndpoint, Reply
from tests.support import archive_of, exported, memory_with, message


def facts():
    with IndexedArchive() as memory:
        return {fact.text: fact for fact in FactStore(memory).all()}


async def test_the_topics_panel_jumps_marks_and_takes_a_topic():
    messages = three_days()
    async with browsing(messages, size=(140, 30)) as app:
        await app.press("w")
        await app.until("Tue 19:00 shop")
        await app.press("home", "!")
        await app.until("★ what is the budget")
        await app.press("enter")
        assert app.cursor() == "what is the budget"
        await app.press("x", "t")
        await app.answer("renew the domain")
        await app.until("renew the domain")
        assert app.app.memory.topics.marks() == {messages[2].id: "done"}
        assert [topic.text for topic in own_topics(archive_of(app.app.memory))] == [
            "renew the domain"
        ]


async def test_a_message_becomes_a_fact_that_can_be_managed():
    async with browsing(three_days()) as app:
        await app.press("g", "f")
        await app.answer("I grow beans")
        await app.until("Remembered")
        await app.press("G", "m")
        await app.until("100%")
        await app.press(">", ">")
        await app.until("after 60 days unused")
        assert "100%" not in app.text().split("I grow")[0].split("\n")[-1]
        assert facts()["I grow beans"].strength == 1
        await app.press("p")
        await app.until("pinned")
        await app.press("e")
        await app.answer("I grow peas")
        await app.until("I grow peas")
        await app.press("d")
        await app.until("0 active facts")
        await app.press("h")
        await app.until("archived")
        await app.press("r")
        await app.until("1 active fact")
        await app.press("enter")
        await app.until(lambda: app.cursor() == "plan the garden")


async def test_a_conflict_is_settled_by_the_person():
    with memory_with() as memory:
        FactStore(memory).add("I prefer the aisle seat on flights")
        FactStore(memory).add("I prefer the window seat on flights")
    async with browsing(three_days()) as app:
        await app.press("m")
        await app.until("1 conflict to settle")
        await app.press("s", "n")
        await app.until("1 active fact")
    assert facts()["I prefer the aisle seat on flights"].state == "replaced"


async def test_chat_without_an_endpoint_explains_how_to_start_one():
    async with browsing([], chat=True) as app:
        await app.until("llama")
        await app.press("escape")
        assert app.app.screen is app.browser


async def say(app, text):
    app.app.screen.query_one("LineInput").value = text
    await app.press("enter")


async def test_chat_streams_archives_and_remembers_across_sessions():
    with FakeEndpoint() as endpoint:
        endpoint.configure()
        endpoint.chat.extend([Reply(["No [/walnuts] ", "then."]), Reply(["Half a"], end="hang")])
        async with browsing([message("hello")], size=(140, 50)) as app:
            await app.press("C")
            await say(app, "I'm allergic to walnuts.")
            await app.until("Learned 1 fact")
            assert "No [/walnuts] then." in app.text()
            await app.press("ctrl+n")
            assert "No [/walnuts] then." not in app.text()
            await say(app, "What can I cook?")
            await app.until("Half a")
            assert "allergic to walnuts" in app.text()
            await app.press("escape")
            await app.until("new session")
    assert [record["text"] for record in exported()][1:] == [
        "I'm allergic to walnuts.",
        "No [/walnuts] then.",
        "What can I cook?",
        "Half a",
    ]


async def test_forgetting_a_span_shows_it_and_asks_first():
    async with browsing(three_days()) as app:
        await app.press("[", "v", "j", "D")
        await app.until("what is the budget")
        await app.until("3 messages")
        await app.press("escape")
        assert "zebrafish" in str(exported())
        await app.press("D")
        await app.until("3 messages")
        await app.press("y")
        await app.until("[forgotten]")
    assert "zebrafish" not in str(exported()) and "2,400" in str(exported())


async def test_facts_are_extracted_even_when_the_reply_is_cut_off():
    with FakeEndpoint() as endpoint:
        endpoint.configure()
        endpoint.chat.append(Reply(["Try a"], end="length"))
        async with browsing([], chat=True) as app:
            await say(app, "I'm vegetarian. Suggest a dinner.")
            await app.until(lambda: "I'm vegetarian." in facts())
