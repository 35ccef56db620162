"""The `doctor` command, with the checks that belong to the front end: clipboard and hooks."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec

import click

from indexing.clock import parse_stamp
from indexing.facade.maintenance import DoctorFinding, hook_log_path
from indexing.memory import Memory, loads
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.options import json_option
from lmem_tui.cli.output import print_json, progress_bar, say, styled, warn, warn_about
from lmem_tui.formatting import counted, one_line

_COLOURS = {"ok": "32", "warning": "33", "damage": "1;31"}
_RECENT_DAYS = 7


@click.command("doctor")
@click.option("--repair", is_flag=True, help="First restore what originals or sources still hold.")
@click.option("--accept", is_flag=True, help="Accept every loss and edit, and clear the alerts.")
@json_option
@click.pass_obj
def doctor_command(context: GlobalOptions, repair: bool, accept: bool, as_json: bool) -> None:
    """Say what is wrong and how to fix it. Exits 1 on damage.

    It checks the archive, index, sources, model, clipboard and hooks. It changes none of them
    without --repair or --accept.
    """
    from lmem_tui.assistant.setup_checks import check_assistants

    with context.open_memory() as memory, progress_bar() as progress:
        if repair:
            warn_about(memory.maintenance.repair(progress))
        for alert in memory.maintenance.accept_damage(progress) if accept else ():
            warn(f"Accepted: {alert.text}")
        hooked, hooks = check_assistants(memory.settings)
        findings = [
            *memory.maintenance.check(hooked=hooked, progress=progress),
            *_check_packages(),
            _check_clipboard(),
            *hooks,
            *_check_hook_log(memory),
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


def _check_packages() -> Iterator[DoctorFinding]:
    """Name the parts that are off because their package has no build for this platform."""
    for package, part in (("pyrage", "Encrypted backups are"), ("mcp", "The MCP server is")):
        if not find_spec(package):
            fix = f"Run `pip install {package}` if it now has a build for this platform."
            yield DoctorFinding("install", "warning", f"{part} off: {package} is missing.", fix)


def _check_clipboard() -> DoctorFinding:
    from lmem_tui.clipboard import available_routes

    if routes := available_routes():
        return DoctorFinding("clipboard", "ok", f"Copies go by {', '.join(routes)}.")
    fix = "Install wl-clipboard or xclip, or use a terminal that supports OSC 52."
    return DoctorFinding("clipboard", "warning", "There is no route to a clipboard.", fix)


def _check_hook_log(memory: Memory) -> Iterator[DoctorFinding]:
    path, recent = hook_log_path(memory.settings.data_dir), []
    with suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            with suppress(ValueError, LookupError, TypeError):
                fault = loads(line)
                if (memory.settings.now() - parse_stamp(fault["ts"])).days < _RECENT_DAYS:
                    recent.append(f"{fault['ts']}: {fault['error']}")
    if recent:
        text = f"{counted(len(recent), 'fault')} in the past week; the last at {recent[-1]}"
        yield DoctorFinding("hooks", "warning", text, f"Fix the cause, then delete {path}.")
