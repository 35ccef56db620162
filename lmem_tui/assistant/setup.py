"""Registering the MCP server and the hooks with an assistant, and reading what is registered."""

import copy
import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from typing import Any, NamedTuple

from indexing.errors import LmemError
from lmem_tui.assistant.assistants import Assistant
from lmem_tui.assistant.command_line import is_windows, lmem_hook_words, shell_line
from lmem_tui.assistant.settings_file import BACKUP_SUFFIX, JsonSettings, SettingsFile, TomlSettings

SERVER_NAME = "lmem"
_CLAUDE_SECONDS = 60
_PLUGIN_COMMAND = r"(?m)^const COMMAND = (\[.*\]);"


class FileChange(NamedTuple):
    """A file's new text, or None to delete it."""

    file: SettingsFile
    text: str | None


class SetupPlan(NamedTuple):
    """What it takes to set an assistant up, or to undo that."""

    changes: list[FileChange]
    steps: list[list[str]]
    """Commands of the assistant's own program."""


def plan_setup(assistant: Assistant, command: list[str] | None) -> SetupPlan:
    """Plan to register this lmem command, or with None to remove lmem. Changes nothing."""
    changes, steps = [], []
    edited: dict[str, tuple[JsonSettings, dict[str, Any]]] = {}
    if assistant.hook_style == "plugin":
        changes.append(_plugin_change(assistant, command))
    elif assistant.hooks_file:
        file = _open_json(assistant, assistant.hooks_file)
        fields = _with_hooks(assistant, file, command)
        if assistant.owns_hooks_file and fields != file.fields and not fields.get("hooks"):
            changes.append(FileChange(file, None))
        else:
            edited[file.path] = file, fields
    if assistant.name == "claude-code":
        steps = _claude_steps(assistant, command)
    elif assistant.server_file.endswith(".toml"):
        changes.append(_toml_change(assistant, command))
    else:
        file = _open_json(assistant, assistant.server_file)
        file, fields = edited.get(file.path, (file, file.fields))
        edited[file.path] = file, _with_server(assistant, file, fields, command)
    changes += [FileChange(file, file.text_with(fields)) for file, fields in edited.values()]
    return SetupPlan([c for c in changes if (c.text or "") != c.file.text], steps)


def installed_hooks(assistant: Assistant) -> dict[str, list[str]]:
    """Return lmem's hook command by event. Raises LmemError if the settings do not parse."""
    if assistant.hook_style == "plugin":
        if found := re.search(_PLUGIN_COMMAND, SettingsFile(assistant.hooks_file).text):
            with suppress(ValueError):
                return {event: list(map(str, json.loads(found[1]))) for event in assistant.events}
        return {}
    hooks = _hooks(_open_json(assistant, assistant.hooks_file)) if assistant.hooks_file else {}
    return {
        event: words
        for event, entries in hooks.items()
        for _, hook in _handlers(entries)
        if (words := lmem_hook_words(hook))
    }


def installed_server(assistant: Assistant) -> list[str] | None:
    """Return the command that the assistant has for the server, if any."""
    toml = assistant.server_file.endswith(".toml")
    path = assistant.server_file
    file = TomlSettings(path) if toml else _open_json(assistant, path)
    entry: Any = file.fields
    for key in (*_server_keys(assistant, file.fields), SERVER_NAME):
        entry = entry.get(key) if isinstance(entry, dict) else None
    if not isinstance(entry, dict):
        return None
    program, arguments = entry.get("command"), entry.get("args")
    words = program if isinstance(program, list) and program else [program]
    return list(map(str, words + (arguments if isinstance(arguments, list) else [])))


def hooks_switched_off(assistant: Assistant) -> str | None:
    """Return a sentence that names the setting that keeps the hooks from running, if one does."""
    if not assistant.off_switch:
        return None
    keys, off = assistant.off_switch
    file: JsonSettings | TomlSettings
    if assistant.server_file.endswith(".toml"):
        file = TomlSettings(assistant.server_file)
    else:
        file = _open_json(assistant, assistant.hooks_file)
    value: Any = file.fields
    for key in keys.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return f'{file.path} sets "{keys}", so the hooks will not run' if value is off else None


