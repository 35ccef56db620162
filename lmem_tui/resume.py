"""The command that resumes a session in its own assistant."""

import os
import re
import shlex

from indexing.errors import LmemError
from indexing.facade.timeline import SessionRow
from lmem_tui.formatting import one_line

_COMMANDS = {
    "claude-code": "claude --resume {}",
    "codex": "codex resume {}",
    "gemini": "gemini --resume {}",
    "opencode": "opencode --session {}",
}
_ADDRESSES = {"chatgpt": "https://chatgpt.com/c/{}", "claude-ai": "https://claude.ai/chat/{}"}


def resume_command(session: SessionRow) -> str:
    """Return a shell command, or for a web assistant the conversation's address."""
    template = (_COMMANDS | _ADDRESSES).get(session.source)
    # It will be pasted into a shell, and the names come from files.
    if template is None or not re.fullmatch(r"\w[\w.-]*", session.name, re.ASCII):
        raise LmemError(f"this session, from {one_line(session.source)}, cannot be resumed")
    command, folder = template.format(session.name), session.project
    if session.source in _ADDRESSES or not folder or not folder.isprintable():
        return command
    if os.name == "nt":
        return command if re.search('["%$`]', folder) else f'cd "{folder}" && {command}'
    return f"cd {shlex.quote(folder)} && {command}"
