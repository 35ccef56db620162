"""Roo Code's tasks, which have Cline's format."""

import os
from contextlib import suppress

from indexing.sources.formats.cline_tasks import TOOLS, extension_folders, sniff_task, task_files
from indexing.sources.spec import SourceSpec

_EXTENSION = "rooveterinaryinc.roo-cline"
_SETTING = r'(?m)^[^/\n]*"roo-cline\.customStoragePath"\s*:\s*"([^"]+)"'


def _roots() -> list[str]:
    folders = extension_folders(_EXTENSION)
    moved = [path for folder in folders if os.path.isdir(folder) and (path := _moved_to(folder))]
    return [
        *folders,
        *moved,
        os.path.expanduser(os.path.join("~", ".vscode-mock", "global-storage")),
    ]


def _moved_to(folder: str) -> str | None:
    """Return the storage folder that the editor's settings name. They are JSON with comments."""
    import re

    settings = os.path.join(os.path.dirname(os.path.dirname(folder)), "settings.json")
    with suppress(OSError), open(settings, encoding="utf-8", errors="replace") as file:
        if "roo-cline.customStoragePath" in (text := file.read()):
            found = re.search(_SETTING, text)
            return os.path.expanduser(found[1].replace("\\\\", "\\")) if found else None
    return None


def _owns_path(path: str) -> bool:
    beside = os.path.join(os.path.dirname(path), "history_item.json")
    named = _EXTENSION in path.lower() or ".vscode-mock" in path
    return named or ("kilocode" not in path and os.path.exists(beside))


SPEC: SourceSpec = SourceSpec(
    name="roo",
    assistant="Roo Code",
    reader=f"{__name__}.reader",
    roots=_roots,
    discover=lambda: task_files(_roots(), "roo"),
    newest_first=True,
    owns_path=_owns_path,
    sniff_json=sniff_task,
    tools=TOOLS,
)
