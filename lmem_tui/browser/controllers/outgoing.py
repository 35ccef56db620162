"""Text on its way to the clipboard or a file. It is always checked for likely secrets first."""

import os
from collections.abc import Callable, Sequence

import msgspec

from indexing.archive import files
from indexing.errors import LmemError
from indexing.memory import Memory
from lmem_tui import clipboard
from lmem_tui.browser.dialogs.generic import ConfirmDialog, InputDialog
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.export.formats import export_chunks
from lmem_tui.export.handoff import handoff
from lmem_tui.export.masking import SecretMasker
from lmem_tui.export.reader import ExportReader, StoredMessage
from lmem_tui.formatting import counted

HANDOFF_BUDGET = 16_000
_FORMATS = "The name's ending sets the format: .md, .html, .jsonl, or else plain text."


class OutgoingText(msgspec.Struct, frozen=True):
    """A text, its size in words, its number of likely secrets, and a way to get it masked."""

    text: str
    amount: str
    secrets: int
    masked: Callable[[], str]


Prepare = Callable[[Memory], OutgoingText]
"""Runs on the database thread, as does the result's `masked`."""


def plain_text(text: str, amount: str) -> OutgoingText:
    """Return a finished text, scanned for secrets."""
    masker = SecretMasker()
    masker.scan(text)
    return OutgoingText(text, amount, masker.count, lambda: masker.mask(text))


def exported_text(memory: Memory, stored: Sequence[StoredMessage], format: str) -> OutgoingText:
    """Return messages in an export format. They are masked before the format escapes them."""

    def write(masker: SecretMasker | None) -> str:
        return b"".join(export_chunks(ExportReader(memory, masker), stored, format)).decode()

    masker = _scanned(stored)
    amount = counted(len(stored), "message")
    return OutgoingText(write(None), amount, masker.count, lambda: write(masker))


def handoff_text(memory: Memory, stored: Sequence[StoredMessage]) -> OutgoingText:
    """Return a hand-off. Only secrets in the chosen excerpts count."""

    def write(masker: SecretMasker | None) -> str:
        return handoff(ExportReader(memory, masker), stored, HANDOFF_BUDGET)

    chosen = plain_text(write(None), "a hand-off")
    return msgspec.structs.replace(chosen, masked=lambda: write(_scanned(stored)))


def _scanned(stored: Sequence[StoredMessage]) -> SecretMasker:
    masker = SecretMasker()
    for _, message in stored:
        masker.scan(message)
    return masker


class TextSender:
    """Copies and saves text. Its methods are for use inside a task."""

    def __init__(self, memory: Memory, tasks: TaskRunner, report: Callable[[str], None]) -> None:
        """`report` shows a line of status, or clears it when given an empty one."""
        self._memory = memory
        self._tasks = tasks
        self._report = report

    async def copy(self, prepare: Prepare) -> None:
        """Copy text, or offer to save it if there is no clipboard."""
        if not (checked := await self._checked(prepare, "copy")):
            return
        text, amount = checked
        sequences: list[str] = []
        try:
            route = await self._tasks.database.run(lambda _: clipboard.copy(text, sequences.append))
        except clipboard.NoClipboardError as error:
            self._report("")
            if path := await self.ask_for_path(f"Not copied: {error}. Save it?", note=""):
                self._write(path, text, amount)
            return
        for sequence in sequences:
            self._tasks.write_to_terminal(sequence)
        self._report(f"Copied {amount}, {route}")

    async def save(self, path: str, prepare: Prepare) -> None:
        self._report("Exporting…")
        if checked := await self._checked(prepare, "save"):
            self._write(path, *checked)

    async def ask_for_path(self, title: str, note: str = _FORMATS) -> str | None:
        """Ask for the name of a file that does not exist yet."""

        def explain(name: str) -> str:
            path = os.path.abspath(os.path.expanduser(name))
            if os.path.lexists(path):
                raise LmemError(f"That file exists already; choose another name than {path}")
            if not os.path.isdir(os.path.dirname(path)):
                raise LmemError(f"There is no folder {os.path.dirname(path)}")
            if self._memory.search.is_inside_archive(path):
                raise LmemError("That is inside the archive; choose another place")
            return f"Writes {path}\n{note}".rstrip()

        settings = self._memory.settings
        now = settings.now().astimezone(settings.zone)
        name = await self._tasks.ask(InputDialog(title, explain, f"lmem-{now:%Y-%m-%d-%H%M%S}.md"))
        return os.path.abspath(os.path.expanduser(name)) if name else None

    async def _checked(self, prepare: Prepare, verb: str) -> tuple[str, str] | None:
        """Return the text and its size in words, masked if the user wants; None if they cancel."""
        outgoing = await self._tasks.database.run(prepare)
        if not outgoing.secrets:
            return outgoing.text, outgoing.amount
        self._report("")
        found = counted(outgoing.secrets, "likely secret")
        text = "Masking hides keys and passwords, but not unusual ones or those in pictures."
        choices = {"m": f"mask and {verb}", "u": f"{verb} unmasked"}
        choice = await self._tasks.ask(ConfirmDialog(f"This holds {found}", text, choices))
        if choice == "m":
            masked = await self._tasks.database.run(lambda _: outgoing.masked())
            return masked, f"{outgoing.amount} with {found} masked"
        return (outgoing.text, outgoing.amount) if choice else None

    def _write(self, path: str, text: str, amount: str) -> None:
        files.replace(path, [text.encode("utf-8", "backslashreplace")])
        self._report(f"Saved {amount} to {path}")
