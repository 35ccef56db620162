"""The `backup` command. `import` restores a backup."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import IO, Any

import click

from indexing.archive import files
from indexing.errors import LmemError
from indexing.facade.maintenance import is_backup
from indexing.memory import INDEX_ERRORS
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import ask_passphrase
from lmem_tui.cli.output import progress_bar, say, warn, warn_about
from lmem_tui.cli.sync import warn_if_busy
from lmem_tui.formatting import counted, size_label

_MAX_LISTED = 15


@click.command("backup")
@click.argument("file", type=click.Path(allow_dash=True, dir_okay=False, readable=False))
@click.option("--encrypt", is_flag=True, help="With a passphrase, as age does. [LMEM_PASSPHRASE]")
@click.option(
    "--recipient",
    "keys",
    multiple=True,
    metavar="KEY",
    help="Encrypt for an age or SSH public key. LMEM_IDENTITY names its private key's file.",
)
@click.option(
    "--force", is_flag=True, help="Replace a backup even if it holds what the archive lost."
)
@click.pass_obj
def backup_command(
    context: GlobalOptions, file: str, encrypt: bool, keys: tuple[str, ...], force: bool
) -> None:
    """Save the whole archive, marks and facts too, in one file. - is standard output.

    \b
    lmem backup lmem.tar.gz
    lmem backup lmem.age --encrypt
    lmem import lmem.age              restores it, or merges it into another archive
    """
    from indexing.facade.privacy import parse_recipients

    if encrypt and keys:
        raise click.UsageError("use only one of --encrypt and --recipient")
    recipients = parse_recipients(keys) if keys else []
    if file == "-" and sys.stdout.isatty():
        raise click.UsageError("a backup is not text: name a file, or pipe it somewhere")
    if os.path.isfile(file) and os.path.getsize(file) and not is_backup(file):
        raise LmemError(f"{file} exists and is not a backup, so it was left alone")
    passphrase = ask_passphrase(new=True) if encrypt else None
    with context.open_memory() as memory, progress_bar() as progress:
        data_dir = os.path.realpath(memory.settings.data_dir)
        if file != "-" and os.path.realpath(file).startswith(data_dir + os.sep):
            raise LmemError(f"{file} lies in the data folder; keep a backup somewhere else")
        # A full or failing disk is when a backup is needed most.
        try:
            warn_about(memory.ingest.catch_up(sync=context.sync, progress=progress))
        except (LmemError, *INDEX_ERRORS) as error:
            warn(f"backing up without a sync: {error}")
        with suppress(files.WriteError):
            warn_if_busy(memory)
        if file != "-" and not force and is_backup(file):
            _refuse_if_lost(file, memory.privacy.held_only_by_backup(file, passphrase, progress))
        written = memory.maintenance.backup(
            lambda: _open_output(file, recipients), passphrase, progress
        )
    contents = (
        f"{counted(written.days, 'day')}, {counted(written.blobs, 'attachment')} "
        f"and {counted(written.originals, 'original')}"
    )
    if os.path.isfile(file) and file != "-":
        say(f"Saved {contents} in {file} ({size_label(os.path.getsize(file))}).")
    else:
        warn(f"saved {contents}")


def _refuse_if_lost(file: str, losses: list[str]) -> None:
    if losses:
        for loss in losses[:_MAX_LISTED]:
            warn(f"missing from the archive: {loss}")
        if len(losses) > _MAX_LISTED:
            warn(f"and {len(losses) - _MAX_LISTED:,} more")
        raise LmemError(
            f"{file} may be the last copy of that, so it was left alone and nothing was saved. "
            f"Restore with `lmem import {shlex.quote(file)}`, back up under another name, or "
            "replace it with --force"
        )


@contextmanager
def _open_output(file: str, recipients: list[Any]) -> Iterator[IO[bytes]]:
    from indexing.facade.privacy import encrypting

    with (
        _open_file(file) as output,
        encrypting(output, recipients) if recipients else nullcontext(output) as plain,
    ):
        yield plain


def _open_file(file: str) -> AbstractContextManager[IO[bytes]]:
    if file == "-":
        return nullcontext(sys.stdout.buffer)
    if os.path.exists(file) and not os.path.isfile(file):  # a pipe or a device
        return open(file, "wb")
    return files.replacing(os.path.realpath(file))
