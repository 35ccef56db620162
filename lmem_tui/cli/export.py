"""The `export` command."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import groupby

import click

from indexing.archive import files
from indexing.clock import local_day
from indexing.errors import BusyError, LmemError
from indexing.memory import Memory
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import TAKES_A_QUERY, query_text
from lmem_tui.cli.output import warn
from lmem_tui.export.formats import SUFFIXES, export_chunks, format_for
from lmem_tui.export.handoff import MIN_BUDGET, handoff
from lmem_tui.export.masking import SecretMasker
from lmem_tui.export.reader import ExportReader, StoredMessage
from lmem_tui.formatting import counted, visible


@click.command("export", context_settings=TAKES_A_QUERY)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "--format", type=click.Choice([*SUFFIXES, "original"]), help="Default: by the name, or md."
)
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder for one file per day.")
@click.option("--clipboard", is_flag=True, help="Copy it instead.")
@click.option("--mask", is_flag=True, help="Replace likely keys and passwords.")
@click.option(
    "--budget", type=click.IntRange(min=MIN_BUDGET), metavar="CHARS",
    help="Write a hand-off for another assistant, of at most this many characters.",
)  # fmt: skip
@click.pass_obj
def export_command(
    context: GlobalOptions,
    words: tuple[str, ...],
    format: str | None,
    output: str | None,
    clipboard: bool,
    mask: bool,
    budget: int | None,
) -> None:
    """Write out everything that a query selects, or the whole archive.

    \b
    lmem export yesterday --clipboard
    lmem export project:shop -o shop/
    lmem export session:5f1c --mask -o session.html
    lmem export last session --budget 8000 --clipboard
    lmem export --format jsonl > everything.jsonl
    lmem export --format original -o transcripts/
    """
    if clipboard and output:
        raise click.UsageError("give either --output or --clipboard")
    text = query_text(words)
    format = format or format_for(output or "")
    if budget and (format not in ("md", "text") or _is_folder(output)):
        raise click.UsageError("--budget writes one file of text or Markdown")
    if format == "original":
        if mask:
            raise click.UsageError("originals are exact copies, so --mask cannot apply to them")
        if not output or output == "-":
            raise click.UsageError("--format original writes files: give a folder with --output")
        with context.open_synced() as memory:
            if context.sync:
                with suppress(BusyError):
                    memory.ingest.repair(wait=0)  # an archive of format 1 gains its originals
            _save_originals(memory, text, os.path.expanduser(output))
        return
    with context.open_synced() as memory:
        stored, secrets = memory.search.export(text), SecretMasker()
        for note in stored.notes:
            warn(note)
        for _, message in stored if mask else ():
            secrets.scan(message)
        reader = ExportReader(memory, secrets if mask else None)

        def chunks(some: Iterable[StoredMessage]) -> Iterator[bytes]:
            if budget:
                secrets.scan(chosen := visible(handoff(reader, some, budget)))
                yield chosen.encode()
            else:
                yield from export_chunks(reader, some if mask else _scanned(some, secrets), format)

        if clipboard:
            _copy(b"".join(chunks(stored)), len(stored))
        elif output and output != "-":
            _save(memory, stored, chunks, output, SUFFIXES[format])
            amount = "a hand-off" if budget else counted(len(stored), "message")
            warn(f"wrote {amount} to {output}")
        else:
            for chunk in chunks(stored):
                safe = visible(chunk.decode()).encode() if sys.stdout.isatty() else chunk
                sys.stdout.buffer.write(safe)
    found = counted(secrets.count, "likely secret")
    if secrets.count and mask:
        warn(f"masked {found}; pictures and unusual secrets are not recognised")
    elif secrets.count:
        warn(f"this holds {found}; --mask hides such text")


def _scanned(stored: Iterable[StoredMessage], secrets: SecretMasker) -> Iterator[StoredMessage]:
    for pair in stored:
        secrets.scan(pair[1])
        yield pair


def _is_folder(output: str | None) -> bool:
    path = os.path.expanduser(output or "")
    return os.path.isdir(path) or path.endswith(("/", os.sep))


def _save(
    memory: Memory,
    stored: Iterable[StoredMessage],
    chunks: Callable[[Iterable[StoredMessage]], Iterator[bytes]],
    output: str,
    suffix: str,
) -> None:
    path = os.path.realpath(os.path.expanduser(output))
    if memory.search.is_inside_archive(path):
        raise LmemError(f"{output} is inside the archive; choose another place")
    if _is_folder(output):

        def day_of(pair: StoredMessage) -> date:
            return local_day(pair[0].at, memory.settings.zone)

        files.make_folder(path)
        for day, group in groupby(stored, day_of):
            files.replace(os.path.join(path, f"{day}{suffix}"), chunks(group))
    elif os.path.exists(output) and not os.path.isfile(output):  # a pipe or a device
        with open(output, "wb") as file:
            file.writelines(chunks(stored))
    else:
        files.replace(path, chunks(stored))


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
    warn("originals are not checked for secrets here; `lmem secrets` lists likely ones")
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
