"""Registering the hooks and the MCP server with Claude Code."""

import copy
import os
import shlex
import shutil
import subprocess
import sys
from typing import Any

import platformdirs

from indexing.errors import LmemError
from indexing.settings import Settings
from lmem_tui.assistant.settings_file import SettingsFile

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
# Above the hook's own limit, so that it is the hook that stops, and logs why.
TIMEOUT_SECONDS = 15
SERVER_NAME = "lmem"
_CLAUDE_SECONDS = 60


def settings_path() -> str:
    return os.path.join(_claude_folder() or os.path.expanduser("~/.claude"), "settings.json")


def installed_hooks() -> dict[str, str]:
    """lmem's command for each event that has one. Raises LmemError for a file it cannot parse."""
    return {
        event: hook["command"]
        for event, groups in _hooks(SettingsFile(settings_path())).items()
        for group in (groups if isinstance(groups, list) else ())
        for hook in _hooks_of(group)
        if _is_ours(hook)
    }


def lmem_command(settings: Settings, zone: str | None) -> list[str]:
    """How to run this very lmem on this very archive, with no PATH and none of our variables."""
    script = os.path.abspath(sys.argv[0])
    beside = shutil.which("lmem", path=os.path.dirname(sys.executable))
    if os.path.basename(script) == "lmem" and os.access(script, os.X_OK):
        command = [script]
    elif beside:
        command = [os.path.abspath(beside)]
    else:
        # -P, or a folder named `indexing` in the project at hand would be imported as ours.
        command = [sys.executable, "-P", "-m", "lmem_tui"]
    usual_data = platformdirs.user_data_dir("lmem", appauthor=False)
    usual_config = os.path.join(
        platformdirs.user_config_dir("lmem", appauthor=False), "config.json"
    )
    if settings.data_dir != usual_data or os.environ.get("XDG_DATA_HOME"):
        command += ["--data-dir", settings.data_dir]
    moved = os.environ.get("XDG_CONFIG_HOME") and os.path.exists(settings.config_path)
    if settings.config_path != usual_config or moved:
        command += ["--config", settings.config_path]
    return [*command, f"--tz={zone}"] if zone else command


def with_hooks(file: SettingsFile, command: list[str] | None) -> dict[str, Any]:
    """The file's settings with one hook of ours on each event, or with none."""
    hooks = copy.deepcopy(_hooks(file))
    wanted = command and {
        "type": "command",
        "command": shell_line([*command, "hook"]),
        "timeout": TIMEOUT_SECONDS,
    }
    for event in dict.fromkeys([*hooks, *EVENTS]):
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            if event in EVENTS:
                raise file.refusal(f'"hooks.{event}" is not a list')
            continue
        ours = [(group, hook) for group in groups for hook in _hooks_of(group) if _is_ours(hook)]
        if wanted and event not in EVENTS:
            continue
        if wanted and ours:
            # In place, so that a matcher or a timeout that the person chose stays.
            ours.pop(0)[1]["command"] = wanted["command"]
        elif wanted:
            hooks[event] = [*groups, {"hooks": [wanted]}]
        for group, hook in ours:
            group["hooks"] = [other for other in group["hooks"] if other is not hook]
            if not group["hooks"]:
                groups[:] = [other for other in groups if other is not group]
        if ours and not groups:
            del hooks[event]
    if hooks == _hooks(file):
        return file.fields
    return {k: v for k, v in (file.fields | {"hooks": hooks}).items() if k != "hooks" or hooks}


def server_steps(command: list[str] | None) -> list[list[str]]:
    """The `claude` commands that register the server, or with no command remove it.

    Claude Code rewrites .claude.json all the time, so that file is only ever read here.
    """
    path = os.path.join(_claude_folder() or os.path.expanduser("~"), ".claude.json")
    servers = SettingsFile(path).fields.get("mcpServers")
    entry = servers.get(SERVER_NAME) if isinstance(servers, dict) else None
    remove = ["claude", "mcp", "remove", "--scope", "user", SERVER_NAME]
    if command is None:
        # Hooks without an entry: the entry may be kept somewhere that is not known here.
        return [remove] if entry or (installed_hooks() and not os.path.exists(path)) else []
    serve = [*command, "mcp"]
    if isinstance(entry, dict) and [entry.get("command"), entry.get("args")] == [
        serve[0],
        serve[1:],
    ]:
        return []
    add = ["claude", "mcp", "add", "--transport", "stdio", "--scope", "user", SERVER_NAME]
    return [*([remove] if entry else []), [*add, "--", *serve]]


def run_step(step: list[str]) -> bool:
    """False when Claude Code's command is not on the PATH."""
    if not (program := shutil.which(step[0])):
        return False
    try:
        done = subprocess.run(
            [program, *step[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_CLAUDE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LmemError(f"`{shell_line(step)}` did not end in {_CLAUDE_SECONDS} seconds") from None
    said = (done.stderr.strip() or done.stdout.strip())[-400:]
    nothing_to_remove = step[2] == "remove" and said.lower().startswith("no ")
    if done.returncode and not nothing_to_remove:
        raise LmemError(f"`{shell_line(step)}` failed: {said or f'exit {done.returncode}'}")
    return True


def shell_line(words: list[str]) -> str:
    """On Windows too, hooks run in a POSIX shell, which would eat backslashes."""
    return shlex.join(word.replace("\\", "/") if os.name == "nt" else word for word in words)


def _claude_folder() -> str | None:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    return os.path.abspath(os.path.expanduser(folder)) if folder else None


def _hooks(file: SettingsFile) -> dict[str, Any]:
    hooks = file.fields.get("hooks")
    if not isinstance(hooks, dict | None):
        raise file.refusal('"hooks" is not an object')
    return hooks or {}


def _hooks_of(group: Any) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: Any) -> bool:
    """A plain call of `lmem hook`, from any installation. A person's own script is left alone."""
    try:
        program, *arguments = shlex.split(hook["command"] or "")
    except (TypeError, KeyError, ValueError, AttributeError):
        return False
    is_lmem = os.path.basename(program).lower() in ("lmem", "lmem.exe")
    is_module = "-m" in arguments[:2] and "lmem_tui" in arguments[1:3]
    return (is_lmem or is_module) and arguments[-1:] == ["hook"]
