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
from indexing.memory import Settings
from lmem_tui.assistant.settings_file import SettingsFile

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
# Above the hook's own limit, so that it is the hook that stops, and logs why.
TIMEOUT_SECONDS = 15
SERVER_NAME = "lmem"
_CLAUDE_SECONDS = 60


def settings_path() -> str:
    """Return the path of Claude Code's user settings."""
    return os.path.join(_claude_folder() or os.path.expanduser("~/.claude"), "settings.json")


def installed_hooks() -> dict[str, str]:
    """Return lmem's hook command by event. Raises LmemError if the settings do not parse."""
    return {
        event: hook["command"]
        for event, groups in _hooks(SettingsFile(settings_path())).items()
        for group in (groups if isinstance(groups, list) else ())
        for hook in _hooks_of(group)
        if _is_lmem_hook(hook)
    }


def lmem_command(settings: Settings, zone: str | None) -> list[str]:
    """Return a command that runs this lmem on this archive, without PATH or LMEM_ variables."""
    script = os.path.abspath(sys.argv[0])
    beside = shutil.which("lmem", path=os.path.dirname(sys.executable))
    if os.path.basename(script) == "lmem" and os.access(script, os.X_OK):
        command = [script]
    elif beside:
        command = [os.path.abspath(beside)]
    else:
        # -P, or a folder named `indexing` in the current project would be imported as ours.
        command = [sys.executable, "-P", "-m", "lmem_tui"]
    default_data = platformdirs.user_data_dir("lmem", appauthor=False)
    default_config = os.path.join(
        platformdirs.user_config_dir("lmem", appauthor=False), "config.json"
    )
    if settings.data_dir != default_data or os.environ.get("XDG_DATA_HOME"):
        command += ["--data-dir", settings.data_dir]
    moved = os.environ.get("XDG_CONFIG_HOME") and os.path.exists(settings.config_path)
    if settings.config_path != default_config or moved:
        command += ["--config", settings.config_path]
    return [*command, f"--tz={zone}"] if zone else command


def with_hooks(file: SettingsFile, command: list[str] | None) -> dict[str, Any]:
    """Return the settings with one lmem hook per event, or with none if `command` is None."""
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
                raise file.error(f'"hooks.{event}" is not a list')
            continue
        ours = [
            (group, hook) for group in groups for hook in _hooks_of(group) if _is_lmem_hook(hook)
        ]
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
    """Return the `claude` commands that register the server, or remove it if `command` is None.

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
    """Run a `claude` command. Returns False if `claude` is not on the PATH."""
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
    output = (done.stderr.strip() or done.stdout.strip())[-400:]
    nothing_to_remove = step[2] == "remove" and output.lower().startswith("no ")
    if done.returncode and not nothing_to_remove:
        raise LmemError(f"`{shell_line(step)}` failed: {output or f'exit {done.returncode}'}")
    return True


def shell_line(words: list[str]) -> str:
    """Quote a command for a POSIX shell, which runs hooks on Windows too (so no backslashes)."""
    return shlex.join(word.replace("\\", "/") if os.name == "nt" else word for word in words)


def _claude_folder() -> str | None:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    return os.path.abspath(os.path.expanduser(folder)) if folder else None


def _hooks(file: SettingsFile) -> dict[str, Any]:
    hooks = file.fields.get("hooks")
    if not isinstance(hooks, dict | None):
        raise file.error('"hooks" is not an object')
    return hooks or {}


def _hooks_of(group: Any) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_lmem_hook(hook: Any) -> bool:
    """Return True for a direct `lmem hook` call of any installation, not a user's own script."""
    try:
        program, *arguments = shlex.split(hook["command"] or "")
    except (TypeError, KeyError, ValueError, AttributeError):
        return False
    is_lmem = os.path.basename(program).lower() in ("lmem", "lmem.exe")
    is_module = "-m" in arguments[:2] and "lmem_tui" in arguments[1:3]
    return (is_lmem or is_module) and arguments[-1:] == ["hook"]
