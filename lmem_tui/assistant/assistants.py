"""Where each assistant keeps its MCP servers and hooks, and in what form."""

import glob
import os
import shutil
import sys
from typing import Any, Literal, NamedTuple

ASSISTANT_NAMES = (
    "claude-code",
    "codex",
    "gemini",
    "opencode",
    "cursor",
    "copilot",
    "claude-desktop",
)
# Above the hook's own limit, so that it is the hook that stops, and logs why.
TIMEOUT_SECONDS = 15
_CODEX_END_SECONDS = 3  # the most that it allows
_CLAUDE_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")


class Assistant(NamedTuple):
    """One assistant's user-level settings."""

    name: str
    title: str
    folder: str
    program: str
    server_file: str
    server_key: str = "mcpServers"
    server_fields: dict[str, Any] = {}  # noqa: RUF012 - never changed
    hooks_file: str = ""
    hook_style: Literal["grouped", "flat", "plugin"] = "grouped"
    events: tuple[str, ...] = ()
    """Its names for: start, prompt (if it takes context then), turn's end, compaction and end."""
    handler_fields: dict[str, Any] = {"type": "command"}  # noqa: RUF012 - never changed
    owns_hooks_file: bool = False
    allows_comments: bool = False
    uses_powershell: bool = False
    off_switch: tuple[str, bool] | None = None
    """A setting, and the value of it that keeps hooks from running."""
    advice: str = ""
    """What the person still has to do, if it is more than starting a session."""

    def is_installed(self) -> bool:
        """Return True if its folder exists or its program is on the PATH."""
        return os.path.isdir(self.folder) or bool(self.program and shutil.which(self.program))

    def timeout(self, event: str) -> dict[str, int]:
        """Return a handler's time limit, under this assistant's name and in its unit."""
        if self.name == "gemini":
            return {"timeout": 1000 * TIMEOUT_SECONDS}
        if (self.name, event) == ("codex", "SessionEnd"):
            return {"timeout": _CODEX_END_SECONDS}
        return {"timeoutSec" if self.name == "copilot" else "timeout": TIMEOUT_SECONDS}


def assistants() -> list[Assistant]:
    """Return every assistant, with the paths that the environment now implies."""
    join = os.path.join
    claude = _folder("CLAUDE_CONFIG_DIR", "~/.claude")
    codex = _folder("CODEX_HOME", "~/.codex")
    gemini = join(_folder("GEMINI_CLI_HOME", "~"), ".gemini")
    opencode = join(_folder("XDG_CONFIG_HOME", "~/.config"), "opencode")
    commented = join(opencode, "opencode.jsonc")
    cursor = _folder("", "~/.cursor")
    copilot = _folder("COPILOT_HOME", "~/.copilot")
    desktop = _claude_desktop_folder()
    return [
        Assistant(
            "claude-code",
            "Claude Code",
            claude,
            "claude",
            server_file=join(_folder("CLAUDE_CONFIG_DIR", "~"), ".claude.json"),
            hooks_file=join(claude, "settings.json"),
            events=_CLAUDE_EVENTS,
            off_switch=("disableAllHooks", True),
        ),
        Assistant(
            "codex",
            "Codex",
            codex,
            "codex",
            server_file=join(codex, "config.toml"),
            server_key="mcp_servers",
            hooks_file=join(codex, "hooks.json"),
            events=_CLAUDE_EVENTS,
            off_switch=("features.hooks", False),
            advice="Codex skips new hooks until you trust them: start it and open /hooks.",
        ),
        Assistant(
            "gemini",
            "Gemini CLI",
            gemini,
            "gemini",
            server_file=join(gemini, "settings.json"),
            hooks_file=join(gemini, "settings.json"),
            events=("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd"),
            handler_fields={"type": "command", "name": "lmem"},
            allows_comments=True,
            uses_powershell=True,
            off_switch=("hooksConfig.enabled", False),
            advice="It takes effect in Gemini CLI's next session, in folders that you trust.",
        ),
        Assistant(
            "opencode",
            "OpenCode",
            opencode,
            "opencode",
            server_file=commented if os.path.exists(commented) else join(opencode, "opencode.json"),
            server_key="mcp",
            server_fields={"type": "local"},
            hooks_file=join(opencode, "plugins", "lmem.js"),
            hook_style="plugin",
            events=("session.created", "chat.message", "session.idle", "session.compacted"),
            allows_comments=True,
            advice="Restart OpenCode. Version 2 gets the server only: the plugin is for version 1.",
        ),
        Assistant(
            "cursor",
            "Cursor",
            cursor,
            "cursor",
            server_file=join(cursor, "mcp.json"),
            server_fields={"type": "stdio"},
            hooks_file=join(cursor, "hooks.json"),
            hook_style="flat",
            events=("sessionStart", "stop", "preCompact", "sessionEnd"),
            handler_fields={},
            allows_comments=True,
            uses_powershell=True,
        ),
        Assistant(
            "copilot",
            "Copilot",
            copilot,
            "copilot",
            server_file=join(copilot, "mcp-config.json"),
            server_fields={"type": "stdio", "tools": ["*"]},
            hooks_file=join(copilot, "hooks", "lmem.json"),
            hook_style="flat",
            # Spelled this way, both the CLI and VS Code send the event's name.
            events=_CLAUDE_EVENTS,
            owns_hooks_file=True,
            allows_comments=True,
            uses_powershell=True,
        ),
        Assistant(
            "claude-desktop",
            "Claude Desktop",
            desktop,
            "",
            server_file=join(desktop, "claude_desktop_config.json"),
            advice="Quit Claude Desktop and start it again.",
        ),
    ]


def _folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def _claude_desktop_folder() -> str:
    if sys.platform == "darwin":
        return _folder("", "~/Library/Application Support/Claude")
    if sys.platform == "win32":
        # The packaged app reads its own folder, and silently ignores the usual one.
        local = glob.escape(_folder("LOCALAPPDATA", "~/AppData/Local"))
        packaged = glob.glob(os.path.join(local, "Packages/Claude_*/LocalCache/Roaming/Claude"))
        usual = os.path.join(_folder("APPDATA", "~/AppData/Roaming"), "Claude")
        return min(packaged, default=usual)
    return os.path.join(_folder("XDG_CONFIG_HOME", "~/.config"), "Claude")
