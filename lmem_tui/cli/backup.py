"""backup. `import` restores one."""

import os
import sys
from contextlib import ExitStack, suppress

import click

from indexing.archive import files
from indexing.archive.lock import FOREVER, locked
from indexing.errors import LmemError
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.output import progress_bar, say, warn, warn_about
from lmem_tui.cli.prompts import ask_passphrase
from lmem_tui.cli.sync import mention_waiting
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
    from indexing.archive.backup import is_backup, write_backup
    from indexing.index.database import SUSPECT

    if file == "-" and sys.stdout.isatty():
        raise click.UsageError("a backup is not text: name a file, or pipe it somewhere")
    if os.path.isfile(file) and os.path.getsize(file) and not is_backup(file):
        raise LmemError(f"{file} exists and is no backup, so it was left alone")
    passphrase = ask_passphrase(new=True) if encrypt else None
    with context.memory() as memory, ExitStack() as held:
        layout = memory.layout
        inside = os.path.realpath(file).startswith(os.path.realpath(layout.root) + os.sep)
        if file != "-" and inside:
            raise LmemError(f"{file} lies in the data folder; keep a backup somewhere else")
        progress = held.enter_context(progress_bar())
        # A full or failing disk is when a backup is needed most.
        try:
            warn_about(memory.catch_up(sync=context.sync, progress=progress))
        except (LmemError, *SUSPECT) as error:
            warn(f"backing up without a sync: {error}")
        with suppress(files.WriteError):
            mention_waiting(memory)
            held.enter_context(locked(layout, wait=FOREVER))
        with ExitStack() as opened:
            if file == "-":
                output = sys.stdout.buffer
            elif os.path.exists(file) and not os.path.isfile(file):  # a pipe or a device
                output = opened.enter_context(open(file, "wb"))
            else:
                output = opened.enter_context(files.replacing(os.path.realpath(file)))
            written = write_backup(layout, output, passphrase, progress)
    contents = f"{counted(written.days, 'day')} and {counted(written.blobs, 'attachment')}"
    if os.path.isfile(file) and file != "-":
        say(f"Saved {contents} in {file} ({size_label(os.path.getsize(file))}).")
    else:
        warn(f"saved {contents}")
