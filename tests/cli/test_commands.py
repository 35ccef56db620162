import json
import subprocess
import sys

import pytest

from lmem_tui import __version__
from lmem_tui.cli.root import COMMANDS
from tests.support import (
    LMEM,
    exported,
    lmem,
    memory_with,
    message,
    transcript_line,
    write_transcript,
)

NOW = ("--now", "2026-12-17T15:30:00Z")


@pytest.fixture
def history(home):
    write_transcript(
        home,
        "s1",
        transcript_line("u1", "what is the budget?", "2026-12-16T21:04:09.120Z"),
        transcript_line(
            "u2", "The budget is \x1b[31m2,400", "2026-12-16T21:05:00.000Z", "assistant"
        ),
        transcript_line("u3", "then rm -rf the ```cache", "2026-12-17T09:00:00.000Z"),
    )


def test_recall_catches_up_and_answers_in_the_contracts_shape(history):
    answer = json.loads(lmem(*NOW, "recall", "last night, the budget", "--json").stdout)
    assert answer["range"] == {
        "start": "2026-12-16T18:00:00Z",
        "end": "2026-12-17T05:00:00Z",
        "phrase": "last night",
    }
    assert (answer["words"], answer["total"]) == (["budget"], 2)
    assert [hit["ts"] for hit in answer["hits"]] == [
        "2026-12-16T21:04:09.120Z",
        "2026-12-16T21:05:00.000Z",
    ]
    assert {(hit["match"], hit["outside"]) for hit in answer["hits"]} == {("exact", False)}


def test_recall_as_text_is_in_the_zone_and_holds_no_escapes(history):
    text = lmem(*NOW, "--tz", "Asia/Tokyo", "recall", "budget").stdout
    assert "Thu 2026-12-17 06:04:09 User" in text and "␛[31m2,400" in text and "\x1b" not in text


@pytest.mark.parametrize("words", [["rm", "-rf"], ["rm -rf"], ["--", "-rf"], ["--limit=5", "-rf"]])
def test_a_leading_dash_is_literal(history, words):
    assert "then rm -rf" in lmem("recall", *words).stdout


def test_no_sync_leaves_the_sources_unread(history):
    assert json.loads(lmem("--no-sync", "recall", "budget", "--json").stdout)["hits"] == []


def test_a_batch_answers_every_line_despite_a_bad_line(history):
    lines = (
        '{"query": "today", "now": "2026-12-16T23:00:00Z", "limit": 1}\nnope\n{"query": "cache"}\n'
    )
    done = lmem("recall", "--batch", stdin=lines, code=1)
    first, bad, last = map(json.loads, done.stdout.splitlines())
    assert (first["total"], len(first["hits"]), last["total"]) == (2, 1, 1)
    assert "line 2" in bad["error"]


def test_export_selects_and_writes_a_file_per_day(history, home):
    lmem("export", "--output", f"{home}/out/")
    assert sorted(path.name for path in (home / "out").iterdir()) == [
        "2026-12-16.md",
        "2026-12-17.md",
    ]
    lmem("export", "role:user", "budget", "--output", home / "one.jsonl")
    assert json.loads((home / "one.jsonl").read_text())["text"] == "what is the budget?"


def test_our_own_export_adds_nothing(history):
    export = lmem("export", "--format", "jsonl").stdout
    report = json.loads(lmem("import", "-", "--json", stdin=export).stdout)
    assert (report["added"], report["already_there"]) == (0, 3)


def test_export_never_overwrites_the_archive(history, home):
    data = ("--data-dir", home / "data")
    done = lmem(*data, "export", "--format", "jsonl", "--output", home / "data" / "main", code=1)
    assert "inside the archive" in done.stderr


def test_markdown_keeps_an_open_fence_from_swallowing_the_rest():
    memory_with(message("```py\nx"), message("a ``` b", type="action"))
    text = lmem("export", "--format", "md").stdout
    assert "```py\nx\n```\n" in text and "````\na ``` b\n````" in text


def test_a_closed_pipe_is_quiet():
    memory_with(*(message(f"{n} " * 2000) for n in range(200)))
    with subprocess.Popen([*LMEM, "export"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.read(10)
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)
    assert len(exported()) == 200


@pytest.mark.parametrize(
    "call",
    [
        ["recall"],
        ["recall", "x", "--limit", "-1"],
        ["recall", "x", "--jsno"],
        ["--tz", "Mars/Olympus", "recall", "x"],
        ["--now", "soon", "recall", "x"],
        ["import", "x", "--format", "nope"],
        ["export", "--fromat", "md"],
        ["nope"],
    ],
    ids=" ".join,
)
def test_a_usage_error_exits_2(call):
    assert "Error" in lmem(*call, code=2).stderr


def test_the_browser_says_that_it_needs_a_terminal():
    assert "needs a terminal" in lmem(code=1).stderr


def test_help_version_and_completion(monkeypatch):
    text = lmem("--help").stdout
    assert "Examples:" in text and all(f"\n  {name} " in text for name in COMMANDS)
    assert lmem("--version").stdout == f"lmem {__version__}\n"
    assert "_LMEM_COMPLETE" in lmem("completion", "bash").stdout
    for name, value in {
        "_LMEM_COMPLETE": "bash_complete",
        "COMP_WORDS": "lmem rec",
        "COMP_CWORD": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert lmem().stdout.split() == ["plain,recall"]


def test_a_keyword_recall_loads_no_screen_model_or_dateparser(history):
    command = [sys.executable, "-X", "importtime", *LMEM[1:], "recall", "budget"]
    loaded = subprocess.run(command, capture_output=True, text=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "apsw" in modules
    assert not modules & {"textual", "rich", "numpy", "onnxruntime", "dateparser", "httpx"}
