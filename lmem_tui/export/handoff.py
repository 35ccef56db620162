"""Choosing what fits in a budget of characters, for another assistant to continue from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import msgspec

from indexing.clock import from_ms
from indexing.memory import MessageRef
from indexing.message import Message
from lmem_tui.export.reader import ExportReader, StoredMessage
from lmem_tui.formatting import counted
from lmem_tui.session_labels import call_label, status_label
from lmem_tui.transcript import session_label

MIN_BUDGET = 400
_NOTE_LENGTH = 200  # reserved for the first line, which says what was left out
_PAGE = 500
_ERROR_TAIL = 300
_PROMPT, _REPLY, _CALL = "prompt", "reply", "tool call"


class _Part(msgspec.Struct, eq=False):
    ref: MessageRef
    kind: str
    lead: str
    text: str
    important: bool = False
    """A turn's final reply, an edit or a failed call."""


def handoff(reader: ExportReader, stored: Iterable[StoredMessage], budget: int) -> str:
    """Return at most `budget` characters of verbatim text, in time order.

    The last prompt and reply come first in priority, then the first prompt and the other prompts,
    then endings, edits and failures, then the rest; always the newest first.
    """
    totals: Counter[str] = Counter()
    parts = list(_parts(reader, stored, totals, keep=budget))
    prompts = [part for part in reversed(parts) if part.kind == _PROMPT]
    others = [part for part in reversed(parts) if part.kind != _PROMPT]
    last_reply = [part for part in others if part.kind == _REPLY][:1]
    selection = _Selection(reader, budget - _NOTE_LENGTH)
    selection.add(prompts[:1] + last_reply, each=budget // 4)
    selection.add(prompts[-1:] + prompts, each=max(300, budget // 8), reserve=budget // 5)
    selection.add([part for part in others if part.important], each=max(300, budget // 8))
    selection.add(prompts, each=max(300, budget // 8))
    selection.add(prompts + others, each=budget)
    totals.subtract(part.kind for part in selection.texts)
    plurals = {_REPLY: "replies"}
    missing = [
        counted(count, kind, plurals.get(kind, "")) for kind, count in totals.items() if count
    ]
    left_out = ", ".join([*missing, "tool output and metadata"])
    return f"[Verbatim excerpts of an earlier conversation. Left out: {left_out}.]\n{selection}"


class _Selection:
    """The parts chosen so far, and the room that is left."""

    def __init__(self, reader: ExportReader, room: int) -> None:
        self.texts: dict[_Part, str] = {}
        self._reader = reader
        self._room = room
        self._headings: dict[int, str] = {}

    def add(self, parts: Sequence[_Part], *, each: int, reserve: int = 0) -> None:
        """Take or lengthen parts, each to at most `each` characters, until one does not fit."""
        for part in parts:
            if part.ref.session not in self._headings and self._room < 100:
                return
            heading = "" if part.ref.session in self._headings else self._heading(part.ref)
            taken = len(self.texts.get(part, ""))
            room = self._room - reserve - len(heading) + taken - len(part.lead) - 2
            if room < min(len(part.text), 60):
                return
            text = f"\n{part.lead}{_shortened(part.text, min(each, room))}\n"
            if len(text) > taken:
                self._headings.setdefault(part.ref.session, heading)
                self._room -= len(heading) + len(text) - taken
                self.texts[part] = text

    def __str__(self) -> str:
        sessions: dict[int, list[str]] = {}
        for part in sorted(self.texts, key=lambda part: part.ref.order):
            sessions.setdefault(part.ref.session, []).append(self.texts[part])
        return "".join(self._headings[key] + "".join(texts) for key, texts in sessions.items())

    def _heading(self, ref: MessageRef) -> str:
        labels = map(session_label, self._reader.sessions([ref.session]))
        return f"\n## {next(labels, '')[:60]}\n"


def _parts(
    reader: ExportReader, stored: Iterable[StoredMessage], totals: Counter[str], keep: int
) -> Iterator[_Part]:
    """Yield the first prompt and the newest parts of each kind, counting all in `totals`."""
    kept: dict[str, list[_Part]] = {_PROMPT: [], _REPLY: [], _CALL: []}
    latest_reply: dict[int, _Part] = {}
    rest = iter(stored)
    while page := [(ref, reader.masked(message)) for ref, message in islice(rest, _PAGE)]:
        calls = reader.calls(message for _, message in page)
        for ref, message in page:
            if call := calls.get(message.id):
                text = f"{call_label(call)} {status_label(call)}".rstrip()
                if call.failed and call.result:
                    text += "\n" + _shortened(call.result.text.strip(), _ERROR_TAIL)
                part = _Part(ref, _CALL, "→ ", text, bool(call.diffs) or call.failed)
            elif message.typed:
                latest_reply.pop(ref.session, None)
                part = _Part(ref, _PROMPT, _lead(reader, ref, message), message.text)
            elif message.is_speech and message.role == "assistant" and not message.agent:
                part = _Part(ref, _REPLY, _lead(reader, ref, message), message.text, True)
                if earlier := latest_reply.get(ref.session):
                    earlier.important = False
                latest_reply[ref.session] = part
            else:
                continue
            totals[part.kind] += 1
            kept[part.kind].append(part)
        for some in kept.values():  # no part is shorter than five characters
            del some[1 : -keep // 5]
    yield from sorted(chain(*kept.values()), key=lambda part: part.ref.order)


def _lead(reader: ExportReader, ref: MessageRef, message: Message) -> str:
    return f"[{from_ms(ref.ts).astimezone(reader.zone):%Y-%m-%d %H:%M}] {message.actor[:20]}:\n"


def _shortened(text: str, length: int) -> str:
    """Return the start and the end of a text, saying how much lies between them."""
    if len(text) <= length:
        return text
    kept = max(0, length - len(f" […{len(text):,} characters left out…] "))
    head, tail = text[: kept - kept // 3], text[len(text) - kept // 3 :]
    return f"{head} […{len(text) - kept:,} characters left out…] {tail}"
