"""What has been read with which reader versions and settings, and the migration from format 1.

Losing this state is harmless: everything is read again, and nothing is appended twice.
"""

import os
from contextlib import suppress

import msgspec

from indexing.archive import files
from indexing.archive.paths import FORMAT, ArchivePaths
from indexing.index.cursors import paths_in_any_index
from indexing.message import make_id
from indexing.records import dumps, loads
from indexing.settings import Settings
from indexing.sources.registry import specs


class RepairState(msgspec.Struct):
    """The contents of `repair.json`."""

    versions: dict[str, int] = {}
    """By source, the reader version that its records have been corrected to."""
    reached: dict[str, tuple[int, int, int]] = {}
    """By source, for an unfinished repair: its version, its number of groups, and those done."""
    selection: str = ""
    """A hash of the settings that decided what to keep of the files that are marked as read."""
    earlier_files: list[str] = []
    """Files that were read before originals were kept."""
    deferred: list[tuple[str, str]] = []
    """The source and session of originals that a hook kept, having no time for their records."""

    def stale_sources(self) -> list[str]:
        """Return the sources whose reader is newer than their records."""
        return [name for name, spec in specs().items() if self.versions.get(name, 0) < spec.version]


def load(paths: ArchivePaths) -> RepairState:
    """Return the stored state, or one in which everything is due."""
    with suppress(OSError, ValueError), open(paths.repair_state, "rb") as file:
        return msgspec.convert(loads(file.read()), RepairState)
    return RepairState()


def save(paths: ArchivePaths, state: RepairState) -> None:
    """Store the state. Needs the writer's lock."""
    files.replace(paths.repair_state, [dumps(state), b"\n"])


def selection(settings: Settings) -> str:
    """Hash the settings that decide what is kept."""
    config = settings.config
    return make_id(
        config.originals.enabled, config.sources.exclude, config.sources.exclude_projects
    )


def is_due(paths: ArchivePaths, settings: Settings) -> bool:
    """Return True if `WriteSession.repair` has work to do."""
    if paths.read_only() or not (os.path.exists(paths.repair_state) or files.listed(paths.days)):
        return False
    state = load(paths)
    return bool(state.stale_sources() or state.earlier_files) or (
        state.selection != selection(settings)
    )


def mark_due(paths: ArchivePaths, sources: set[str]) -> None:
    """Have these sources repaired again, since records of an older reader have arrived."""
    state = load(paths)
    if sources & (state.versions.keys() | state.reached.keys()):
        for name in sources:
            state.versions.pop(name, None)
            state.reached.pop(name, None)
        save(paths, state)


def defer(paths: ArchivePaths, sessions: set[tuple[str, str]]) -> None:
    """Record that these sessions' originals hold records which the day files may lack."""
    state = load(paths)
    if not sessions.issubset(state.deferred):
        state.deferred = sorted(sessions.union(state.deferred))
        save(paths, state)


def prepare(paths: ArchivePaths, settings: Settings) -> None:
    """Migrate from format 1, or start a new archive's state. Call it before the index is opened.

    The old index names the files that were imported, and is about to be replaced. The format is
    raised last, so a migration that is killed is done again.
    """
    if paths.format() < FORMAT:
        known = load(paths).earlier_files + paths_in_any_index(paths)
        save(paths, RepairState(earlier_files=list(dict.fromkeys(known))))
        paths.write_format()
    elif not (os.path.exists(paths.repair_state) or files.listed(paths.days)):
        versions = {name: spec.version for name, spec in specs().items()}
        save(paths, RepairState(versions, selection=selection(settings)))
