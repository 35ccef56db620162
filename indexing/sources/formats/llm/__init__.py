"""The log database of the `llm` command."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, stat_database
from indexing.sources.formats import rows_read_by
from indexing.sources.spec import Confidence, DatabaseSchema, SourceFile, SourceSpec


def _homes() -> list[str]:
    if os.environ.get("LLM_USER_PATH"):
        return [env_folder("LLM_USER_PATH", "")]
    parents = (
        env_folder("XDG_CONFIG_HOME", "~/.config"),
        os.path.expanduser("~/Library/Application Support"),
        env_folder("APPDATA", "~/AppData/Roaming"),
    )
    return [os.path.join(parent, "io.datasette.llm") for parent in parents]


def _discover() -> Iterator[SourceFile]:
    for home in _homes():
        yield from stat_database(os.path.join(home, "logs.db"), SPEC.name)


def _sniff_database(schema: DatabaseSchema) -> Confidence:
    old = {"prompt", "response", "conversation_id"} <= set(schema.get("responses", ()))
    new = {"thread_id", "tip_message_hash"} <= set(schema.get("turns", ()))
    return Confidence.CERTAIN if old or new else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="llm",
    assistant="llm",
    reader=f"{__name__}.reader",
    roots=_homes,
    discover=_discover,
    claims_file=lambda name: name == "logs.db",
    redundant_files=lambda names, _is_home: ["keys.json"] if "logs.db" in names else [],
    sniff_database=_sniff_database,
    session_rows={"responses": "conversation_id", "turns": "thread_id"},
    session_dump=rows_read_by(f"{__name__}.reader"),
    resume_command="llm chat --cid {}",
)
