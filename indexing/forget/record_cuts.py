"""Cuts in a record's fields: how they are named in the forget log, and how they are applied.

This is a stored format. It holds positions and lengths, never the text.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from indexing.forget.redaction import (
    FILLER,
    FORGOTTEN_TEXT,
    Redactor,
    Span,
    json_strings,
    map_strings,
    replace_spans,
)
from indexing.message import Message, make_id

APPLIED_CUTS = "lmem_cuts"
"""In a record's `extra`: tags of the cuts applied to it, so that none is applied twice."""
# The other fields are times, numbers, hashes and fixed words.
TEXT_FIELDS = (
    *("text", "extra", "actor", "model", "session", "source", "project", "kind", "agent"),
    *("tool", "call_id", "git_branch", "variant", "machine", "cwd", "usage", "input_shape"),
)


class TextCut(msgspec.Struct, frozen=True):
    """Spans to remove from the `string`-th string of a field, which had this `length`."""

    field: str
    string: int
    length: int
    spans: tuple[Span, ...]


class VersionCuts(msgspec.Struct, frozen=True, omit_defaults=True):
    """The cuts and attachment renames for the version of a message whose text had this length."""

    length: int
    cuts: tuple[TextCut, ...] = ()
    blobs: dict[str, str] = {}

    @property
    def tag(self) -> str:
        """A short hash that identifies these cuts."""
        return make_id(msgspec.json.encode(self).decode())[:8]


def find_cuts(message: Message, redactor: Redactor) -> tuple[TextCut, ...]:
    """Return the cuts that remove the redactor's texts from every field of a message."""
    return tuple(
        TextCut(field, number, len(text), tuple(spans))
        for field in TEXT_FIELDS
        for number, text in enumerate(json_strings(_field_value(message, field)))
        if (spans := redactor.spans(text))
    )


def fits(version: VersionCuts, message: Message) -> bool:
    """Return True if the message has the string lengths that the cuts were made for."""

    def holds(c: TextCut) -> bool:
        texts = json_strings(_field_value(message, c.field)) if c.field in TEXT_FIELDS else []
        return 0 <= c.string < len(texts) and len(texts[c.string]) == c.length

    return len(message.text) == version.length and all(map(holds, version.cuts))


def cut_words(message: Message, cuts: Iterable[TextCut]) -> set[str]:
    """Return what fitting cuts would remove, leaving out what a cut original already lacks."""
    return {
        word
        for c in cuts
        for start, end in c.spans
        if not is_filler(word := json_strings(_field_value(message, c.field))[c.string][start:end])
    }


def is_filler(text: str) -> bool:
    """Return True for what a cut leaves in an original, in place of text or of Base64."""
    return not FILLER.sub("", text).strip("A~ \t\r\n")


def apply_cuts(message: Message, cuts: Sequence[TextCut]) -> Message:
    """Return the message with the spans of fitting cuts replaced by the placeholder."""
    changes: dict[str, Any] = {}
    for field in {c.field for c in cuts}:
        texts = json_strings(value := _field_value(message, field))
        for c in cuts:
            if c.field == field:
                texts[c.string] = replace_spans(texts[c.string], c.spans)
        changes[field] = _with_strings(value, texts)
    if "extra" in changes and (tags := applied_tags(message)):
        changes["extra"][APPLIED_CUTS] = tags
    if "usage" in changes and message.usage:
        changes["usage"] = replace(message.usage, request=changes["usage"])
    for spans in (c.spans for c in cuts if c.field == "text"):
        changes["pasted"] = tuple((_moved(a, spans), _moved(b, spans)) for a, b in message.pasted)
    # It describes the uncut text. Without it, the call's input is read from the text alone.
    if "text" in changes or "input_shape" in changes:
        changes["input_shape"] = None
    return replace(message, **changes) if changes else message


def without_padding(message: Message) -> Message:
    """Return a message read from a cut original, with plain placeholders in its text."""
    spans = tuple(m.span() for m in FILLER.finditer(message.text) if m[0] != FORGOTTEN_TEXT)
    return apply_cuts(message, [TextCut("text", 0, len(message.text), spans)] if spans else [])


def tagged(message: Message, version: VersionCuts) -> Message:
    """Return the message with its attachments renamed, and marked as having had these cuts."""
    extra = _field_value(message, "extra") | {APPLIED_CUTS: [*applied_tags(message), version.tag]}
    blobs = tuple(version.blobs.get(name, name) for name in message.blobs)
    return replace(message, extra=extra, blobs=blobs, forgotten=True)


def blanked(message: Message, versions: Iterable[VersionCuts]) -> Message:
    """Return the message without its content, nor any field that one of `versions` cuts."""
    named = {c.field for version in versions for c in version.cuts}
    changes: dict[str, Any] = dict.fromkeys(named.intersection(TEXT_FIELDS), FORGOTTEN_TEXT)
    changes |= {"text": "", "extra": None, "blobs": (), "pasted": (), "input_shape": None}
    if "usage" in named:
        changes["usage"] = message.usage and replace(message.usage, request=FORGOTTEN_TEXT)
    return replace(message, **changes | {"cwd": None, "forgotten": True})


def is_blank(message: Message) -> bool:
    return message.forgotten and not (
        message.text
        or message.blobs
        or message.cwd
        or message.input_shape is not None
        or _field_value(message, "extra")
    )


def applied_tags(message: Message) -> list[str]:
    return json_strings((message.extra or {}).get(APPLIED_CUTS))


def _field_value(message: Message, field: str) -> Any:
    if field == "extra":
        return {key: value for key, value in (message.extra or {}).items() if key != APPLIED_CUTS}
    if field == "usage":
        return message.usage and message.usage.request
    return getattr(message, field)


def _with_strings(value: Any, texts: Iterable[str]) -> Any:
    following = iter(texts)
    return map_strings(value, lambda _: next(following))


def _moved(offset: int, spans: Sequence[Span]) -> int:
    """Return where an offset lies once the spans are replaced by the placeholder."""
    return offset + sum(
        len(FORGOTTEN_TEXT) - (min(offset, end) - start) for start, end in spans if start < offset
    )
