import pytest

from indexing.facts.rule_extraction import extract_by_rules
from indexing.facts.rules import project_of, split_statements
from tests.support import memory_with, message


@pytest.mark.parametrize(
    ("prompt", "found"),
    [
        ("use pnpm", ["use pnpm"]),
        ("no, use uv, it's faster", ["no, use uv"]),
        ("stop using emojis", ["stop using emojis"]),
        ("I'd rather have small commits.", ["I'd rather have small commits."]),
        ("Fix the build. We don't want new dependencies.", ["We don't want new dependencies."]),
        ("can you stop using emojis?", ["can you stop using emojis?"]),
        ("don't use npm, use pnpm", ["don't use npm, use pnpm"]),
        ("We don't want users to see the spinner", []),
        ("Write a date parser. Use regex.", []),
        ("this project uses bun, not node", ["this project uses bun, not node"]),
        ("can you use pnpm instead of npm?", ["can you use pnpm instead of npm?"]),
        ("switch to pnpm from now on", ["switch to pnpm from now on"]),
        ("ask before installing packages", ["ask before installing packages"]),
        ("can you use flexbox?", []),
        ("switch to dark mode", []),
        ("stop printing debug output", []),
        ("use the second one", []),
        ("use npm, it is only for today", []),
        ("don't commit yet", []),
        ("The README says:\nUse pnpm.", []),
    ],
)
def test_standing_instructions(prompt, found):
    assert split_statements(prompt)[0] == found


@pytest.mark.parametrize(
    ("statement", "personal"),
    [
        ("use pnpm", False),
        ("I'd rather have small commits", False),
        ("I always use tabs in this repo", False),
        ("We deploy with Fly", False),
        ("By the way, I'm vegetarian", True),
        ("Always answer in French", True),
        ("use uv in all my projects", True),
        ("Je suis allergique aux noix", True),
    ],
)
def test_only_what_is_about_the_person_holds_everywhere(statement, personal):
    assert project_of(statement, "/srv/shop") == (None if personal else "/srv/shop")


def test_projects_keep_their_own_facts(open_store, tmp_path):
    shop, blog = tmp_path / "shop", tmp_path / "blog"
    for folder in (shop / ".git", shop / "web", blog):
        folder.mkdir(parents=True)
    store = open_store()
    store.add("I'm vegetarian")
    store.add("use pnpm", project=str(shop))
    store.add("use npm", project=str(blog))
    store.add("use tabs", project=str(shop))
    store.add("use tabs", project=str(blog))
    assert store.conflicts() == []
    for folder, tool in ((shop / "web", "use pnpm"), (blog, "use npm")):
        texts = {fact.text for fact in store.top("", project=str(folder))}
        assert texts == {"I'm vegetarian", tool, "use tabs"}


@pytest.mark.parametrize(
    ("first", "second"), [("use npm", "use pnpm"), ("use emojis", "stop using emojis")]
)
def test_the_newer_of_two_rivals_comes_first(open_store, first, second):
    old, new = open_store(0).add(first), open_store(1).add(second)
    best = open_store(2).top(first)
    assert [(fact.id, fact.conflicts_with) for fact in best] == [(new.id, None), (old.id, new.id)]
    open_store(3).add(first)
    assert [(c.old.id, c.new.id) for c in open_store(3).conflicts()] == [(new.id, old.id)]


def test_tools_of_different_kinds_do_not_conflict(open_store):
    for text in ("use pnpm", "use pytest", "never use yarn"):
        open_store().add(text)
    assert open_store().conflicts() == []


def test_a_fact_stored_without_a_project_stays_where_it_was_said(open_store):
    said = [message(t, project="/srv/bank") for t in ("The merger is secret", "I'm vegetarian")]
    memory_with(*said)
    for one in said:
        open_store().add(one.text, message_id=one.id)
    assert [fact.text for fact in open_store().top("", project="/srv/shop")] == ["I'm vegetarian"]
    assert len(open_store().top("", project="/srv/bank")) == 2


def test_a_coding_session_with_no_folder_gives_only_personal_facts():
    coding = [message(text, session="coding") for text in ("use pnpm", "I'm vegetarian")]
    call = {"type": "action", "kind": "tool_call", "tool": "Bash", "session": "coding"}
    memory = memory_with(
        *coding,
        message('{"command": "make"}', role="assistant", **call),
        message("stop using emojis", session="chat"),
    )
    found = {(fact.text, fact.project) for fact in extract_by_rules(memory)}
    assert found == {("I'm vegetarian", None), ("stop using emojis", None)}
