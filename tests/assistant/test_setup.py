import json
import os
import shlex
import subprocess
import sys

import pytest

from lmem_tui.assistant.assistants import assistants
from lmem_tui.assistant.setup import installed_hooks
from tests.support import lmem

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a POSIX script")
THEIRS = {
    "model": "café",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo lmem hook"}]}]},
    "permissions": {"allow": []},
}
STAND_IN = """
import json, pathlib, sys
path, arguments = pathlib.Path.home() / ".claude.json", sys.argv[1:]
servers = json.loads(path.read_text())["mcpServers"] if path.exists() else {}
if arguments[:8] == "mcp add --transport stdio --scope user lmem --".split():
    if "lmem" in servers:
        sys.exit("MCP server lmem already exists in user config")
    servers["lmem"] = {"type": "stdio", "command": arguments[8], "args": arguments[9:]}
elif arguments != "mcp remove --scope user lmem".split() or not servers.pop("lmem", None):
    sys.exit("No user-scoped MCP server found with name: lmem")
path.write_text(json.dumps({"mcpServers": servers}))
"""


@pytest.fixture(autouse=True)
def claude(home, tmp_path, monkeypatch):
    """The only program on the PATH, so that no real one can be reached."""
    program = tmp_path / "bin" / "claude"
    program.parent.mkdir()
    script = shlex.join([sys.executable, "-c", STAND_IN])
    program.write_text(f'#!/bin/sh\nexec {script} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    return program


@pytest.fixture
def settings(home):
    path = home / ".claude" / "settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n", encoding="utf-8")
    return path


def setup(*options, before=(), **more):
    return lmem(*before, "setup", "claude-code", *options, **more)


def servers(home):
    return json.loads((home / ".claude.json").read_text())["mcpServers"]


def test_sets_up_once_and_removes_without_a_trace(settings, home):
    original = settings.read_bytes()
    assert '+        "PreCompact": [' in setup("--yes").stdout
    hooks = installed_hooks(assistants()[0])
    assert set(hooks) == {"SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"}
    program, *arguments = hooks["Stop"]
    assert os.path.isabs(program)
    assert "--data-dir" not in arguments
    assert servers(home)["lmem"]["command"] == program
    assert settings.with_name("settings.json.lmem-backup").read_bytes() == original
    installed = settings.read_bytes()
    assert "Nothing to change" in setup("--yes").stdout
    assert settings.read_bytes() == installed
    setup("--remove", "--yes")
    assert (settings.read_bytes(), servers(home)) == (original, {})
    assert settings.with_name("settings.json.lmem-backup").read_bytes() == original


def test_the_written_command_runs_with_no_path_on_the_named_archive(home):
    data, config = home / "my data's $folder", home / "my config.json"
    config.write_text("{}")
    setup("--yes")
    setup("--yes", before=("--data-dir", data, "--config", config))
    assert servers(home)["lmem"]["args"][-5:] == [
        "--data-dir",
        str(data),
        "--config",
        str(config),
        "mcp",
    ]
    [group] = json.loads((home / ".claude" / "settings.json").read_text())["hooks"]["SessionStart"]
    done = subprocess.run(
        ["/bin/sh", "-c", group["hooks"][0]["command"]],
        input=b'{"hook_event_name": "SessionStart"}',
        env={"HOME": str(home), "PATH": ""},
        capture_output=True,
    )
    assert b"lmem-history" in done.stdout
    assert (data / "format.json").exists()


def test_nothing_changes_in_a_dry_run_or_without_a_yes(settings, home):
    original = settings.read_bytes()
    assert "claude mcp add" in setup("--dry-run").stdout
    setup(stdin="n\n", code=1)
    assert "--yes" in setup(code=1).stderr
    assert settings.read_bytes() == original
    assert [path.name for path in home.rglob("*")] == [".claude", "settings.json"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1,\n// note\n}', "line 3"),
        ("[]", "not a JSON object"),
        ('{"a": 1e400}', "too large"),
        ('{"a": 1, "a": 2}', "set twice"),
        ('{"hooks": []}', "not an object"),
        ('{"hooks": {"Stop": {}}}', "not a list"),
    ],
)
def test_refuses_a_file_it_cannot_parse(content, cause, settings, home):
    settings.write_text(content)
    assert cause in setup("--yes", code=1).stderr
    assert settings.read_text() == content
    assert not (home / ".claude.json").exists()


def test_keeps_a_link_its_mode_its_bom_and_its_line_ends(settings, home):
    target = home / "dotfiles.json"
    original = b'\xef\xbb\xbf{\r\n\t"model": "x"\r\n}\r\n'
    target.write_bytes(original)
    target.chmod(0o640)
    settings.unlink()
    settings.symlink_to(target)
    setup("--yes")
    assert settings.is_symlink()
    assert b"SessionEnd" in target.read_bytes()
    assert target.stat().st_mode & 0o777 == 0o640
    setup("--yes", "--remove")
    assert target.read_bytes() == original


def test_removing_keeps_a_neighbour_in_the_same_group(settings):
    theirs = {"type": "command", "command": "say done"}
    ours = {"type": "command", "command": "'/old place/lmem' hook"}
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [ours, theirs]}]}}))
    setup("--yes", "--remove")
    assert json.loads(settings.read_text()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_without_claude_it_says_what_to_run(claude, home, monkeypatch):
    claude.unlink()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    assert "claude mcp add" in setup("--yes").stderr
    assert (home / "moved" / "settings.json").exists()


def test_a_failing_claude_is_reported(claude):
    claude.write_text("#!/bin/sh\necho blocked by policy >&2\nexit 1\n")
    assert "blocked by policy" in setup("--yes", code=1).stderr
