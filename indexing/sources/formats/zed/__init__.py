"""The threads of Zed's agent panel."""

import os
import sys
from collections.abc import Iterator

from indexing.sources.filesystem import env_folder, stat_database
from indexing.sources.spec import Confidence, DatabaseSchema, SourceFile, SourceSpec

COLUMNS = {"id", "summary", "updated_at", "data_type", "data"}
_DATABASE = "threads.db"


def _roots() -> list[str]:
    if sys.platform == "darwin":
        homes = [os.path.expanduser("~/Library/Application Support/Zed")]
    elif sys.platform == "win32":
        homes = [os.path.join(env_folder("LOCALAPPDATA", "~/AppData/Local"), "Zed")]
    else:
        flatpak = os.path.expanduser("~/.var/app/dev.zed.Zed/data/zed")
        homes = [os.path.join(env_folder("XDG_DATA_HOME", "~/.local/share"), "zed"), flatpak]
    return [os.path.join(home, "threads") for home in homes]


def _discover() -> Iterator[SourceFile]:
    for folder in _roots():
        yield from stat_database(os.path.join(folder, _DATABASE), SPEC.name)


def _sniff_database(schema: DatabaseSchema) -> Confidence:
    return Confidence.CERTAIN if COLUMNS.issubset(schema.get("threads", ())) else Confidence.NONE


def _session_dump(path: str, session: str) -> bytes:
    from indexing.sources.formats.zed.reader import dump_thread

    return dump_thread(path, session)


SPEC: SourceSpec = SourceSpec(
    name="zed",
    assistant="Zed",
    reader=f"{__name__}.reader",
    roots=_roots,
    discover=_discover,
    claims_file=lambda name: name == _DATABASE,
    sniff_database=_sniff_database,
    session_dump=_session_dump,
    tools={
        "shell": ("terminal",),
        "edit": ("edit_file", "streaming_edit_file"),
        "write": ("write_file", "create_file"),
        "read": ("read_file",),
        "search": ("grep", "find_path", "list_directory", "regex_search", "path_search"),
        "web": ("fetch", "web_search", "search_web"),
        "todo": ("update_plan",),
        "subagent": ("spawn_agent", "subagent"),
    },
)
