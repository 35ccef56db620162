"""One package per source, each with a `SPEC`. Plain modules here hold code that sources share."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from indexing.message import Message


def corrections(module: str) -> "Callable[[Message], Message]":
    """Return a `SourceSpec.correct` that calls a module's `correct`, importing it on first use."""

    def correct(record: "Message") -> "Message":
        return record if record.forgotten else import_module(module).correct(record)

    return correct


def rows_read_by(reader: str) -> Callable[[str, str], bytes]:
    """Return a `SourceSpec.session_dump` of the rows that a reader's `session_events` selects."""

    def dump(path: str, session: str) -> bytes:
        from indexing.sources.formats.session_tables import dump_session

        return dump_session(path, session, import_module(reader).session_events)

    return dump
