"""Scanning the archive for likely secrets."""

import os
from contextlib import suppress

import msgspec

from indexing.forget.protocols import ForgettableArchive
from indexing.forget.redaction import json_strings
from indexing.message import Message
from indexing.report import Progress, no_progress
from indexing.text.secrets import find_secrets


class StoredSecret(msgspec.Struct):
    """A likely secret, the first message that holds it, and the ids of all that do."""

    value: str
    kind: str
    first: Message
    ids: set[str]

    @property
    def masked(self) -> str:
        """A form safe to print: the ends of a long key, and nothing of a password."""
        if "password" in self.kind or self.kind == "private key" or len(self.value) < 20:
            return "********"
        return f"{self.value[:4]}****{self.value[-2:]}"


def find_stored_secrets(
    archive: ForgettableArchive, progress: Progress = no_progress
) -> list[StoredSecret]:
    """Return each distinct secret, oldest first, including old versions and text attachments."""
    found: dict[str, StoredSecret] = {}
    days = sorted(archive.days.stamps())
    for done, day in enumerate(days):
        progress("Searching", done, len(days))
        for _, message in archive.days.scan(day):
            if isinstance(message, Message):
                for value, kind in secrets_in(archive, message):
                    found.setdefault(value, StoredSecret(value, kind, message, set())).ids.add(
                        message.id
                    )
    return list(found.values())


def secrets_in(archive: ForgettableArchive, message: Message) -> list[tuple[str, str]]:
    """Return the (value, kind) of each likely secret in a message and its attachments."""
    texts = [message.text]
    if message.extra:
        texts.append("\n".join(json_strings(message.extra)))
    for name in message.blobs:
        path = os.path.join(archive.layout.blobs, os.path.basename(name))
        with suppress(OSError, ValueError), open(path, "rb") as file:
            if b"\0" not in (head := file.read(1024)):
                texts.append((head + file.read()).decode())
    return [(text[s.start : s.end], s.kind) for text in texts for s in find_secrets(text)]


def secrets_of(archive: ForgettableArchive, message_id: str) -> list[str]:
    """Return the likely secrets in any version of a message."""
    records = (record for day in archive.days.stamps() for _, record in archive.days.scan(day))
    versions = (r for r in records if isinstance(r, Message) and r.id == message_id)
    return list({value: None for message in versions for value, _ in secrets_in(archive, message)})
