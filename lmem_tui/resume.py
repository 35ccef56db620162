"""The command that resumes a session in its own assistant."""

import os
import re
import shlex

from indexing.errors import LmemError
from indexing.facade.ingest import source_spec
from indexing.memory import SessionRow
from lmem_tui.formatting import one_line


def resume_command(session: SessionRow) -> str:
    """Return a shell command, or for a web assistant the conversation's address."""
    spec = source_spec(session.source)
    template = spec.resume_command or spec.resume_url
    # It will be pasted into a shell, and the names come from files.
    if template is None or not re.fullmatch(r"\w[\w.-]*", session.name, re.ASCII):
        raise LmemError(f"this session, from {one_line(session.source)}, cannot be resumed")
    command, folder = template.format(session.name), session.project
    if not spec.resume_command or not folder or not folder.isprintable():
        return command
    if os.name == "nt":
        return command if re.search('["%$`]', folder) else f'cd "{folder}" && {command}'
    return f"cd {shlex.quote(folder)} && {command}"
