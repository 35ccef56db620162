"""The registry, and detection by confidence, with made-up sources beside the real ones."""

import sys
from contextlib import closing
from importlib import import_module

import apsw
import pytest

from indexing.sources import formats, registry
from indexing.sources.discovery import discover, find_source_files
from indexing.sources.spec import DuplicateRank
from tests.sources.logs import GENERIC, ReadResult, claude, save

SPEC = """
import os
from indexing.sources.filesystem import env_folder, scan_tree
from indexing.sources.spec import Confidence as C, SourceSpec

def sniff_json(fields):
    if "parts" in fields.get("message", ()):
        return C.CERTAIN
    return C.POSSIBLE if "parentUuid" in fields else C.NONE

SPEC = SourceSpec(
    name="zebra",
    assistant="Zebra",
    reader=__name__ + ".reader",
    discover=lambda: scan_tree(env_folder("ZEBRA_HOME", "~/.zebra"), "zebra", (".log",)),
    sniff_json=sniff_json,
    sniff_database=lambda schema: C.CERTAIN if "stripes" in schema.get("herd", ()) else C.NONE,
    sniff_folder=lambda path: C.LIKELY if "stripes" in os.listdir(path) else C.NONE,
    sniff_text=lambda head: C.LIKELY if head.startswith("# zebra") else C.NONE,
)
"""
READER = """
from indexing.sources.events import ReadNote

def read(source):
    yield ReadNote("read by zebra")
"""
BY_ZEBRA = ["read by zebra"]
OPENCODE_TABLE = "CREATE TABLE session (id, parent_id, directory, title, time_created);"


@pytest.fixture
def zebra(tmp_path, monkeypatch):
    """Add a source by adding its package, and nothing else."""
    save(tmp_path / "formats/zebra/__init__.py", SPEC)
    save(tmp_path / "formats/zebra/reader.py", READER)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path / "formats")])
    registry.specs.cache_clear()
    yield
    registry.specs.cache_clear()
    for module in ("zebra", "zebra.reader"):
        sys.modules.pop(f"{formats.__name__}.{module}", None)


def database(path, schema):
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute(schema)
    return path


@pytest.mark.parametrize("name", registry.format_names())
def test_every_spec_has_a_reader_and_one_kind_per_tool(name):
    spec = registry.spec_for(name)
    assert spec.name == name
    assert callable(import_module(spec.reader).read)
    for kind, tools in spec.tools.items():
        assert {spec.tool_kind(tool) for tool in tools} == {kind}
    assert spec.tool_kind("mcp__x__y") == spec.tool_kind(None) == "other"


def test_an_unregistered_source_gets_the_defaults():
    assert registry.spec_for("from-the-future").resume_command is None
    assert registry.source_rank("from-the-future") is DuplicateRank.TRANSCRIPT


def test_a_new_package_is_listed_and_discovered(zebra, home):
    log = save(home / ".zebra/a.log", "x")
    assert [(file.path, file.format) for file in discover()] == [(str(log), "zebra")]
    assert "zebra" in registry.format_names()
    assert {"Zebra", "Claude Code"} <= set(registry.assistant_names(discovered=True))
    assert {"Zebra", "Claude Code"}.isdisjoint(registry.assistant_names(discovered=False))
    assert f"{formats.__name__}.zebra.reader" not in sys.modules


def test_the_most_confident_source_gets_a_json_file(zebra, tmp_path):
    first, related = claude(0, "user", "a"), claude(1, "user", "b") | {"message": {"parts": []}}
    assert ReadResult(save(tmp_path / "x.jsonl", [first])).typed == ["a"]
    assert ReadResult(save(tmp_path / "x.jsonl", [first, related])).notes == BY_ZEBRA
    assert ReadResult(tmp_path / "x.jsonl", "claude-code").typed == ["a"]


def test_a_stray_line_does_not_change_the_format(tmp_path):
    row = {"time": 1772359200, "role": "user", "content": "a"}
    assert ReadResult(save(tmp_path / "x.jsonl", [row, row | {"mapping": {}}])).typed == ["a", "a"]


def test_the_most_confident_source_gets_text_folders_and_databases(zebra, tmp_path):
    table = "ts,role,text\n1772359200,user,a\n"
    assert ReadResult(save(tmp_path / "x.md", table)).typed == ["a"]
    assert ReadResult(save(tmp_path / "x.md", "# zebra\n" + table)).notes == BY_ZEBRA
    assert ReadResult(save(tmp_path / "store/stripes", "").parent).notes == BY_ZEBRA
    both = database(tmp_path / "x.db", OPENCODE_TABLE + "CREATE TABLE herd (stripes)")
    assert ReadResult(both).notes == BY_ZEBRA


def test_a_named_format_is_honoured_for_databases_and_folders(zebra, tmp_path):
    path = database(tmp_path / "opencode.db", OPENCODE_TABLE)
    assert (ReadResult(path).notes, ReadResult(path).problems) == ([], [])
    assert ReadResult(path, "zebra").notes == BY_ZEBRA
    assert "not a codex file" in ReadResult(path, "codex").problems[0].reason
    folder = save(tmp_path / "storage/message/s/m.json", GENERIC).parent
    (tmp_path / "storage/part").mkdir()
    assert ReadResult(folder, "zebra").notes == BY_ZEBRA
    assert ReadResult(folder, "codex").problems[0].reason == "a folder, not a file"
    assert {file.format for file in find_source_files(str(tmp_path), "generic")} == {"generic"}


@pytest.mark.parametrize("table", ["bookmarks (url)", "session (id, cookie)"])
def test_an_unknown_database_is_refused_by_name(tmp_path, table):
    path = database(tmp_path / "other.sqlite", f"CREATE TABLE {table}")
    (problem,) = ReadResult(path).events
    assert problem.path == str(path)
    assert "no known assistant" in problem.reason and table.split()[0] in problem.reason


@pytest.mark.parametrize(
    ("line", "format"),
    [
        (claude(0, "turn", "", message={"segments": ["hi"]}), "claude-code"),
        ({"type": "order", "payload": {"items": 3}, "timestamp": GENERIC[0]["ts"]}, "codex"),
    ],
)
def test_a_file_that_only_resembles_a_source_is_refused(tmp_path, line, format):
    path = save(tmp_path / "x.jsonl", [line, line | {"uuid": "other"}])
    (problem,) = ReadResult(path).events
    assert f"resembles {format}" in problem.reason
    assert len(ReadResult(path, format).messages) == 2
