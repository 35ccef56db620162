import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexing.errors import LmemError
from indexing.memory import load_settings
from lmem_tui.assistant import command_line, json_edit, setup
from lmem_tui.assistant.assistants import ASSISTANT_NAMES, assistants
from lmem_tui.assistant.setup import installed_hooks, installed_server, plan_setup
from lmem_tui.assistant.setup_checks import check_assistants
from tests.support import lmem

NODE = shutil.which("node")
COMMAND = [sys.executable, "-P", "-m", "lmem_tui"]
TOML = """# mine
model = "o3"  # fast

[mcp_servers.docs]
command = 'C:\\docs.exe'

# about profiles
[profiles.a]
x = [1,  2]
"""
COMMENTED = """// top
{
\t"theme": "a//b", /* inline */
\t"mcpServers": {
\t\t// none yet
\t},
\t"mcp": {"docs": {"type": "remote"},},
\t"hooks": {"stop": [{"command": "say done"}]},
\t"version": 1 // last
}
"""
PLAIN = '{"hooks": {"Stop": []}, "mcpServers": {"docs": {"command": "docs"}}}'


@pytest.fixture(autouse=True)
def no_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    monkeypatch.delenv("COPILOT_HOME", raising=False)


def named(name):
    return next(assistant for assistant in assistants() if assistant.name == name)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())


def apply(name, command=COMMAND):
    changes = plan_setup(named(name), command).changes
    for file, text in changes:
        file.save(text)
    return changes


def contents(home):
    paths = (p for p in home.rglob("*") if p.is_file() and "lmem-backup" not in p.name)
    return {path: path.read_bytes() for path in paths}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ASSISTANT_NAMES[1:])
def test_sets_up_once_moves_and_removes_without_a_trace(name, newline, home):
    assistant = named(name)
    text = COMMENTED if assistant.allows_comments else PLAIN
    if name in ("codex", "cursor"):
        write(assistant.hooks_file, text.replace("\n", newline))
    write(assistant.server_file, (TOML if name == "codex" else text).replace("\n", newline))
    before = contents(home)
    apply(name, ["/old place/lmem"])
    assert "/old place/lmem is not there" in check_assistants(load_settings())[1][0].text
    apply(name)
    assert installed_server(assistant) == [*COMMAND, "mcp"]
    hook = [*COMMAND, f"--for={name}", "hook"]
    assert installed_hooks(assistant) == dict.fromkeys(assistant.events, hook)
    assert [finding.level for finding in check_assistants(load_settings())[1]] == ["ok"]
    assert apply(name) == []
    apply(name, None)
    assert contents(home) == before


def test_each_assistant_gets_its_own_shape(home):
    for name in ASSISTANT_NAMES[1:]:
        apply(name, ["/bin/lmem"])

    def read(path):
        return json.loads((home / path).read_text())

    assert read(".codex/hooks.json")["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    assert read(".gemini/settings.json")["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 15000
    cursor = read(".cursor/hooks.json")
    assert cursor["version"] == 1
    assert cursor["hooks"]["stop"] == [{"command": "/bin/lmem --for=cursor hook", "timeout": 15}]
    assert read(".copilot/mcp-config.json")["mcpServers"]["lmem"]["tools"] == ["*"]
    assert read(".config/opencode/opencode.json")["mcp"] == {
        "lmem": {"type": "local", "command": ["/bin/lmem", "mcp"], "enabled": True}
    }


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers.lmem]\ncommand = "x"\n\n[mcp_servers.lmem.env]\nA = "1"\n\n# mine\n[b]\n',
        '# mine\nmcp_servers = { lmem = { command = "x", env = { A = "1" } } }\n[b]\n',
        'mcp_servers.lmem.command = "x"\nmcp_servers.lmem.env.A = "1"\n# mine\n[b]\n',
    ],
)
def test_an_entry_written_by_hand_keeps_its_options_and_neighbours(text):
    path = Path(named("codex").server_file)
    write(path, text)
    apply("codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["lmem"]["env"] == {"A": "1"}
    apply("codex", None)
    assert "# mine" in path.read_text()
    assert "lmem" not in path.read_text()


def test_without_a_name_it_does_all_that_are_installed_despite_a_bad_file(home):
    assert "found no assistant" in lmem("setup", "--yes", code=1).stderr
    write(home / ".codex" / "config.toml", "model = \n")
    (home / ".cursor").mkdir()
    assert "config.toml: not valid TOML" in lmem("setup", "--yes", code=1).stderr
    assert {path.name for path in home.rglob("*.json")} == {"mcp.json", "hooks.json"}
    assert installed_server(named("cursor"))


def test_someone_elses_plugin_is_left_alone():
    write(named("opencode").hooks_file, "export const Mine = 1\n")
    with pytest.raises(LmemError, match="not written by lmem"):
        apply("opencode")
    assert apply("opencode", None) == []


def test_windows_commands_need_no_posix_shell(monkeypatch):
    for module in (command_line, setup):
        monkeypatch.setattr(module, "is_windows", lambda: True)
    program = "C:\\My Tools\\lmem.exe"

    def handler(name, program):
        apply(name, [program])
        assert apply(name, [program]) == []
        hooks = json.loads(Path(named(name).hooks_file).read_text())["hooks"]
        return hooks["SessionStart"][0]["hooks"][0]

    assert handler("claude-code", "C:\\bin\\lmem.exe")["command"] == "C:/bin/lmem.exe hook"
    assert handler("claude-code", program).items() >= {"command": program, "args": ["hook"]}.items()
    assert handler("gemini", program)["command"] == '& "C:/My Tools/lmem.exe" --for=gemini hook'


@pytest.mark.skipif(not NODE, reason="needs Node.js")
def test_the_opencode_plugin_puts_the_context_in_the_system_prompt(home, configure):
    lmem("facts", "add", "I am vegetarian")
    apply("opencode")
    shutil.copy(named("opencode").hooks_file, home / "plugin.mjs")
    script = """
        const hooks = await (await import("./plugin.mjs")).Lmem({ directory: "/srv/shop" });
        await hooks["chat.message"]({ sessionID: "s" }, { parts: [{ type: "text", text: "Hi" }] });
        const system = [];
        await hooks["experimental.chat.system.transform"]({ sessionID: "s" }, { system });
        console.log(system.join(""));
    """
    command = [NODE, "--input-type=module", "-e", script]
    assert b"I am vegetarian" in subprocess.run(command, cwd=home, capture_output=True).stdout


def test_the_claude_code_plugin_registers_what_setup_does():
    root = Path(__file__).parents[2]
    [entry] = json.loads((root / ".claude-plugin/marketplace.json").read_text())["plugins"]
    plugin = root / entry["source"]
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["name"] == entry["name"]
    [change] = plan_setup(named("claude-code"), ["lmem"]).changes
    assert json.loads(change.text) == json.loads((plugin / "hooks/hooks.json").read_text())
    assert os.path.exists(plugin / ".mcp.json")


_KEYS = st.sampled_from(["a", "b", "//", '"]'])
_VALUES = st.recursive(
    _KEYS | st.none(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner)
)
_OBJECTS = st.dictionaries(_KEYS, _VALUES)


@given(_OBJECTS, _OBJECTS, st.sampled_from(["\n", " // ,]\n", " /* } */ "]))
def test_any_edit_gives_the_wanted_value(old, new, gap):
    text = json_edit.with_value(json.dumps(old, indent=1).replace("\n", gap), new)
    assert json.loads(json_edit.without_comments(text)) == new
