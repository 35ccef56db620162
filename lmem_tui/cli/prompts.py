"""Questions at the terminal, for what must not stand in a shell's history."""

import os
import sys
import warnings
from getpass import GetPassWarning, getpass

from indexing.errors import LmemError


def ask_without_echo(prompt: str, otherwise: str) -> str:
    """Ask at the terminal even when stdin is a pipe; `otherwise` says what to do without one."""
    with warnings.catch_warnings(action="error", category=GetPassWarning):
        try:
            return getpass(prompt, sys.stderr)
        except (GetPassWarning, EOFError):
            raise LmemError(f"there is no terminal to ask at; {otherwise}") from None


def ask_passphrase(*, new: bool = False) -> str:
    if passphrase := os.environ.get("LMEM_PASSPHRASE"):
        return passphrase
    otherwise = "put the backup's passphrase in LMEM_PASSPHRASE"
    if not (passphrase := ask_without_echo("The backup's passphrase: ", otherwise)):
        raise LmemError("the passphrase is empty")
    if new and ask_without_echo("Once more: ", otherwise) != passphrase:
        raise LmemError("the two passphrases differ")
    return passphrase
