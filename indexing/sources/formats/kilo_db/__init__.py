"""Kilo Code's database since April 2026, which is in OpenCode's format."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, list_folder, stat_database
from indexing.sources.formats import opencode
from indexing.sources.spec import SourceFile, SourceSpec


def _home() -> str:
    return os.path.join(env_folder("XDG_DATA_HOME", "~/.local/share"), "kilo")


def _configured() -> list[str]:
    name = os.environ.get("KILO_DB")
    return [os.path.join(_home(), name)] if name and name != ":memory:" else []


def _is_database_name(name: str) -> bool:
    return name.startswith("kilo") and name.endswith(".db")


def _discover() -> Iterator[SourceFile]:
    databases = [entry.path for entry in list_folder(_home()) if _is_database_name(entry.name)]
    for database in dict.fromkeys(databases + _configured()):
        yield from stat_database(database, SPEC.name)


SPEC: SourceSpec = SourceSpec(
    name="kilo-db",
    assistant="Kilo Code",
    reader=f"{__name__}.reader",
    roots=lambda: [_home(), *map(os.path.dirname, _configured())],
    discover=_discover,
    claims_file=_is_database_name,
    owns_path=lambda path: _is_database_name(os.path.basename(path)) or path in _configured(),
    sniff_database=opencode.SPEC.sniff_database,
    session_rows=opencode.SPEC.session_rows,
    tools=opencode.SPEC.tools,
    repeats="fork",
    resume_command="kilo --session {}",
)
