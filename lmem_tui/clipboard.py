"""Copying text to the user's clipboard: by a native command, tmux or OSC 52."""

import os
import shutil
import subprocess
import sys
from base64 import b64encode
from collections.abc import Callable

from indexing.errors import LmemError
from lmem_tui.formatting import size_label

OSC52 = "OSC 52"
TMUX = "tmux"
# Terminals drop longer sequences silently; 100,000 encoded bytes is the customary limit.
OSC52_MAX_BYTES = 74_994
_COMMANDS = {
    "pbcopy": ["pbcopy"],
    "wl-copy": ["wl-copy", "--type", "text/plain;charset=utf-8"],
    "xclip": ["xclip", "-selection", "clipboard"],
    "xsel": ["xsel", "-ib"],
    "clip.exe": ["clip.exe"],
}


class NoClipboardError(LmemError):
    """No route can carry the text."""


def available_routes() -> list[str]:
    """Return the ways of copying that should work here, best first."""
    routes = [name for name in _native_candidates() if shutil.which(name)]
    if os.environ.get("TMUX"):  # as configured by default, tmux drops an application's OSC 52
        return [*routes, TMUX] if shutil.which(TMUX) else routes
    return routes if _terminal_ignores_osc52() else [*routes, OSC52]


def copy(text: str, send: Callable[[str], None] | None) -> str:
    """Copy text and return its size and the route used. `send` writes to the terminal."""
    data = text.encode("utf-8", "backslashreplace")
    routes, size = available_routes(), size_label(len(data))
    native = next(
        (name for name in routes if name in _COMMANDS and _copy_natively(name, data)), None
    )
    # -w, from tmux 3.2, also hands the buffer to the terminal that tmux runs in.
    tmux = TMUX in routes and (
        _run([TMUX, "load-buffer", "-w", "-"], data) or _run([TMUX, "load-buffer", "-"], data)
    )
    if native or tmux:
        used = [name for name in (native, "the tmux buffer" if tmux else None) if name]
        return f"{size} by {' and '.join(used)}"
    if OSC52 not in routes or send is None:
        raise NoClipboardError("no clipboard can be reached from this terminal")
    if len(data) > OSC52_MAX_BYTES:
        raise NoClipboardError(f"{size} is more than a terminal accepts by {OSC52}")
    send(f"\x1b]52;c;{b64encode(data).decode()}\a")
    return f"{size} by {OSC52}, which the terminal does not confirm"


def _native_candidates() -> list[str]:
    display = os.environ.get("DISPLAY", "")
    if os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY"):
        # The commands would reach this machine's clipboard, unless X is forwarded.
        return ["xclip", "xsel"] if display.startswith("localhost:") else []
    wayland = ["wl-copy"] if os.environ.get("WAYLAND_DISPLAY") else []
    return ["pbcopy", *wayland, *(["xclip", "xsel"] if display else []), "clip.exe"]


def _terminal_ignores_osc52() -> bool:
    get = os.environ.get
    return (
        get("TERM_PROGRAM") == "Apple_Terminal"
        or get("TERM") in ("linux", "dumb")
        or bool(get("VTE_VERSION") or get("STY"))
        or get("KONSOLE_VERSION", "241200") < "241200"
    )


def _copy_natively(name: str, data: bytes) -> bool:
    if name == "clip.exe":  # it recognises UTF-16 by itself, and pastes a byte-order mark as text
        data = data.decode().encode("utf-16-le")
    return _run(_COMMANDS[name], data)


def _run(command: list[str], data: bytes) -> bool:
    # pbcopy reads in the locale's encoding. xclip and wl-copy linger, and would hold a pipe open.
    env = {**os.environ, "LC_ALL": "en_US.UTF-8"} if sys.platform == "darwin" else None
    quiet = subprocess.DEVNULL
    try:
        done = subprocess.run(command, input=data, stdout=quiet, stderr=quiet, timeout=5, env=env)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
