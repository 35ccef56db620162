"""The public interface for source plug-ins. See docs/adding-a-source.md.

Importing it loads no reader, so a plug-in's spec may use it: the names that only readers need are
imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from indexing.sources.filesystem import env_folder, scan_tree, stat_database, stat_file
from indexing.sources.spec import Confidence, Retention, SourceFile, SourceSpec, has_keys

if TYPE_CHECKING:
    from indexing.message import Message, make_id
    from indexing.sources.builder import MessageBuilder
    from indexing.sources.events import Blob, ReadNote, ReadProblem, SourceEvent
    from indexing.sources.inputs import SourceInput, side_file
    from indexing.sources.readers.file_shape import first_time
    from indexing.sources.readers.json_lines import JsonLinesReader
    from indexing.sources.readers.json_values import as_string, render
    from indexing.sources.readers.sqlite import open_database

__all__ = [
    "Blob", "Confidence", "JsonLinesReader", "Message", "MessageBuilder", "ReadNote", "ReadProblem",
    "Retention", "SourceEvent", "SourceFile", "SourceInput", "SourceSpec", "as_string",
    "env_folder", "first_time", "has_keys", "make_id", "open_database", "render", "scan_tree",
    "side_file", "stat_database", "stat_file",
]  # fmt: skip

_FOR_READERS = {
    "indexing.message": ("Message", "make_id"),
    "indexing.sources.builder": ("MessageBuilder",),
    "indexing.sources.events": ("Blob", "ReadNote", "ReadProblem", "SourceEvent"),
    "indexing.sources.inputs": ("SourceInput", "side_file"),
    "indexing.sources.readers.file_shape": ("first_time",),
    "indexing.sources.readers.json_lines": ("JsonLinesReader",),
    "indexing.sources.readers.json_values": ("as_string", "render"),
    "indexing.sources.readers.sqlite": ("open_database",),
}


def __getattr__(name: str) -> Any:
    for module, names in _FOR_READERS.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
