"""Installing `lmem watch` as a service of the user: systemd, launchd, or Windows' Run key."""

import os
import plistlib
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from indexing.archive import files
from indexing.errors import LmemError

_LABEL = "lmem.watch"
_RUN_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
_FOLDER_SUFFIXES = ("_HOME", "_DIR", "_DB", "_PATH", "_ROOT")
_FOLDER_PREFIXES = (
    *("XDG_DATA", "XDG_CONFIG", "XDG_CACHE", "HF_", "CLAUDE", "CODEX", "GEMINI", "OPENCODE"),
    *("CURSOR", "COPILOT", "CLINE", "KILO", "PI_", "QWEN", "GOOSE", "CONTINUE", "KIMI", "LLM_"),
    "OPENCLAW",
)
_OTHER_FOLDER_VARIABLES = ("CRUSH_GLOBAL_DATA", "AIDER_CHAT_HISTORY_FILE")


class ServicePlan(NamedTuple):
    """The file that defines the service, if any, and the commands that start and stop it."""

    path: str | None
    content: bytes
    start: Sequence[Sequence[str]]
    stop: Sequence[str]


def plan_service(command: Sequence[str], platform: str = sys.platform) -> ServicePlan:
    """Return how to run `command` at every login on a platform."""
    if platform == "win32":  # there a user's variables reach every program
        line = subprocess.list2cmdline(command)
        add = ["reg", "add", _RUN_KEY, "/v", _LABEL, "/t", "REG_SZ", "/d", line, "/f"]
        return ServicePlan(None, b"", [add], ["reg", "delete", _RUN_KEY, "/v", _LABEL, "/f"])
    variables = _folder_variables(os.environ)
    if platform == "darwin":
        path = os.path.expanduser(f"~/Library/LaunchAgents/{_LABEL}.plist")
        agent = {
            "Label": _LABEL,
            "ProgramArguments": list(command),
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 30,
            "ProcessType": "Background",
        }
        domain = f"gui/{os.getuid()}"
        start = [["launchctl", "bootstrap", domain, path]]
        return ServicePlan(
            path, plistlib.dumps(agent), start, ["launchctl", "bootout", domain, path]
        )
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    unit = [
        "[Unit]\nDescription=Archive conversations with AI assistants\n\n[Service]",
        "ExecStart=" + " ".join(_systemd_word(word).replace("$", "$$") for word in command),
        *(f"Environment={_systemd_word(f'{name}={value}')}" for name, value in variables.items()),
        "Restart=on-failure\nRestartSec=30\n\n[Install]\nWantedBy=default.target\n",
    ]
    systemctl = ["systemctl", "--user"]
    return ServicePlan(
        os.path.join(config, "systemd", "user", "lmem.service"),
        os.fsencode("\n".join(unit)),
        [[*systemctl, "daemon-reload"], [*systemctl, "enable", "--now", "lmem.service"]],
        [*systemctl, "disable", "--now", "lmem.service"],
    )


def install_service(plan: ServicePlan) -> None:
    """Write and start the service, replacing an earlier one."""
    if plan.path:
        if os.path.exists(plan.path):
            _run(plan.stop)
        files.make_folder(os.path.dirname(plan.path))
        files.replace(plan.path, [plan.content])
    for command in plan.start:
        if failure := _run(command):
            written = f"{plan.path} was written, but " if plan.path else ""
            raise LmemError(f"{written}`{' '.join(command)}` failed: {failure}")


def remove_service(plan: ServicePlan) -> bool:
    """Stop and delete the service. Returns False if there was none."""
    if plan.path and not os.path.exists(plan.path):
        return False
    failure = _run(plan.stop)
    if plan.path:
        files.remove(plan.path)
    return bool(plan.path) or not failure


def _folder_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that move an assistant's folder. A service does not see the shell's."""
    return {
        name: value
        for name, value in sorted(environment.items())
        if name in _OTHER_FOLDER_VARIABLES
        or (name.startswith(_FOLDER_PREFIXES) and name.endswith(_FOLDER_SUFFIXES))
    }


def _systemd_word(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _run(command: Sequence[str]) -> str:
    """Run a command, and return why it failed, or nothing."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr.strip() or f"exit status {done.returncode}") if done.returncode else ""
