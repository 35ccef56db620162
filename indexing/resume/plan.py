"""Working out how a session can be resumed on this machine, or why it cannot."""

import os
import shutil

import msgspec

from indexing.archive.paths import ArchivePaths
from indexing.errors import LmemError
from indexing.index.catalog import NO_SESSION, SessionRow
from indexing.originals.store import IMPORTED, Original, OriginalStore
from indexing.resume.command import ResumeCommand, command_to_resume
from indexing.sources.filesystem import is_database_path
from indexing.sources.registry import spec_for
from indexing.sources.replay import latest, of_sessions
from indexing.sources.spec import SourceSpec


class ResumePlan(msgspec.Struct, frozen=True):
    """How to resume a session here."""

    session: str
    source: str
    command: ResumeCommand
    program: str | None = None
    """The path of the assistant's program, if it is installed."""
    missing: tuple[Original, ...] = ()
    """The deleted files to put back first, the session's own transcript leading."""
    deleted: bool = False
    """Whether the transcript itself is missing, rather than only subagents or side files."""
    obstacles: tuple[str, ...] = ()
    """Why it cannot be resumed, each with what to do instead."""


def plan_resume(paths: ArchivePaths, row: SessionRow) -> ResumePlan:
    """Return how to resume a session. Changes nothing."""
    source, session, spec = row.source, row.name, spec_for(row.source)
    if session.startswith(NO_SESSION):
        raise LmemError("these messages belong to no session, so there is none to resume")
    instead = (
        f"`lmem show {session}` prints the session, and `lmem export session:{session} -o FILE.md` "
        "saves it to give to a new one."
    )
    try:
        command = usable_command(paths, row)
    except LmemError as error:
        raise LmemError(f"{error}. {instead}") from None
    if command.url:
        advice = f"This is from a {spec.assistant} export: continue it at {command.url}. {instead}"
        return ResumePlan(session, source, command, obstacles=(advice,))
    store = OriginalStore(paths)
    obstacles = []
    if command.folder and not (os.path.isabs(command.folder) and os.path.isdir(command.folder)):
        obstacles.append(
            f"The session's folder, {command.folder}, does not exist on this machine. Create it or "
            f"check the project out there, and try again; or else {instead}"
        )
    if not (program := shutil.which(command.arguments[0])):
        obstacles.append(
            f"{spec.assistant}'s program, `{command.arguments[0]}`, is not on the PATH. Install it "
            f"and try again; or else {instead}"
        )
    home = assistant_folder(spec) or ""
    own, reason = _session_files(store, spec, session)
    missing = tuple(o for o in own if not os.path.lexists(os.path.join(home, o.path)))
    if reason:
        obstacles.append(f"{reason} {instead}")
    path = os.path.abspath(program) if program else None
    deleted = bool(missing) and missing[0] is own[0]
    return ResumePlan(session, source, command, path, missing, deleted, tuple(obstacles))


def usable_command(paths: ArchivePaths, row: SessionRow) -> ResumeCommand:
    """Return the command that resumes a session. Raises LmemError if no command can."""
    command, spec = command_to_resume(row), spec_for(row.source)
    if spec.editor_only:
        kept = of_sessions(OriginalStore(paths).all(row.source), row.source, [row.name])
        if (names := [original.path for original in kept]) and spec.editor_only(names):
            raise LmemError(f"{spec.assistant} reopens this session only in the editor")
    return command


def assistant_folder(spec: SourceSpec) -> str | None:
    """Return the folder on this machine from which the paths of a source's originals start."""
    return next(iter(spec.roots()), None) if spec.roots else None


def _session_files(
    store: OriginalStore, spec: SourceSpec, session: str
) -> tuple[list[Original], str | None]:
    """Return the originals that belong in the assistant's folder, or why they cannot go there."""
    home = assistant_folder(spec)
    if not (home and spec.discover):
        return [], None
    present = [file.path for file in spec.discover() if file.format == spec.name]
    kept = latest(of_sessions(store.all(spec.name), spec.name, [session]))
    kept = [original for original in kept if not original.shared]
    if (spec.session_rows or spec.session_dump) and not any(o.kind == "file" for o in kept):
        if _in_database(spec, present, session):
            return [], None
        if spec.session_dump:
            return [], (
                f"{spec.assistant}'s command line does not have this session. If it was held in "
                "the editor, reopen it there."
            )
        return [], (
            f"{spec.assistant} no longer has this session, and lmem does not write to its database."
        )
    own = sorted(
        (original for original in kept if original.kind == "file"),
        key=lambda o: (not _names(o.path, session), o.path.count("/"), -o.mtime_ns),
    )
    if not own:
        # A session with a database of its own has a folder of its name.
        if any(_names(path, session) or session in path.split(os.sep) for path in present):
            return [], None
        return [], "The transcript is not on this machine, and lmem kept no original of it."
    transcript = own[0]
    if not os.path.lexists(os.path.join(home, transcript.path)):
        # Assistants move and compress transcripts, and a second copy would confuse them.
        if _identity(transcript.path, session) in (_identity(path, session) for path in present):
            return [], None
        placeable = [o for o in own if _base_name(o.path) == _base_name(transcript.path)]
        if not (placeable := [o for o in placeable if not o.path.startswith(IMPORTED)]):
            return [], (
                f"The transcript was imported from outside {spec.assistant}'s folder, so its place "
                f"is unknown. `lmem export session:{session} --format original -o DIR` saves it."
            )
        transcript = placeable[0]
    # A peer or a backup chose these paths, so none may reach the assistant's settings.
    beside = transcript.path.rpartition("/")[0] + "/"
    others = [
        original
        for original in kept
        if original is not transcript
        and original.kind in ("file", "side")
        and original.path.startswith(beside)
    ]
    return [transcript, *others], None


def _names(path: str, session: str) -> bool:
    """Return True if a file is named after a session, which some assistants shorten to 8."""
    name = _base_name(path).rpartition(".")[0]
    return name == session or name.endswith((f"-{session}", f"-{session[:8]}"))


def _identity(path: str, session: str) -> tuple[str, bool]:
    """Return what a transcript keeps when it moves: its name, and a folder named for the session.

    Some assistants give every session's transcript the same name.
    """
    in_own_folder = any(session in part for part in path.replace(os.sep, "/").split("/")[:-1])
    return _base_name(path), in_own_folder


def _base_name(path: str) -> str:
    return os.path.basename(path).removesuffix(".zst")


def _in_database(spec: SourceSpec, present: list[str], session: str) -> bool:
    """Return True if one of an assistant's databases or folders holds a session."""
    from indexing.sources.readers.sqlite import has_session

    return any(
        session in path
        or (is_database_path(path) and has_session(path, spec.session_rows, session))
        for path in present
    )
