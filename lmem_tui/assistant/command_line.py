"""The command with which an assistant runs lmem: building it, quoting it and recognising it."""

import ntpath
import os
import re
import shlex
import shutil
import sys
from typing import Any

import platformdirs

from indexing.memory import Settings

_NEEDS_NO_QUOTES = r"[\w/.:=+~-]+"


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


def is_windows() -> bool:
    """Return True on Windows, where a hook may run in PowerShell, cmd.exe or Git Bash."""
    return os.name == "nt"


def shell_line(words: list[str], *, powershell: bool = False) -> str:
    """Join a command for this system's shells.

    On Windows, forward slashes and double quotes mean the same in all three. Only a quoted
    program differs: PowerShell needs `&` before it, which the others refuse.
    """
    if not is_windows():
        return shlex.join(words)
    words = [word.replace("\\", "/") for word in (_short_path(words[0]), *words[1:])]
    line = " ".join(w if re.fullmatch(_NEEDS_NO_QUOTES, w) else f'"{w}"' for w in words)
    return f"& {line}" if powershell and line.startswith('"') else line


def lmem_hook_words(hook: Any) -> list[str] | None:
    """Return a handler's command if it calls any installation's `lmem hook` directly."""
    if not (isinstance(hook, dict) and isinstance(line := hook.get("command"), str)):
        return None
    try:
        if isinstance(hook.get("args"), list):
            program, *arguments = line, *map(str, hook["args"])
        else:
            line = line.replace("\\", "/") if is_windows() else line
            program, *arguments = shlex.split(line.removeprefix("& "))
    except ValueError:
        return None
    is_lmem = ntpath.basename(program).lower() in ("lmem", "lmem.exe")
    is_module = "-m" in arguments[:2] and "lmem_tui" in arguments[1:3]
    return [program, *arguments] if (is_lmem or is_module) and arguments[-1:] == ["hook"] else None


def _short_path(program: str) -> str:
    """Return the program's path with its folder's 8.3 name, which has no spaces to quote."""
    if sys.platform == "win32" and " " in program:
        import ctypes

        folder, name = os.path.split(program)
        buffer = ctypes.create_unicode_buffer(1024)
        if 0 < ctypes.windll.kernel32.GetShortPathNameW(folder, buffer, len(buffer)) < len(buffer):
            return os.path.join(buffer.value, name)
    return program
