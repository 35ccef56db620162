"""The `backup` command. `import` restores a backup."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import IO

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


@click.command("backup")
@click.argument("file", type=click.Path(allow_dash=True, dir_okay=False, readable=False))
@click.option("--encrypt", is_flag=True, help="With a passphrase, as age does. [LMEM_PASSPHRASE]")
@click.pass_obj
def backup_command(context: GlobalOptions, file: str, encrypt: bool) -> None:
    """Save the whole archive, marks and facts too, in one file. - is standard output.

    \b
    lmem backup lmem.tar.gz
    lmem backup lmem.age --encrypt
    lmem import lmem.age              restores it, or merges it into another archive
    """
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
        written = memory.maintenance.backup(lambda: _open_output(file), passphrase, progress)
    contents = f"{counted(written.days, 'day')} and {counted(written.blobs, 'attachment')}"
    if os.path.isfile(file) and file != "-":
        say(f"Saved {contents} in {file} ({size_label(os.path.getsize(file))}).")
    else:
        warn(f"saved {contents}")


def _open_output(file: str) -> AbstractContextManager[IO[bytes]]:
    if file == "-":
        return nullcontext(sys.stdout.buffer)
    if os.path.exists(file) and not os.path.isfile(file):  # a pipe or a device
        return open(file, "wb")
    return files.replacing(os.path.realpath(file))
