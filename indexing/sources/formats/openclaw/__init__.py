"""OpenClaw's sessions, which are in pi's format: in files, or in a database in newer builds."""

import os
from collections.abc import Iterator, Set

from indexing.sources.filesystem import env_folder, list_folder, scan_tree, stat_database
from indexing.sources.formats import rows_read_by
from indexing.sources.formats.pi import sniff_entry
from indexing.sources.spec import Confidence, DatabaseSchema, SourceFile, SourceSpec

_DATABASE = "openclaw-agent.sqlite"


def _agents() -> str:
    return os.path.join(env_folder("OPENCLAW_STATE_DIR", "~/.openclaw"), "agents")


def _is_copy(name: str) -> bool:
    return ".checkpoint." in name or ".trajectory." in name


def _is_archived(name: str) -> bool:
    return ".jsonl.reset" in name or ".jsonl.deleted" in name


def _discover() -> Iterator[SourceFile]:
    for agent in list_folder(_agents()):
        for file in scan_tree(os.path.join(agent.path, "sessions"), SPEC.name, ("",)):
            name = os.path.basename(file.path)
            if (name.endswith(".jsonl") or _is_archived(name)) and not _is_copy(name):
                yield file
        yield from stat_database(os.path.join(agent.path, "agent", _DATABASE), SPEC.name)


def _owns_path(path: str) -> bool:
    parts = path.replace("\\", "/").split("/")
    in_agent = parts[-4:-3] == ["agents"] and parts[-2] == "sessions"
    # Not anywhere in a name: pi names its folders after projects.
    is_named = any(part.lstrip(".").startswith("openclaw") for part in parts)
    return in_agent or is_named or _is_archived(parts[-1])


def _redundant_files(names: Set[str], _is_home: bool) -> list[str]:
    return [name for name in names if name.endswith(".jsonl") and _is_copy(name)]


def _sniff_database(schema: DatabaseSchema) -> Confidence:
    matches = {"session_id", "seq", "event_json"} <= set(schema.get("transcript_events", ()))
    return Confidence.CERTAIN if matches else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="openclaw",
    assistant="OpenClaw",
    reader=f"{__name__}.reader",
    roots=lambda: [_agents()],
    discover=_discover,
    home_name=".openclaw",
    claims_file=lambda name: name == _DATABASE or (_is_archived(name) and not _is_copy(name)),
    redundant_files=_redundant_files,
    owns_path=_owns_path,
    sniff_json=sniff_entry,
    sniff_database=_sniff_database,
    session_rows={"transcript_events": "session_id"},
    session_dump=rows_read_by(f"{__name__}.reader"),
    tools={
        "shell": ("exec", "bash"),
        "edit": ("edit", "apply_patch"),
        "write": ("write",),
        "read": ("read",),
        "search": ("grep", "find", "ls"),
        "web": ("web_search", "web_fetch", "browser"),
        "subagent": ("sessions_spawn",),
    },
    repeats="fork",
)
