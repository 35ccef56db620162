"""What the hook says at a start, after a compaction, about other sessions and about errors."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from indexing.clock import stamp
from indexing.llm_context import build_hook_context
from indexing.sources.tool_input import encode_input
from indexing.topics.pastes import typed_text
from tests.support import memory_with, message

pytestmark = pytest.mark.usefixtures("configure")
NOW = datetime(2026, 12, 17, 15, tzinfo=UTC)
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ERROR = "TypeError: unsupported operand type(s) for +: 'Decimal' and 'float'"


class Script:
    """A made-up session, whose messages are a second apart."""

    def __init__(self, session, hours_ago, project="/srv/shop"):
        self.messages = []
        self._fields = {"session": session, "project": project}
        self._start, self._seconds = NOW - timedelta(hours=hours_ago), count()

    def add(self, text, role, **fields):
        ts = stamp(self._start + timedelta(seconds=next(self._seconds)))
        self.messages.append(message(text, ts, role, **self._fields, **fields))
        return self

    def ask(self, text, **fields):
        return self.add(text, "user", **fields)

    def reply(self, text):
        return self.add(text, "assistant")

    def call(self, tool, arguments, result="ok", failed=False):
        text, shape = encode_input(arguments)
        fields = {"type": "action", "tool": tool, "call_id": f"call{len(self.messages)}"}
        self.add(text, "assistant", kind="tool_call", input_shape=shape, **fields)
        return self.add(result, "system", kind="tool_result", is_error=failed, **fields)

    def edit(self, path, new="b"):
        arguments = {"file_path": f"/srv/shop/{path}", "old_string": "a", "new_string": new}
        return self.call("Edit", arguments)

    def run(self, command, error=None):
        return self.call("Bash", {"command": command}, error or "ok", failed=bool(error))


def archive(*scripts):
    return memory_with(*(message for script in scripts for message in script.messages))


def hook(memory, prompt="", occasion="prompt", **options):
    options = {"session": "new", "project": "/srv/shop", "budget": 2500} | options
    return build_hook_context(memory, prompt, occasion=occasion, **options)


def is_quiet(context):
    return len(context.text.split("\n")) == 4


def unfinished_work():
    todos = [
        {"content": "Round the totals", "status": "completed"},
        {"content": "Migrate old invoices", "status": "pending"},
    ]
    script = Script("old", 24 * 90).ask("Sketch the basket").reply("Sketched.")
    script.ask("Store invoice totals as decimals").call("TodoWrite", {"todos": todos})
    script.edit("cart.py").run("ruff check", "error: unused import").run("ruff check .")
    script.run("pytest tests", f"{ERROR} {KEY}").run("grep zzz cart.py", "Exit code 1")
    return script.reply("One test still fails.").ask("thanks").reply("Welcome!")


@pytest.mark.parametrize(
    "prompt", ["", "Where were we?", "continue where we left off", "On en était où ?"]
)
def test_the_last_work_is_given_however_long_ago(prompt):
    greeting = Script("hello", 5).ask("hi").reply("Hello!").ask("!ls -l src", kind="command")
    elsewhere = Script("bank", 2, "/srv/bank").ask("Plan the merger")
    memory = archive(unfinished_work(), greeting, elsewhere)
    text = hook(memory, prompt, "prompt" if prompt else "start").text
    assert "last request]\nStore invoice totals as decimals" in text
    assert "final reply]\nOne test still fails." in text
    assert "Files changed: cart.py\nUnfinished todos:\n- Migrate old invoices (pending)" in text
    assert f"Failed when last run: pytest tests\n  {ERROR} [masked" in text
    assert ("Sketch the basket" in text) == bool(prompt)
    for absent in ("Round the totals", "ruff", "merger", "Welcome", "No topics"):
        assert absent not in text


def test_a_command_that_later_passed_or_was_refused_is_not_failing():
    script = Script("old", 100).ask("Repair the export").run("uv run pytest a.py", ERROR)
    script.run("cd api && uv run pytest -q")
    script.run("npm install", "The user doesn't want to proceed with this tool use.")
    assert "Failed" not in hook(archive(script.reply("Done.")), occasion="start").text


def test_todos_that_were_made_one_at_a_time():
    script = Script("old", 100).ask("Repair the export")
    for number, subject in enumerate(("Write the header", "Write the rows"), 1):
        script.call("TaskCreate", {"subject": subject}, f"Task #{number} created successfully")
    script.call("TaskUpdate", {"taskId": "1", "status": "completed"})
    text = hook(archive(script), occasion="start").text
    assert "Unfinished todos:\n- Write the rows (pending)\n<" in text


def long_session():
    script = Script("new", 3).ask("Build the checkout page").ask("Never touch the legacy folder.")
    script.ask("use pnpm", kind="answer").ask("Reword this:\n\nAlways pay within 30 days.")
    for number in range(150):
        script.ask(f"The button {number} is not aligned").reply(f"Aligned {number}.")
    return script.ask("No, I meant the blue one.").add(
        "Summary", "system", type="meta", kind="compaction"
    )


def test_a_compaction_gives_back_instructions_before_anything_else():
    text = hook(archive(long_session()), occasion="compact").text
    said = ["Build the checkout", "Never touch the legacy folder.", "use pnpm", "No, I meant the"]
    places = [text.index(words) for words in (*said, "more left out", "Now:")]
    assert places == sorted(places)
    assert "Always pay" not in text


def test_a_compaction_without_a_start_event_is_noticed_once(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LMEM_NOW", stamp(NOW - timedelta(hours=4)))
        state = hook(archive(), occasion="start").state
    memory = archive(long_session())
    first = hook(memory, "go on", state=state)
    assert "Never touch" in first.text
    assert is_quiet(hook(memory, "go on", state=first.state))


def test_other_sessions_work_is_reported_once():
    before = Script("before", 5).ask("Tidy the footer").edit("footer.py")
    own = Script("new", 3).ask("Build the checkout page").edit("checkout.py").reply("Built.")
    other = Script("other", 2).ask("Let's go with Postgres.").edit("db.py").reply("Done.")
    talk = Script("talk", 2).ask("Explain this email:\n\nWe decided on Oracle.").reply("It is.")
    bank = Script("bank", 2, "/srv/bank").ask("Let's go with the merger.")
    first = hook(memory := archive(before, own, other, talk, bank), "go on")
    assert 'changed: db.py\n  13:00 user: "Let\'s go with Postgres."' in first.text
    for absent in ("footer", "checkout", "Oracle", "talk", "merger"):
        assert absent not in first.text
    second = hook(memory, "go on", state=first.state)
    assert is_quiet(second)
    memory = archive(Script("other", 1).ask("Add an index").edit("index.sql"))
    third = hook(memory, "go on", state=second.state).text
    assert "changed: index.sql\n<" in third


def two_attempts():
    script = Script("old", 500).ask("Add shipping costs").run("pytest", f"cart.py:31: {ERROR}")
    script.edit("cart.py", "float(total)").reply("I cast the total to float.")
    script.ask("That didn't work, cents are lost").edit("cart.py", "Decimal(str(fee))")
    script.reply("The fee is now a Decimal.").ask("works, thanks").reply("Good.")
    return script.ask("Translate the footer into Dutch").edit("footer.html").reply("Translated.")


def test_an_error_seen_before_comes_with_its_last_fix():
    memory = archive(two_attempts())
    paste = f'Traceback:\n  File "/tmp/x/cart.py", line 77\n{ERROR}\n'
    first = hook(memory, paste)
    for wanted in (
        ERROR,
        "after 1 earlier attempt",
        "now a Decimal",
        "+Decimal(str(fee))",
        "works,",
    ):
        assert wanted in first.text
    assert "cast the total" not in first.text
    assert "footer" not in first.text
    assert is_quiet(hook(memory, paste, state=first.state))
    assert "now a Decimal" in hook(memory, f"I get {ERROR} on checkout, any idea?").text
    assert "now a Decimal" not in hook(memory, paste, session="old").text


@pytest.mark.parametrize(
    "prompt",
    [
        "TypeError: unsupported operand type(s) for +: 'int' and 'list'",
        "KeyError: 'zone'",
        "Error: exit code 1",
        "Handle the TypeError in shipping costs",
        "Tidy this log:\n2026-11-26 19:00 shipping costs, as we discussed yesterday",
        "Reply to this\n\nHi Ana,\n\nDo you remember the shipping costs?\n\nWhere were we?",
        "<pasted_content>What did we decide on shipping costs?</pasted_content>",
        "Fix it\n```\n# the same way we did shipping costs\n```",
        "Proofread this for me\n\n" + "Last month we agreed on shipping costs. Remember? " * 3,
        "Meeting notes\n\n" + "Last month we agreed on shipping costs, as we discussed.\n" * 12,
        "Read docs/shipping-2026-11-26.md and add costs",
        "Remember to add shipping costs to the footer",
        "Can you finish the shipping costs today?",
    ],
)
def test_the_hook_stays_quiet(prompt):
    read = Script("read", 400).ask("Review the notes").run("make", "Error: exit code 1")
    read.call("Read", {"file_path": "/srv/shop/notes.md"}, "KeyError: 'zone'").reply("Read.")
    today = Script("today", 1).ask("List the shipping costs")
    assert is_quiet(hook(archive(two_attempts(), read, today), prompt))


def test_the_same_way_as_before_gives_that_turn():
    text = hook(archive(two_attempts()), "Do the header the same way we did the Dutch footer").text
    assert "Translate the footer into Dutch\nChanged: footer.html" in text
    assert "shipping" not in text


def test_a_question_quotes_only_what_has_left_the_context():
    script = Script("new", 3).ask("The logo colour is teal").reply("Noted.")
    script.add("Summary", "system", type="meta", kind="compaction").ask("The logo colour is red")
    text = hook(archive(script), "What did we say about the logo colour?").text
    assert "teal" in text
    assert "is red" not in text


@pytest.mark.parametrize("budget", [500, 700, 1100, 2500, 10_000])
def test_every_answer_is_masked_and_within_the_budget(budget):
    wordy = Script("wordy", 1).ask(f"Let's go with {KEY} " * 99).run(f"deploy {KEY} " * 50, ERROR)
    for number in range(30):
        wordy.edit(f"{'deep/' * 9}{number}.py", KEY)
    memory = archive(unfinished_work(), long_session(), wordy.reply(f"Deployed {KEY}. " * 500))
    prompts = ["Where were we?", ERROR, "Like we did the invoice totals", "What did we do today?"]
    events = [("", "start"), ("", "compact"), *((prompt, "prompt") for prompt in prompts)]
    for prompt, occasion in events:
        text = hook(memory, prompt, occasion, budget=budget, behind=True).text
        assert len(text) <= budget
        assert "ghp_" not in text


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("Rules:\n- no tabs\n- no emojis", "Rules:\n- no tabs\n- no emojis"),
        ("Decision: We use Postgres.", "Decision: We use Postgres."),
        ("Make this shorter: I'll send it on Monday.", "Make this shorter:"),
        ("See\n```\nI'll go\n```\nand fix it", "See\nand fix it"),
        ("It fails\\\n\\\n    x = 1\nE   boom\n\nPlease fix it", "It fails\n\nPlease fix it"),
        ("Answer this:\nWe agreed on 40.\nI will pay.\n\nIs that fine?", "Answer this:"),
    ],
)
def test_typed_text(prompt, typed):
    assert typed_text(prompt) == typed


def two_sessions():
    old = Script("first", 24 * 8).ask("Page the invoice list").edit("invoices.py")
    old.reply("Invoices come 50 to a page.")
    last = Script("last", 20).ask("Translate the footer into Dutch").reply("Let me read it.")
    return old, last.edit("footer.html").reply("The footer is in Dutch.")


@pytest.mark.parametrize(
    "prompt",
    [
        "where we at?",
        "What was I in the middle of?",
        "continue",
        "What's left to do?",
        "carry on from yesterday",
        "Continue from the last session",
        "what was the last thing we did?",
        "Should we continue where we left off?",
        "finish what you started",
        "what have we done so far in this repo?",
        "what did you finish yesterday, and what's still open?",
        "What did we change yesterday?",
        "the Dutch footer you wrote yesterday has a typo",
    ],
)
def test_wordings_that_ask_for_the_last_work(prompt):
    text = hook(archive(*two_sessions()), prompt).text
    assert "The footer is in Dutch." in text
    assert "Let me read" not in text
    assert "invoice" not in text


@pytest.mark.parametrize(
    "prompt",
    [
        "continue the work on the invoice list",
        "do for orders what we did to the invoice list",
        "use the same pattern as the invoice list",
        "Didn't we already page the invoice list?",
        "what did we do last week?",
        "How did you page the list last time?",
        "add filters like the ones we wrote for the invoice list",
    ],
)
def test_wordings_that_name_earlier_work(prompt):
    text = hook(archive(*two_sessions()), prompt).text
    assert "50 to a page" in text
    assert "footer" not in text


@pytest.mark.parametrize(
    "prompt",
    [
        "continue",
        "what's next?",
        "What was the exit code?",
        "Did I break the invoice list?",
        "what did you change?",
        "the log says 2026-12-16 19:00 footer missing, why?",
        "we already page the invoice list, so reuse it",
        "Make the invoice list remember the page",
        "sort the invoice list so that earlier ones come first",
        "The invoice list should continue where we left off when it is reopened",
        'Add a "where were we" link to the footer',
        "Is it possible to filter the invoice list by today?",
        "render images the same way as invoices",
    ],
)
def test_wordings_that_only_resemble_a_request_for_the_past(prompt):
    own = Script("new", 0.1).ask("Build the checkout page").reply("Built.")
    assert is_quiet(hook(archive(*two_sessions(), own), prompt))


def test_continue_does_not_repeat_what_the_start_said():
    memory = archive(*two_sessions())
    assert is_quiet(hook(memory, "continue", state=hook(memory, occasion="start").state))


def passing_error():
    script = Script("old", 500).ask("Add shipping costs").run("pytest -q", ERROR)
    script.reply("The fee must be a Decimal.").edit("cart.py", "Decimal(fee)").run("pytest")
    return script.edit("footer.html", "<p>Shipping</p>").reply("Shipping is in the footer.")


def test_an_error_met_on_the_way_comes_with_its_own_fix():
    text = hook(archive(passing_error()), ERROR).text
    for wanted in ("must be a Decimal", "+Decimal(fee)", "The next run passed: pytest"):
        assert wanted in text
    assert "footer" not in text


def test_a_fix_on_the_way_gives_way_to_its_correction():
    script = passing_error().ask("Still wrong by a cent").edit("cart.py", "Decimal(str(fee))")
    text = hook(archive(script.reply("It goes through a string.")), ERROR).text
    assert "+Decimal(str(fee))" in text
    assert "+Decimal(fee)" not in text


@pytest.mark.parametrize("budget", [500, 700])
def test_a_small_budget_still_begins_with_the_persons_words(budget):
    text = hook(archive(long_session()), occasion="compact", budget=budget).text
    assert text.index("Never touch the legacy") < text.index("use pnpm") < text.index("Now:")


def test_older_work_is_not_passed_off_as_this_sessions():
    own = Script("new", 0.1).ask("Build the checkout page").reply("Built.")
    text = hook(archive(*two_sessions(), own), "Where were we?").text
    assert "The last work in this project before this session's own" in text
