"""Scanning the archive for likely secrets."""

import os
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from indexing.clock import from_ms, stamp
from indexing.forget.encodings import from_bytes
from indexing.forget.log import original_tag
from indexing.forget.originals import PROGRESS_LABEL, as_utf8, contents
from indexing.forget.protocols import ForgettableArchive
from indexing.forget.redaction import FILLER, json_strings
from indexing.forget.source_cuts import line_spans
from indexing.message import Message
from indexing.originals.store import Original, OriginalStore
from indexing.records import loads
from indexing.report import Progress, no_progress
from indexing.text.secrets import find_secrets

_MAX_VALUE_LENGTH = 256


class StoredSecret(msgspec.Struct):
    """A likely secret, the first message that holds it, and the ids of all that do.

    For one that stands only in originals, `first` describes the first of those, and `ids` holds
    an id for each, which `secrets_of` accepts.
    """

    value: str
    kind: str
    first: Message
    ids: set[str]
    only_in_originals: bool = False

    @property
    def masked(self) -> str:
        """A form safe to print: the ends of a long key, and nothing of a password."""
        if "password" in self.kind or self.kind == "private key" or len(self.value) < 20:
            return "********"
        return f"{self.value[:4]}****{self.value[-2:]}"


def find_stored_secrets(
    archive: ForgettableArchive, progress: Progress = no_progress
) -> list[StoredSecret]:
    """Return each distinct secret, oldest first, in every version, attachment and original."""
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
    store = OriginalStore(archive.layout)
    for original, data in contents(store, store.all(), progress, PROGRESS_LABEL):
        for value, kind in _secrets_in_original(data or b""):
            if value not in found and not any(value in known for known in found):
                found[value] = StoredSecret(value, kind, _stand_in(original), set(), True)
            if value in found and found[value].only_in_originals:
                found[value].ids.add(original_tag(original))
    return list(found.values())


def secrets_in(archive: ForgettableArchive, message: Message) -> list[tuple[str, str]]:
    """Return the (value, kind) of each likely secret in a message and its attachments."""
    texts = [message.text]
    if others := json_strings([message.extra, message.input_shape, message.cwd]):
        texts.append("\n".join(others))
    for name in message.blobs:
        path = os.path.join(archive.layout.blobs, os.path.basename(name))
        with suppress(OSError, ValueError), open(path, "rb") as file:
            if b"\0" not in (head := file.read(1024)):
                texts.append((head + file.read()).decode())
    return [(text[s.start : s.end], s.kind) for text in texts for s in find_secrets(text)]


def secrets_of(archive: ForgettableArchive, message_id: str) -> list[str]:
    """Return the likely secrets in any version of a message, or in the original with this id."""
    records = (record for day in archive.days.stamps() for _, record in archive.days.scan(day))
    versions = (r for r in records if isinstance(r, Message) and r.id == message_id)
    found = [secret for message in versions for secret in secrets_in(archive, message)]
    store = OriginalStore(archive.layout)
    named = [] if found else [o for o in store.all() if original_tag(o) == message_id]
    for _, data in contents(store, named, no_progress, PROGRESS_LABEL):
        found += _secrets_in_original(data or b"")
    return list(dict(found))


def original_id(archive: ForgettableArchive, start: str) -> str | None:
    """Return the id of the one original whose id begins with `start`, if there is one."""
    ids = set(map(original_tag, OriginalStore(archive.layout).all()))
    found = [name for name in ids if name.startswith(start)]
    return found[0] if len(found) == 1 else None


def _secrets_in_original(data: bytes) -> Iterator[tuple[str, str]]:
    """Yield the likely secrets in an original's strings, decoded as a reader would."""
    data = as_utf8(data)
    texts: dict[str, None] = {}
    for start, end in line_spans(data):
        try:
            texts.update(dict.fromkeys(_assignments(loads(data[start:end]))))
        except (ValueError, RecursionError):
            texts[from_bytes(data[start:end]).rstrip()] = None
    text = "\n".join(texts)
    found = ((text[s.start : s.end], s.kind) for s in find_secrets(text))
    return ((value, kind) for value, kind in found if not FILLER.search(value))


def _assignments(value: object, key: str = "") -> Iterator[str]:
    """Yield JSON's strings, a short one after its key, since the key may say that it is secret."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _assignments(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _assignments(item)
    elif isinstance(value, str):
        is_word = len(value) <= _MAX_VALUE_LENGTH and value.split() == [value] and '"' not in value
        yield f'{key}: "{value}"' if key and is_word else value


def _stand_in(original: Original) -> Message:
    """Return a record that gives an original's time, id and path."""
    ts = stamp(from_ms(original.mtime_ns // 1_000_000))
    session = next(iter(original.sessions), None)
    tag = original_tag(original)
    return Message(ts, "lmem", "system", "meta", original.path, None, session, tag, original.source)
