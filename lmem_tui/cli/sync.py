"""import, sync and index."""

import os
import shutil
import stat
import sys
from contextlib import ExitStack

import click
from msgspec.structs import replace

from indexing.archive import files
from indexing.archive.lock import FOREVER, SPOOL, locked
from indexing.errors import BusyError
from indexing.indexed_archive import IndexedArchive
from indexing.report import SyncReport
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import json_option
from lmem_tui.cli.output import print_json, progress_bar, say, warn, warn_about
from lmem_tui.cli.prompts import ask_passphrase
from lmem_tui.formatting import counted

_WAITING = "waiting for another lmem process to finish writing"


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False))
@click.option("--format", metavar="NAME", help="The format, if it is not detected.")
@json_option
@click.pass_obj
def import_command(
    context: GlobalOptions, paths: tuple[str, ...], format: str | None, as_json: bool
) -> None:
    """Add transcripts, exports, folders, zips or a backup. - reads standard input.

    \b
    lmem import ~/Downloads/chatgpt-export.zip
    lmem import notes.csv old-laptop/.claude
    """
    from indexing.sources.detect import FORMATS

    if format is not None and format not in FORMATS:
        raise click.BadParameter(f"choose from {', '.join(FORMATS)}", param_hint="--format")
    with context.memory() as memory, ExitStack() as cleanup:
        copies = _spool(memory, paths, cleanup)
        mention_waiting(memory)
        with progress_bar() as progress:
            named = [copies.get(path, path) for path in paths]
            report, barren = memory.import_paths(
                named, format=format, progress=progress, passphrase=ask_passphrase
            )
    for pipe, copy in copies.items():
        report.problems = [replace(p, path=p.path.replace(copy, pipe)) for p in report.problems]
        report.notes = [note.replace(copy, pipe) for note in report.notes]
    _print_report(report, as_json)
    if barren:
        sys.exit(1)


@click.command("sync")
@json_option
@click.pass_obj
def sync_command(context: GlobalOptions, as_json: bool) -> None:
    """Read what is new from every assistant and configured source."""
    with context.memory() as memory, progress_bar() as progress:
        try:
            report = memory.sync(wait=1, progress=progress)
        except BusyError:
            warn(_WAITING)
            report = memory.sync(progress=progress)
    _print_report(report, as_json)


@click.command("index")
@click.option("--rebuild", is_flag=True, help="Build the word index again from the archive.")
@click.option("--vectors", is_flag=True, help="Also embed everything, for search by meaning.")
@click.pass_obj
def index_command(context: GlobalOptions, rebuild: bool, vectors: bool) -> None:
    """Bring the index up to date."""
    from indexing.index.catalog import ArchiveScope

    with context.memory() as memory:
        mention_waiting(memory)
        with progress_bar() as progress:
            warn_about(memory.reindex(rebuild=rebuild, progress=progress))
            if context.sync:
                warn_about(memory.catch_up(progress=progress))
            if vectors:
                from indexing.embeddings.backfill import embed_pending

                embed_pending(memory, progress=progress, wait=True)
        total = memory.with_index_recovery(lambda: memory.catalog.count(ArchiveScope()))
        say(f"The index holds {counted(total, 'message')}.")


def _spool(memory: IndexedArchive, paths: tuple[str, ...], cleanup: ExitStack) -> dict[str, str]:
    """Copy each pipe, since importers need to seek. The data folder keeps the copies private."""
    pipes = [path for path in dict.fromkeys(paths) if path == "-" or _is_stream(path)]
    copies = {pipe: os.path.join(memory.layout.spool, f"{n}.pipe") for n, pipe in enumerate(pipes)}
    if copies:
        cleanup.enter_context(locked(memory.layout, SPOOL, FOREVER))
        files.make_folder(memory.layout.spool)
    for pipe, copy in copies.items():
        cleanup.callback(files.remove, copy)
        files.touch(copy)
        with click.open_file(pipe, "rb") as stream, files.writing(copy), open(copy, "wb") as file:
            shutil.copyfileobj(stream, file)
    return copies


def _is_stream(path: str) -> bool:
    """Such as `<(command)` or /dev/stdin."""
    try:
        return stat.S_ISFIFO(os.stat(path).st_mode)
    except OSError:
        return False


def mention_waiting(memory: IndexedArchive) -> None:
    try:
        with locked(memory.layout, wait=1):
            pass
    except BusyError:
        warn(_WAITING)


def _print_report(report: SyncReport, as_json: bool) -> None:
    warn_about(report)
    if as_json:
        print_json(report)
    else:
        unreadable = f", {report.unreadable:,} unreadable" if report.unreadable else ""
        added = counted(report.added, "message")
        say(f"Added {added}; {report.already_there:,} already there{unreadable}.")