def has_claude_plugin(assistant: Assistant) -> bool:
    """Return True if this is Claude Code, with lmem's plugin enabled."""
    if assistant.name != "claude-code":
        return False
    plugins = _open_json(assistant, assistant.hooks_file).fields.get("enabledPlugins")
    return isinstance(plugins, dict) and any(
        enabled and name.startswith("lmem@") for name, enabled in plugins.items()
    )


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


def _open_json(assistant: Assistant, path: str) -> JsonSettings:
    return JsonSettings(path, comments=assistant.allows_comments)


def _hook_words(assistant: Assistant, command: list[str]) -> list[str]:
    # Several assistants use the same event names, so the command says which one is calling.
    return [
        *command,
        *([] if assistant.name == "claude-code" else [f"--for={assistant.name}"]),
        "hook",
    ]


def _command_fields(assistant: Assistant, command: list[str]) -> dict[str, Any]:
    words = _hook_words(assistant, command)
    line = shell_line(words, powershell=assistant.uses_powershell)
    if assistant.name == "claude-code" and is_windows() and '"' in line:
        # No quoting suits both Git Bash and PowerShell. With `args`, it uses no shell.
        return {"command": words[0], "args": words[1:]}
    return {"command": line}


def _with_hooks(
    assistant: Assistant, file: JsonSettings, command: list[str] | None
) -> dict[str, Any]:
    """Return the settings with one lmem hook per event, or with none if `command` is None."""
    hooks = copy.deepcopy(_hooks(file))
    for event in dict.fromkeys([*hooks, *assistant.events]):
        entries, wanted = hooks.get(event, []), event in assistant.events
        if wanted and not isinstance(entries, list):
            raise file.error(f'"hooks.{event}" is not a list')
        ours = [(group, hook) for group, hook in _handlers(entries) if lmem_hook_words(hook)]
        if command and not wanted:
            continue
        if command and ours:
            # In place, so that a matcher or a timeout that the person chose stays.
            _, hook = ours.pop(0)
            hook.pop("args", None)
            hook.update(_command_fields(assistant, command))
        elif command:
            hook = assistant.handler_fields | _command_fields(assistant, command)
            hook |= assistant.timeout(event)
            hooks[event] = [*entries, hook if assistant.hook_style == "flat" else {"hooks": [hook]}]
        for group, hook in ours:
            if group is not hook:
                group["hooks"] = [other for other in group["hooks"] if other is not hook]
            if group is hook or not group["hooks"]:
                entries[:] = [other for other in entries if other is not group]
        if ours and not entries and not _was_there(assistant, file, "hooks", event):
            del hooks[event]
    if hooks == _hooks(file):
        return file.fields
    if assistant.hook_style == "flat":
        return {"version": 1} | file.fields | {"hooks": hooks}
    keep = hooks or _was_there(assistant, file, "hooks")
    return {k: v for k, v in (file.fields | {"hooks": hooks}).items() if k != "hooks" or keep}


def _hooks(file: JsonSettings) -> dict[str, Any]:
    hooks = file.fields.get("hooks")
    if not isinstance(hooks, dict | None):
        raise file.error('"hooks" is not an object')
    return hooks or {}


def _handlers(entries: Any) -> list[tuple[Any, Any]]:
    """Return an event's handlers, each after its group. An ungrouped one is its own group."""
    return [
        (entry, hook)
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict)
        for hook in (entry["hooks"] if isinstance(entry.get("hooks"), list) else [entry])
    ]


def _was_there(assistant: Assistant, file: JsonSettings, *keys: str) -> bool:
    """Return True if the first backup has this entry without lmem: it is the person's own."""
    try:
        value: Any = _open_json(assistant, file.path + BACKUP_SUFFIX).fields
        for key in keys:
            value = value[key]
    except (LmemError, LookupError, TypeError):
        return False
    return SERVER_NAME not in json.dumps(value)


