"""The doctor's checks of what `lmem setup` registered with each assistant."""

import os
import shutil
from itertools import pairwise
from typing import Final

from indexing.errors import LmemError
from indexing.facade.maintenance import DoctorFinding
from indexing.memory import Settings
from lmem_tui.assistant import setup
from lmem_tui.assistant.assistants import Assistant, assistants

_AREA: Final = "hooks"
_TURN_END_EVENTS = {"Stop", "stop", "AfterAgent", "session.idle"}


def check_assistants(settings: Settings) -> tuple[set[str], list[DoctorFinding]]:
    """Return the assistants whose hooks archive into this data folder, and the findings."""
    hooked, findings = set(), []
    for assistant in filter(Assistant.is_installed, assistants()):
        try:
            archives, finding = _check(assistant, settings)
        except LmemError as error:
            fix = "Fix that file in an editor."
            archives, finding = False, DoctorFinding(_AREA, "warning", f"{error}.", fix)
        if archives:
            hooked.add(assistant.name)
        findings.append(finding)
    return hooked, findings or [DoctorFinding(_AREA, "ok", "None; `lmem setup` adds them.")]


def _check(assistant: Assistant, settings: Settings) -> tuple[bool, DoctorFinding]:
    """Return whether the assistant's hooks archive into this data folder, and a finding."""
    title, command = assistant.title, f"`lmem setup {assistant.name}`"

    def warning(text: str, fix: str = f"Run {command}.") -> DoctorFinding:
        return DoctorFinding(_AREA, "warning", f"{title}: {text}.", fix)

    hooks, server = setup.installed_hooks(assistant), setup.installed_server(assistant)
    plugin = setup.has_claude_plugin(assistant)
    if (hooks or plugin) and (reason := setup.hooks_switched_off(assistant)):
        return False, warning(reason, "Remove that setting.")
    if plugin and hooks:
        return True, warning("the plugin runs each hook again", "Disable the lmem plugin.")
    if plugin and not shutil.which("lmem"):
        return False, warning("the plugin needs lmem on the PATH", "Add its folder to the PATH.")
    if plugin:
        return True, DoctorFinding(_AREA, "ok", f"{title} runs lmem through its plugin.")
    if not (hooks or server):
        return False, DoctorFinding(_AREA, "ok", f"None for {title}; {command} adds lmem.")
    for words in hooks.values():
        if fault := _fault(words, settings):
            return False, warning(fault)
    if assistant.events and not _TURN_END_EVENTS & hooks.keys():
        return False, warning("no hook runs when a reply ends")
    if fault := _fault(server, settings) if server else "the MCP server is not registered":
        return bool(hooks), warning(fault)
    events = f"runs lmem on {', '.join(hooks)}, and " if hooks else ""
    return bool(hooks), DoctorFinding(_AREA, "ok", f"{title} {events}has the MCP server.")


def _fault(words: list[str], settings: Settings) -> str | None:
    if not shutil.which(os.path.expanduser(words[0])):
        return f"{words[0]} is not there to run"
    named = dict(pairwise(words)).get("--data-dir", settings.data_dir)
    if os.path.realpath(named) != os.path.realpath(settings.data_dir):
        return f"it is set to archive into {named}"
    return None
