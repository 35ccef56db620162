"""Find the turns that Gemini CLI records again when it rewrites its history.

To mask or compress, it appends each turn under a new id and the present time, and then lists them
all in `$set.messages`. So a message that repeats an earlier one waits for the next lines to tell
whether it was really said again.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from indexing.clock import stamp_ms
from indexing.message import make_id
from indexing.sources.formats.gemini.wrappers import injected_kind
from indexing.sources.readers.json_lines import JsonLinesReader, checksum
from indexing.sources.readers.json_values import as_list, as_object, as_string, utc_stamp

Fields = dict[str, Any]

# History is written in one go: a longer pause than this ends it.
_PAUSE_MS = 1000
# A first prompt this long is hardly typed again, so its return starts a rewrite.
_DISTINCTIVE_LENGTH = 20


class History(msgspec.Struct, omit_defaults=True):
    """What a session has said so far, as checksums. Stored in the cursor."""

    said: dict[str, int] = {}
    """The fingerprint of each message with text, by its key."""
    copies: list[str] = []
    """The keys of the messages in the latest rewrite that repeat others."""


class SessionLine(NamedTuple):
    """A line, and whether it belongs to a rewrite, where tool output may be masked."""

    number: int
    fields: Fields
    rewritten: bool = False


class RewriteFilter:
    """Passes on a session's lines, with the copies among them listed in `history.copies`."""

    def __init__(self, history: History, lines: JsonLinesReader) -> None:
        self._history = history
        self._lines = lines
        self._waiting: list[SessionLine] = []
        self._last_ms = 0

    def feed(self, fields: Fields) -> Iterator[SessionLine]:
        """Yield the lines whose meaning is known now that this one has been read."""
        line, update = SessionLine(self._lines.number, fields), as_object(fields.get("$set"))
        if "messages" in update:
            listed = [as_object(message) for message in as_list(update["messages"])]
            self._history.copies = self._copies_among(listed)
            yield from self._release(rewritten=bool(self._history.copies))
            self._remember(*listed)
            yield line
            return
        if not update:
            now = _time_ms(fields)
            if abs(now - self._last_ms) > _PAUSE_MS:
                yield from self._release()
            self._last_ms = now
        if self._waiting or self._is_repeat(fields):
            self._waiting.append(line)
            self._lines.hold()
        else:
            self._remember(fields, *map(as_object, as_list(fields.get("messages"))))
            yield line

    def finish(self, *, cut_short: bool) -> Iterator[SessionLine]:
        """Yield the waiting lines, unless they look like a rewrite that is still being written."""
        repeats = [line.fields for line in self._waiting if self._is_repeat(line.fields)]
        said = list(self._history.said.values())
        restarts = (
            len(repeats) == 1
            and len(said) > 1
            and _fingerprint(repeats[0]) == said[0]
            and len(_text(repeats[0])) >= _DISTINCTIVE_LENGTH
        )
        if not (restarts or cut_short) and len({fields.get("type") for fields in repeats}) < 2:
            yield from self._release()

    def _release(self, *, rewritten: bool = False) -> Iterator[SessionLine]:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._lines.release()
        for line in waiting:
            self._remember(line.fields)
            yield line._replace(rewritten=rewritten)

    def _is_repeat(self, message: Fields) -> bool:
        said, key = self._history.said, message_key(message)
        is_new = key not in said and key not in self._history.copies
        return is_new and _fingerprint(message) in said.values()

    def _remember(self, *messages: Fields) -> None:
        for message in messages:
            key = message_key(message)
            if key not in self._history.copies and (fingerprint := _fingerprint(message)):
                self._history.said[key] = fingerprint

    def _copies_among(self, listed: list[Fields]) -> list[str]:
        """Return the keys of the listed messages that stand in for earlier ones, one to one."""
        said, keys = self._history.said, [message_key(message) for message in listed]
        known = set(keys)
        absent = Counter(fingerprint for key, fingerprint in said.items() if key not in known)
        copies = []
        for key, message in zip(keys, listed, strict=True):
            if key not in said and absent[fingerprint := _fingerprint(message)] > 0:
                absent[fingerprint] -= 1
                copies.append(key)
        # One repeat beside a summary is a prompt that was typed again just before a compression.
        if len(copies) == 1 < len(listed) and copies[0] not in self._history.copies:
            return []
        return copies


def message_key(message: Fields) -> str:
    """Return the short form of a message's id that `History` holds."""
    return make_id(message.get("id"))[:8]


def _text(message: Fields) -> str:
    """Return what a message says, without thoughts, injected parts and white space."""
    parts = [
        {"text": p} if isinstance(p, str) else as_object(p) for p in as_list(message.get("content"))
    ]
    texts = (as_string(part.get("text")) or "" for part in parts if not part.get("thought"))
    return "".join("".join(text.split()) for text in texts if not injected_kind(text))


def _fingerprint(message: Fields) -> int:
    """Return a checksum of a turn's speaker and text; 0 if it says nothing."""
    if message.get("type") not in ("user", "gemini") or not message.get("id"):
        return 0
    text = _text(message)
    return checksum(f"{message['type']} {text}") if text else 0


def _time_ms(message: Fields) -> int:
    try:
        return stamp_ms(utc_stamp(message.get("timestamp")))
    except ValueError:
        return 0
