"""doctor."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import click

from indexing.clock import parse_stamp
from indexing.doctor.findings import DoctorFinding
from indexing.errors import LmemError
from indexing.indexed_archive import IndexedArchive
from indexing.records import loads
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import json_option
from lmem_tui.cli.output import print_json, progress_bar, say, styled
from lmem_tui.formatting import counted, one_line

_COLOURS = {"ok": "32", "warning": "33", "damage": "1;31"}
_RECENT_DAYS = 7
_SETUP = "Run `lmem setup claude-code`."


@click.command("doctor")
@json_option
@click.pass_obj
def doctor_command(context: GlobalOptions, as_json: bool) -> None:
    """Say what is wrong and how to mend it. Exits 1 on damage.

    It checks the archive, index, sources, model, clipboard and hooks, and changes none of them.
    """
    from indexing.doctor.archive_checks import check_archive
    from indexing.doctor.source_checks import check_model, check_sources

    with context.memory() as memory, progress_bar() as progress:
        hooked, hooks = _hooks(memory)
        findings = [
            *check_archive(memory, progress),
            *check_sources(memory, hooked=hooked),
            *check_model(memory),
            _clipboard(),
            *hooks,
            *_hook_faults(memory),
        ]
    damaged = any(finding.level == "damage" for finding in findings)
    if as_json:
        print_json({"ok": not damaged, "findings": findings})
    else:
        for finding in findings:
            level = styled(f"{finding.level:<8}", _COLOURS[finding.level])
            print(f"{level}{finding.area:<10}{one_line(finding.text, 1000)}")
            if finding.mend:
                say(f"{'':<18}{finding.mend}")
    if damaged:
        sys.exit(1)


def _clipboard() -> DoctorFinding:
    from lmem_tui.clipboard import available_routes

    if routes := available_routes():
        return DoctorFinding("clipboard", "ok", f"Copies go by {', '.join(routes)}.")
    mend = "Install wl-clipboard or xclip, or use a terminal that takes OSC 52."
    return DoctorFinding("clipboard", "warning", "There is no route to a clipboard.", mend)


def _hooks(memory: IndexedArchive) -> tuple[bool, list[DoctorFinding]]:
    """Whether hooks are archiving into this data folder, and what there is to say about them."""
    from lmem_tui.assistant.setup import installed_hooks

    try:
        hooks = installed_hooks()
    except LmemError as error:
        return False, [
            DoctorFinding("hooks", "warning", f"{error}.", "Mend that file in an editor.")
        ]
    if not hooks:
        return False, [DoctorFinding("hooks", "ok", "None; `lmem setup claude-code` adds them.")]
    for command in set(hooks.values()):
        words = [command]
        with suppress(ValueError):
            words = [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]
        if not shutil.which(os.path.expanduser(words[0])):
            return False, [
                DoctorFinding("hooks", "warning", f"{words[0]} is not there to run.", _SETUP)
            ]
        named = dict(pairwise(words)).get("--data-dir", memory.layout.root)
        if os.path.realpath(named) != os.path.realpath(memory.layout.root):
            return False, [DoctorFinding("hooks", "warning", f"They archive into {named}.", _SETUP)]
    if "Stop" not in hooks:
        return False, [DoctorFinding("hooks", "warning", "None runs when a reply ends.", _SETUP)]
    return True, [DoctorFinding("hooks", "ok", f"Claude Code runs lmem on {', '.join(hooks)}.")]


def _hook_faults(memory: IndexedArchive) -> Iterator[DoctorFinding]:
    path, recent = memory.layout.hook_log, []
    with suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            with suppress(ValueError, LookupError, TypeError):
                fault = loads(line)
                if (memory.settings.now() - parse_stamp(fault["ts"])).days < _RECENT_DAYS:
                    recent.append(f"{fault['ts']}: {fault['error']}")
    if recent:
        text = f"{counted(len(recent), 'fault')} in the past week; the last at {recent[-1]}"
        yield DoctorFinding("hooks", "warning", text, f"Mend the cause, then delete {path}.")
