"""The `import`, `sync` and `index` commands."""

import sys
from typing import TYPE_CHECKING

import click

from indexing.errors import BusyError, LmemError
from indexing.facade.ingest import format_names
from indexing.memory import Memory, SyncReport
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import ask_passphrase, json_option
from lmem_tui.cli.output import print_json, progress_bar, say, warn, warn_about
from lmem_tui.formatting import counted

if TYPE_CHECKING:
    from indexing.memory import ExchangeReport

_WAITING = "waiting for another lmem process to finish writing"


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False))
@click.option("--format", metavar="NAME", help="The format, if it is not detected.")
@click.option("--encoding", metavar="NAME", help="The code page of files that are not Unicode.")
@json_option
@click.pass_obj
def import_command(
    context: GlobalOptions,
    paths: tuple[str, ...],
    format: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Add transcripts, exports, folders, zips or a backup. - reads standard input.

    \b
    lmem import ~/Downloads/chatgpt-export.zip
    lmem import notes.csv old-laptop/.claude
    """
    if format is not None and format not in format_names():
        raise click.BadParameter(f"choose from {', '.join(format_names())}", param_hint="--format")
    try:
        if encoding is not None:
            "text".encode(encoding)
    except (LookupError, ValueError):
        hint = "name a code page, such as cp1251, gbk or cp932"
        raise click.BadParameter(hint, param_hint="--encoding") from None
    with context.open_memory() as memory, progress_bar() as progress:
        report, unreadable = memory.ingest.import_paths(
            paths,
            format=format,
            encoding=encoding,
            progress=progress,
            passphrase=ask_passphrase,
            on_wait=lambda: warn(_WAITING),
        )
    _print_report(report, as_json)
    if unreadable:
        sys.exit(1)


@click.command("sync")
@click.option(
    "--with",
    "folder",
    metavar="DIR",
    help="Also exchange with other machines through this folder. [exchange.folder]",
)
@json_option
@click.pass_obj
def sync_command(context: GlobalOptions, folder: str | None, as_json: bool) -> None:
    """Read what is new from every assistant and configured source."""
    if folder is not None and not folder.strip():
        raise click.BadParameter("name a folder", param_hint="--with")
    with context.open_memory() as memory:
        with progress_bar() as progress:
            try:
                report = memory.ingest.sync(wait=1, progress=progress)
            except BusyError:
                warn(_WAITING)
                report = memory.ingest.sync(progress=progress)
        if not (folder or context.settings.config.exchange.folder):
            _print_report(report, as_json)
            return
        try:
            exchanged = _exchange(memory, folder)
        except (LmemError, OSError):
            _print_report(report, as_json)
            raise
    received = exchanged.added
    exchanged.include(report)
    _print_report(exchanged, as_json)
    if not as_json:
        peers = ", ".join(exchanged.machines) or "no other machine yet"
        say(f"Sent {counted(exchanged.sent, 'message')} and received {received:,}; with {peers}.")
    if exchanged.behind:
        warn(f"not everything is forgotten yet on {', '.join(exchanged.behind)}")


@click.command("index")
@click.option("--rebuild", is_flag=True, help="Build the word index again from the archive.")
@click.option("--vectors", is_flag=True, help="Also embed everything, for search by meaning.")
@click.pass_obj
def index_command(context: GlobalOptions, rebuild: bool, vectors: bool) -> None:
    """Bring the index up to date."""
    with context.open_memory() as memory:
        warn_if_busy(memory)
        with progress_bar() as progress:
            warn_about(memory.maintenance.reindex(rebuild=rebuild, progress=progress))
            if context.sync:
                warn_about(memory.ingest.catch_up(progress=progress))
            if vectors:
                memory.maintenance.embed(progress=progress, wait=True)
        total = memory.maintenance.indexed_count()
        say(f"The index holds {counted(total, 'message')}.")


def warn_if_busy(memory: Memory) -> None:
    """Tell the user if the command is about to wait for another writer."""
    if memory.ingest.is_writer_busy():
        warn(_WAITING)


def _exchange(memory: Memory, folder: str | None) -> "ExchangeReport":
    with progress_bar() as progress:
        try:
            return memory.exchange.sync(folder, wait=1, progress=progress, announce=warn)
        except BusyError:
            warn("waiting for another lmem process to finish exchanging")
            return memory.exchange.sync(folder, wait=600, progress=progress, announce=warn)


def _print_report(report: SyncReport, as_json: bool) -> None:
    warn_about(report)
    if as_json:
        print_json(report)
    else:
        unreadable = f", {report.unreadable:,} unreadable" if report.unreadable else ""
        added = counted(report.added, "message")
        say(f"Added {added}; {report.already_there:,} already there{unreadable}.")
