"""Filters on tool calls and on where a message was said, and their completion."""

import json

import pytest

from indexing.retrieval.filter_hints import complete_query
from indexing.retrieval.filter_values import paths_matching
from tests.retrieval.helpers import ask, found, talk
from tests.support import lmem, memory_with, message

PATHS = [
    "/srv/shop/cart.py",
    "/srv/shop/test_cart.py",
    "/srv/shop/src/site.css",
    "/srv/shop/src/deep/old.css",
    "/srv/shop/app/[id]/page.tsx",
    "C:\\Work\\Notes.md",
]


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        ("cart.py", [0]),
        ("cart.py:12", [0]),
        ("./cart.py", [0]),
        ("/srv/shop/cart.py", [0]),
        ("cart", [0, 1]),
        ("src/", [2, 3]),
        (".css", [2, 3]),
        ("*.css", [2, 3]),
        ("src/*.css", [2]),
        ("src/**/*.css", [2, 3]),
        ("[id]/page.tsx", [4]),
        ("work/notes.md", [5]),
        ("art.py", []),
        ("_cart.py", [1]),
        ("*.rs", []),
    ],
)
def test_a_file_is_named_by_its_end_a_folder_or_a_glob(value, wanted):
    assert sorted(paths_matching(dict(enumerate(PATHS)), value)) == wanted


def _call(name, tool, text, *, failed=False, **fields):
    fields |= {"type": "action", "tool": tool, "call_id": name}
    return [
        message(text, id=name, role="assistant", kind="tool_call", **fields),
        message(
            "done", id=f"{name}!", role="system", kind="tool_result", is_error=failed, **fields
        ),
    ]


@pytest.fixture
def memory():
    shop = {"project": "/srv/shop", "git_branch": "main"}
    return memory_with(
        message("fix the cart", id="prompt", **shop),
        *_call("read", "Read", "file_path: /srv/shop/cart.py", **shop),
        *_call("edit", "MultiEdit", "file_path: /srv/shop/my site.css", **shop),
        *_call("run", "Bash", "command: pytest", failed=True, **shop),
        message("elsewhere", id="far", session="s2", git_branch="fix/tax", machine="studio-mac"),
    )


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("file:cart.py", "read read!"),
        ("what did we do with file:cart.py", "read read!"),
        ('file:cart.py file:"my site.css"', "read read! edit edit!"),
        ("file:*.css done", "edit!"),
        ("tool:bash", "run run!"),
        ("tool:shell", "run run!"),
        ("tool:edit", "edit edit!"),
        ("is:error", "run run!"),
        ("is:error is:marked", "run run!"),
        ("done not:is:error not:file:cart.py", "edit!"),
        ("branch:fix/tax", "far"),
        ("branch:main type:text", "prompt"),
        ("machine:studio-mac", "far"),
        ("not:machine:studio-mac type:text", "prompt"),
        ("branch:main machine:studio-mac", ""),
        ("file:nothing.rs", ""),
    ],
)
def test_a_filter_selects_calls_with_their_results(memory, query, wanted):
    assert {hit.message.id for hit in ask(memory, query).hits} == set(wanted.split())


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("cart pro", "cart project:"),
        ("project:s", "project:shop"),
        ("not:branch:f", "not:branch:fix/tax"),
        ("file:ca", "file:/srv/shop/cart.py"),
        ('file:"my s', 'file:"/srv/shop/my site.css"'),
        ("tool:B", "tool:Bash"),
        ("machine:studio-m", "machine:studio-mac"),
        ("is:e", "is:error"),
        ("session:s2", "session:s2"),
    ],
)
def test_names_and_values_are_completed(memory, typed, first):
    best = complete_query(memory, typed)[0]
    assert typed[: best.start] + best.text == first


def test_a_part_of_a_branch_name_gets_a_note(memory):
    assert ask(memory, "branch:tax").notes == [
        'No branch is named "tax"; these contain it: fix/tax.'
    ]


def test_a_session_that_moved_is_split_between_its_projects():
    shop = message("shop", "2026-12-16T10:00:00Z", project="/srv/shop")
    memory = memory_with(shop, message("blog", "2026-12-16T11:00:00Z", project="/srv/blog"))
    assert found(memory, "project:shop") == found(memory, "not:project:blog") == ["shop"]
    assert found(memory, "project:blog") == found(memory, "not:project:shop") == ["blog"]
    assert found(memory, "project:blog project:shop") == ["shop", "blog"]


def test_a_message_that_names_no_machine_is_this_one():
    memory = memory_with(*talk("here"))
    assert found(memory, f'machine:"{memory.settings.config.exchange.machine_name}"') == ["here"]


def test_short_options_need_a_number():
    memory_with(*talk("git -C shop status", "find -name x", "git log", "git diff")).close()

    def recall(*words):
        answer = json.loads(lmem("--no-sync", "recall", "--json", *words).stdout)
        return answer["query"], len(answer["hits"])

    assert recall("-n", "2", "git") == recall("git", "-n2") == ("git", 2)
    assert recall("-C", "1", "log") == ("log", 1)
    assert recall("git", "-C", "shop") == ("git -C shop", 1)
    assert recall("find", "-name") == ("find -name", 1)
