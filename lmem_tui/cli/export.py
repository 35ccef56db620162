"""The `export` command."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import groupby

import click

from indexing.archive import files
from indexing.clock import local_day
from indexing.errors import BusyError, LmemError
from indexing.memory import Memory, MessageRef, dumps
from indexing.message import Message
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import TAKES_A_QUERY, query_text
from lmem_tui.cli.output import warn
from lmem_tui.formatting import counted, visible
from lmem_tui.transcript import TranscriptFormatter

SUFFIXES = {"md": ".md", "text": ".txt", "jsonl": ".jsonl"}
StoredMessage = tuple[MessageRef, Message]


@click.command("export", context_settings=TAKES_A_QUERY)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "--format", type=click.Choice([*SUFFIXES, "original"]), help="Default: by the name, or md."
)
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder for one file per day.")
@click.option("--clipboard", is_flag=True, help="Copy it instead.")
@click.pass_obj
def export_command(
    context: GlobalOptions,
    words: tuple[str, ...],
    format: str | None,
    output: str | None,
    clipboard: bool,
) -> None:
    """Write out everything that a query selects, or the whole archive.

    \b
    lmem export yesterday --clipboard
    lmem export project:shop -o shop/
    lmem export --format jsonl > everything.jsonl
    lmem export --format original -o transcripts/
    """
    if clipboard and output:
        raise click.UsageError("give either --output or --clipboard")
    text = query_text(words)
    if format == "original":
        if not output or output == "-":
            raise click.UsageError("--format original writes files: give a folder with --output")
        with context.open_synced() as memory:
            if context.sync:
                with suppress(BusyError):
                    memory.ingest.repair(wait=0)  # an archive of format 1 gains its originals
            _save_originals(memory, text, os.path.expanduser(output))
        return
    by_name = (name for name, end in SUFFIXES.items() if (output or "").lower().endswith(end))
    format = format or next(by_name, "md")
    with context.open_synced() as memory:
        stored = memory.search.export(text)
        for note in stored.notes:
            warn(note)
        if clipboard:
            _copy(b"".join(_chunks(memory, stored, format)), len(stored))
        elif output and output != "-":
            _save(memory, stored, format, output)
            warn(f"wrote {counted(len(stored), 'message')} to {output}")
        else:
            for chunk in _chunks(memory, stored, format):
                safe = visible(chunk.decode()).encode() if sys.stdout.isatty() else chunk
                sys.stdout.buffer.write(safe)


def _chunks(memory: Memory, stored: Iterable[StoredMessage], format: str) -> Iterator[bytes]:
    transcript = TranscriptFormatter(memory.timeline, memory.settings.zone, markdown=format == "md")
    for ref, message in stored:
        if format == "jsonl":
            yield dumps(message) + b"\n"
        else:
            yield transcript.message(ref, message).encode("utf-8", "backslashreplace")


def _save(memory: Memory, stored: Iterable[StoredMessage], format: str, output: str) -> None:
    path = os.path.realpath(os.path.expanduser(output))
    if memory.search.is_inside_archive(path):
        raise LmemError(f"{output} is inside the archive; choose another place")
    if os.path.isdir(path) or output.endswith(("/", os.sep)):

        def day_of(pair: StoredMessage) -> date:
            return local_day(pair[0].at, memory.settings.zone)

        files.make_folder(path)
        for day, group in groupby(stored, day_of):
            name = os.path.join(path, f"{day}{SUFFIXES[format]}")
            files.replace(name, _chunks(memory, group, format))
    elif os.path.exists(output) and not os.path.isfile(output):  # a pipe or a device
        with open(output, "wb") as file:
            file.writelines(_chunks(memory, stored, format))
    else:
        files.replace(path, _chunks(memory, stored, format))


def _save_originals(memory: Memory, text: str, folder: str) -> None:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise LmemError(f"{folder} is not a folder")
    messages = None
    if text.strip():
        stored = memory.search.export(text)
        for note in stored.notes:
            warn(note)
        messages = (message for _, message in stored)
    report = memory.ingest.export_originals(folder, messages)
    warn(f"wrote {counted(report.files, 'file')} to {folder}")
    if report.altered:
        warn(f"text was forgotten or left out in {counted(report.altered, 'file')}")
    if report.sessions_without:
        warn(f"no original was kept for {counted(report.sessions_without, 'session')}")
    for problem in report.damaged:
        warn(problem)
    if report.damaged:
        raise LmemError(f"{counted(len(report.damaged), 'original')} could not be written")


def _copy(data: bytes, count: int) -> None:
    from lmem_tui.clipboard import NoClipboardError, copy

    if not count:
        warn("nothing matched, so the clipboard was left as it was")
        return

    def send(sequence: str) -> None:
        print(sequence, end="", file=sys.stderr, flush=True)

    try:
        route = copy(data.decode(), send if sys.stderr.isatty() else None)
    except NoClipboardError as error:
        raise LmemError(f"{error}; save it with --output FILE") from None
    warn(f"copied {counted(count, 'message')}, {route}")