def _server_keys(assistant: Assistant, fields: dict[str, Any]) -> tuple[str, ...]:
    """Return the path of the table of servers. OpenCode 2 may nest it in `servers`."""
    outer = fields.get(assistant.server_key)
    nested = outer.get("servers") if isinstance(outer, dict) else None
    if assistant.name == "opencode" and isinstance(nested, dict) and "type" not in nested:
        return assistant.server_key, "servers"
    return (assistant.server_key,)


def _with_server(
    assistant: Assistant, file: JsonSettings, fields: dict[str, Any], command: list[str] | None
) -> dict[str, Any]:
    """Return the settings with the server, or without it. The person's own options stay."""
    keys, changed = _server_keys(assistant, fields), copy.deepcopy(fields)
    servers = changed
    for key in keys:
        if servers.get(key) is None:
            servers[key] = {}
        if not isinstance(servers := servers[key], dict):
            raise file.error(f'"{key}" is not an object')
    if command is None:
        if servers.pop(SERVER_NAME, None) is None:
            return fields
        if not changed[keys[0]] and not _was_there(assistant, file, *keys):
            del changed[keys[0]]
        return changed
    old = servers.get(SERVER_NAME)
    entry = assistant.server_fields | (old if isinstance(old, dict) else {})
    if assistant.name != "opencode":
        entry |= {"command": command[0], "args": [*command[1:], "mcp"]}
    else:
        # Called from a script, its results could not be told from other output in a transcript.
        options = {"codemode": False} if len(keys) > 1 else {"enabled": True}
        entry = options | entry | {"command": [*command, "mcp"]}
    servers[SERVER_NAME] = entry
    return changed


def _toml_change(assistant: Assistant, command: list[str] | None) -> FileChange:
    file, key = TomlSettings(assistant.server_file), assistant.server_key
    servers = file.fields.get(key, {})
    if not (isinstance(servers, dict) and isinstance(servers.get(SERVER_NAME, {}), dict)):
        raise file.error(f'"{key}" is not a table of tables')
    if installed_server(assistant) == (command and [*command, "mcp"]):
        return FileChange(file, file.text)
    values = {"command": command[0], "args": [*command[1:], "mcp"]} if command else None
    return FileChange(file, file.text_with_table(key, SERVER_NAME, values))


def _plugin_change(assistant: Assistant, command: list[str] | None) -> FileChange:
    file = SettingsFile(assistant.hooks_file)
    if file.text and not installed_hooks(assistant):
        if command:
            raise file.error("not written by lmem; rename it")
        return FileChange(file, file.text)
    if command is None:
        return FileChange(file, None)
    template = SettingsFile(os.path.join(os.path.dirname(__file__), "opencode_plugin.js")).text
    line = f"const COMMAND = {json.dumps(_hook_words(assistant, command))};"
    return FileChange(file, re.sub(_PLUGIN_COMMAND, lambda _: line, template))


def _claude_steps(assistant: Assistant, command: list[str] | None) -> list[list[str]]:
    """Return the `claude` commands that register the server, or remove it if `command` is None.

    Claude Code rewrites .claude.json all the time, so that file is only ever read here.
    """
    registered = installed_server(assistant)
    remove = ["claude", "mcp", "remove", "--scope", "user", SERVER_NAME]
    if command is None:
        # Hooks without an entry: the entry may be kept somewhere that is not known here.
        elsewhere = installed_hooks(assistant) and not os.path.exists(assistant.server_file)
        return [remove] if registered or elsewhere else []
    if registered == [*command, "mcp"]:
        return []
    add = ["claude", "mcp", "add", "--transport", "stdio", "--scope", "user", SERVER_NAME]
    return [*([remove] if registered else []), [*add, "--", *command, "mcp"]]
