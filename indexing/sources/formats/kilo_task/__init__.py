"""Kilo Code's tasks until April 2026, which have Cline's format."""

from indexing.sources.formats.cline_tasks import TOOLS, extension_folders, sniff_task, task_files
from indexing.sources.spec import SourceSpec

_EXTENSION = "kilocode.kilo-code"

SPEC = SourceSpec(
    name="kilo-task",
    assistant="Kilo Code",
    reader=f"{__name__}.reader",
    roots=lambda: extension_folders(_EXTENSION),
    discover=lambda: task_files(extension_folders(_EXTENSION), "kilo-task"),
    newest_first=True,
    owns_path=lambda path: "kilocode" in path or "kilo-code" in path,
    sniff_json=sniff_task,
    tools=TOOLS,
)
