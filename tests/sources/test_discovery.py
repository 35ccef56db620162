import os
import re
import subprocess
import sys

from indexing.sources.discovery import discover, find_source_files, source_roots, with_subagents
from tests.sources.logs import CLAUDE_CODE, CODEX, GENERIC, HISTORY, save


def names(found, root):
    return [
        (os.path.relpath(path, root).replace(os.sep, "/"), format) for path, format, *_ in found
    ]


def test_discovery_in_the_usual_places(home):
    assert (list(discover()), source_roots()) == ([], [])
    logs = [
        (".claude/projects/p/s.jsonl", "claude-code"),
        (".claude/projects/p/s/subagents/agent-a.jsonl", "claude-code"),
        (".claude/history.jsonl", "claude-code-history"),
        (".codex/archived_sessions/rollout-1.jsonl.zst", "codex"),
        (".codex/sessions/2026/03/01/rollout-2.jsonl", "codex"),
        (".gemini/tmp/p/chats/session-1.json", "gemini"),
        (".local/share/opencode/opencode-beta.db", "opencode"),
    ]
    others = [".claude/projects/p/s/tool-results/r.jsonl", ".gemini/tmp/p/logs.json"]
    for name in [name for name, _ in logs] + others:
        save(home / name, "abc")
    assert names(discover(), home) == logs
    assert len(source_roots()) == 4
    transcript = home / ".claude/projects/p/s.jsonl"
    own, subagent = with_subagents(str(transcript))
    assert own == (str(transcript), "claude-code", 3, transcript.stat().st_mtime_ns)
    assert subagent[0].endswith("agent-a.jsonl")
    assert [file.format for file in with_subagents(str(save(transcript, CODEX)))] == ["codex"]
    assert list(with_subagents(str(save(home / "unknown.jsonl", "{}\n")))) == []


def test_environment_variables_override_the_folders(tmp_path, monkeypatch):
    moved = {
        "CLAUDE_CONFIG_DIR": "projects/p/s.jsonl",
        "CODEX_HOME": "sessions/r.jsonl",
        "GEMINI_CLI_HOME": ".gemini/tmp/p/chats/s.jsonl",
        "XDG_DATA_HOME": "opencode/opencode.db",
        "OPENCODE_DB": "",
    }
    for variable in moved:
        monkeypatch.setenv(variable, str(tmp_path / variable))
    expected = [str(save(tmp_path / variable / name, "x")) for variable, name in moved.items()]
    assert [found[0] for found in discover()] == expected


def test_a_copied_home_gives_only_its_logs(tmp_path):
    copy = tmp_path / "copy"
    for name, content in {
        "history.jsonl": HISTORY,
        "settings.json": {"theme": "dark"},
        "plugins/x/data.jsonl": GENERIC,
        "projects/p/s.jsonl": CLAUDE_CODE,
        "projects/p/s/subagents/agent-a.meta.json": {},
        "projects/p/s/tool-results/r.json": GENERIC,
        "projects/p/notes.md": "hi",
        "saved.json": GENERIC,
        "torn.json": '[{"ts": ',
    }.items():
        save(copy / name, content)
    if os.name != "nt":
        (copy / "projects/loop").symlink_to(copy)
    found = [name for name, _ in names(find_source_files(str(copy), None), copy)]
    assert found == ["projects/p/s.jsonl", "saved.json", "torn.json", "history.jsonl"]


def test_a_named_file_is_yielded_even_if_missing(tmp_path):
    assert list(find_source_files(str(tmp_path / "gone"), "codex")) == [
        (str(tmp_path / "gone"), "codex", 0, 0)
    ]


def test_discovery_loads_no_library():
    code = "import sys, indexing.sources.discovery as h; list(h.discover()); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert {"msgspec", "apsw", "indexing.sources.detect"}.isdisjoint(loaded.stdout.split())
    assert not [name for name in loaded.stdout.split() if re.search(r"sources\..*reader", name)]
