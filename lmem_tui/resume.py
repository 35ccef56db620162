"""Starting a session's own assistant, and writing that command for a shell."""

import os
import re
import shlex
import signal
import subprocess
from typing import TYPE_CHECKING

from indexing.errors import LmemError
from indexing.memory import ResumeCommand

if TYPE_CHECKING:
    from indexing.memory import ResumePlan


def shell_text(command: ResumeCommand, *, powershell: bool = os.name == "nt") -> str:
    """Return a command to paste. It starts the assistant only if the folder can be entered."""
    if command.url:
        return command.url
    text = shlex.join(command.arguments)
    if not command.folder:
        return text
    if not powershell:
        return f"cd {shlex.quote(command.folder)} && {text}"
    # PowerShell 5.1 has no &&, and also ends a string at a curly quote.
    folder = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", command.folder)
    return f"Set-Location -LiteralPath '{folder}'; if ($?) {{ {text} }}"


def start_assistant(plan: "ResumePlan") -> int:
    """Run the assistant of a prepared plan on this terminal, and return its exit status."""
    folder, program = plan.command.folder, plan.program or plan.command.arguments[0]
    variables = os.environ | ({"PWD": folder} if folder else {})
    # Ctrl+C is the assistant's. Unlike an ignored signal, a handler is not inherited.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call([program, *plan.command.arguments[1:]], cwd=folder, env=variables)
    except OSError as error:
        raise LmemError(f"cannot start {program}: {error.strerror}") from None
    finally:
        signal.signal(signal.SIGINT, before)
    return status if status >= 0 else 128 - status
