"""The command that resumes a session. Kept light, since `indexing.memory` exports it."""

import re
from typing import NamedTuple

from indexing.errors import LmemError
from indexing.index.catalog import SessionRow


class ResumeCommand(NamedTuple):
    """What resumes a session: a program's arguments and its folder, or else a web address."""

    arguments: tuple[str, ...] = ()
    folder: str | None = None
    url: str | None = None


def command_to_resume(session: SessionRow) -> ResumeCommand:
    """Return the command that resumes a session. Raises LmemError if there is none."""
    from indexing.sources.registry import spec_for

    spec, name, folder = spec_for(session.source), session.name, session.project
    if not (spec.resume_command or spec.resume_url):
        raise LmemError(f"this session, from {session.source[:80]!r}, cannot be resumed")
    # The names come from files, and must not pass for an option or for shell syntax.
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise LmemError(f"this session's id is not one that {spec.assistant} can resume")
    if not spec.resume_command:
        return ResumeCommand(url=(spec.resume_url or "").format(name))
    usable = folder and folder.isprintable() and not folder.startswith("-")
    return ResumeCommand(
        tuple(spec.resume_command.format(name).split()), folder if usable else None
    )
