"""Sources from other packages, and what sources cost when they are not installed."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from indexing.doctor.source_checks import check_sources
from indexing.indexed_archive import IndexedArchive
from indexing.sources import api, filesystem, presence, registry
from tests.archive.histories import speech_texts
from tests.archive.test_watch import configure, following, until
from tests.originals.helpers import import_paths, messages, open_memory, sync
from tests.sources.logs import GENERIC, at, claude, save
from tests.support import lmem, transcript_line, write_transcript

EXAMPLE = Path(__file__).parents[2] / "docs" / "example-plugin"
TURN = {"chatId": "c1", "turnId": 1, "time": at(0), "prompt": "ping", "reply": "pong"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that puts a changed copy of the example on the path."""

    def install(spec="", reader="", name="example"):
        site = tmp_path / "site"
        shutil.copytree(EXAMPLE / "lmem_example", site / "lmem_example")
        for module, code in (("__init__", spec), ("reader", reader)):
            path = site / "lmem_example" / f"{module}.py"
            path.write_text(f"{path.read_text()}\n{code}\n")
        entry = f"[lmem.sources]\n{name} = lmem_example:SPEC\n\n[other]\na = b\n"
        save(site / "lmem_example-1.0.dist-info/entry_points.txt", entry)
        monkeypatch.syspath_prepend(site)
        registry.specs.cache_clear()

    yield install
    registry.specs.cache_clear()
    for module in ("lmem_example", "lmem_example.reader"):
        sys.modules.pop(module, None)


def texts():
    return sorted(message.text for message in messages())


def doctor():
    with IndexedArchive() as archive:
        findings = check_sources(archive, hooked=["claude-code"])
        return [(finding.level, finding.text) for finding in findings]


def test_the_example_installs_and_runs(home, tmp_path, monkeypatch):
    save(home / ".example/c1.jsonl", [TURN])
    package, site = shutil.copytree(EXAMPLE, tmp_path / "package"), tmp_path / "site"
    offline = ["--isolated", "--no-index", "--no-deps", "--no-build-isolation", "--quiet"]
    command = [sys.executable, "-m", "pip", "install", *offline, "--target", site, package]
    subprocess.run(command, check=True, capture_output=True)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    assert "pong" in lmem("recall", "2026-03-01").stdout


def test_every_public_name_exists():
    assert all(hasattr(api, name) for name in api.__all__)


@pytest.mark.parametrize(
    "change",
    [
        {"spec": "import missing_library"},
        {"spec": "raise SystemExit"},
        {"spec": "SPEC = 1"},
        {"spec": "SPEC = SPEC._replace(name='claude-code')", "name": "claude-code"},
        {"spec": "SPEC = SPEC._replace(discover=lambda: [1], sniff_json=lambda _: 1 / 0)"},
        {"spec": "SPEC = SPEC._replace(reader='lmem_example.missing')"},
        {"reader": "def read(source): raise RuntimeError"},
        {"reader": "def read(source): yield 'text'"},
        {"reader": "def read(source): yield api.Message('now', 'A', 'user', 'text', 1, *'msia')"},
    ],
    ids=range(9),
)
def test_a_failing_plugin_costs_only_its_own_source(home, install, change):
    install(**change)
    save(home / ".example/c1.jsonl", [TURN])
    write_transcript(home, "s1", transcript_line("u1", "hello"))
    assert any("plug-in" in note for note in sync().notes)
    import_paths(save(home / "log.jsonl", GENERIC[:1]))
    assert texts() == ["hello", "ok"]


def test_doctor_names_a_failing_plugin(install):
    install(spec="import missing_library")
    assert any("missing_library" in text for level, text in doctor() if level == "warning")


def test_a_new_plugin_and_a_moved_folder_are_noticed_at_once(home, install, monkeypatch):
    save(home / ".example/c1.jsonl", [TURN])
    save(home / "elsewhere/projects/p/s1.jsonl", [claude(0, "user", "moved")])
    with open_memory() as memory:
        assert memory.ingest.catch_up().added == 0
        install()
        assert memory.ingest.catch_up().added == 2
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
        assert memory.ingest.catch_up().added == 1


def test_sources_read_only_variables_that_the_survey_follows(monkeypatch):
    asked, get = set(), os.environ.get
    monkeypatch.setattr(os.environ, "get", lambda name, *rest: asked.add(name) or get(name, *rest))
    presence.survey()
    assert "CODEX_HOME" in asked
    assert [n for n in asked if not any(word in n for word in presence.FOLDER_VARIABLES)] == []


def test_a_command_imports_only_the_installed_sources(home):
    write_transcript(home, "s1", transcript_line("u1", "hello"))
    code = (
        "import sys; from indexing.memory import Memory; Memory().ingest.catch_up();"
        "print(*{m.split('.')[3] for m in sys.modules if m.startswith('indexing.sources.formats.')}"
        ", *{'importlib.metadata', 'indexing.sources.plugins'} & sys.modules.keys())"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]
    assert "codex" in runs[0].split() and runs[1].split() == ["claude_code"]


def test_files_in_projects_are_synced_and_imported(home, tmp_path, install):
    install(spec="SPEC = SPEC._replace(discover=None, project_files=('.example/log',))")
    save(tmp_path / "shop/.example/log", b'{"chatId": "c", "turnId": 1, "prompt": "known"}\n')
    save(tmp_path / "other/.example/log", b'{"chatId": "d", "turnId": 1, "prompt": "named"}\n')
    write_transcript(home, "s1", transcript_line("u1", "hello", cwd=str(tmp_path / "shop")))
    sync()
    assert {"known", "named"} & set(texts()) == {"known"}
    import_paths(tmp_path / "other")
    assert "named" in texts()


def test_doctor_lists_each_source_and_notices_a_new_format(home):
    lines = [claude(n, "user", f"line {n}") for n in range(12)]
    path = save(home / ".claude/projects/p/s1.jsonl", lines)
    sync()
    assert doctor()[1:] == [
        ("ok", "claude-code: 1 file, 1 session, last message 2026-03-01 10:00.")
    ]
    changed = [
        {"type": "turn", "uuid": f"v{n}", "timestamp": at(n), "say": n} for n in range(20, 40)
    ]
    save(path, lines + changed)
    sync()
    ((level, text),) = doctor()[2:]
    assert level == "warning" and "20 of its newest 32" in text


def test_an_open_file_has_its_true_size_where_directory_entries_are_stale(tmp_path, monkeypatch):
    path = save(tmp_path / "logs/a.jsonl", "one")
    status = path.stat()
    entry = SimpleNamespace(name=path.name, is_file=lambda: True, stat=lambda: status)
    path.write_text("one two")
    monkeypatch.setattr(os, "scandir", lambda folder: nullcontext([entry]))
    monkeypatch.setattr(filesystem, "_ENTRIES_ARE_STALE", True)
    assert [file.size for file in filesystem.scan_tree(str(path.parent), "x", (".jsonl",))] == [7]


def test_watch_follows_a_file_in_a_project(home, tmp_path, install, monkeypatch):
    install(spec="SPEC = SPEC._replace(discover=None, project_files=('.example.jsonl',))")
    configure(tmp_path, monkeypatch)
    path = save(home / ".example.jsonl", [TURN])
    with following() as (memory, _):
        for number in (2, 3):  # the first change may be caught by the check that starts a watch
            save(path, [TURN | {"turnId": n, "prompt": f"turn {n}"} for n in range(number + 1)])
            until(lambda number=number: f"turn {number}" in speech_texts(memory))
