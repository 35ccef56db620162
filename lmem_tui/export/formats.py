"""Turning selected messages into the bytes of an export."""

from collections.abc import Iterable, Iterator

from indexing.memory import dumps
from lmem_tui.export.reader import ExportReader, StoredMessage
from lmem_tui.transcript import TranscriptFormatter

SUFFIXES = {"md": ".md", "text": ".txt", "jsonl": ".jsonl", "html": ".html"}


def format_for(path: str, default: str = "md") -> str:
    """Return the format that a file's name implies."""
    return next((name for name, end in SUFFIXES.items() if path.lower().endswith(end)), default)


def export_chunks(
    reader: ExportReader, stored: Iterable[StoredMessage], format: str
) -> Iterator[bytes]:
    """Yield messages in one of the formats of `SUFFIXES`."""
    stored = ((ref, reader.masked(message)) for ref, message in stored)
    if format == "jsonl":
        yield from (dumps(message) + b"\n" for _, message in stored)
        return
    if format == "html":
        from lmem_tui.export.html_page import html_page

        parts = html_page(reader, stored)
    else:
        transcript = TranscriptFormatter(reader, reader.zone, markdown=format == "md")
        parts = (transcript.message(ref, message) for ref, message in stored)
    yield from (part.encode("utf-8", "backslashreplace") for part in parts)
