"""Resolve the markers that ChatGPT puts in a reply for citations, names and widgets."""

import re
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from indexing.message import Message
from indexing.records import loads
from indexing.sources.readers.json_values import as_list, as_object, as_string, render, without

# U+E200 opens a marker, U+E202 separates its type and arguments, and U+E201 closes it.
_MARKER = r"( ?)(\ue200([^\ue200\ue201]*)\ue201|【\d+(?::\d+)?†[^【】]*】)"
_CONTROLS = r"[\ue200-\ue206]"
_SOURCE_ID = r"turn\d+[a-z]+\d+(?:,turn\d+[a-z]+\d+)*"


def readable(text: str, references: object = None) -> str:
    """Return a reply as ChatGPT shows it: names in place of their markers, citations left out."""
    if text.isascii():
        return text
    alternatives = {
        as_string(reference.get("matched_text")): as_string(reference.get("alt"))
        for reference in map(as_object, as_list(references))
    }

    def resolve(match: re.Match[str]) -> str:
        kind, *arguments = (match[3] or "cite").split("\ue202")
        shown = "" if kind.endswith("cite") else alternatives.get(match[2]) or _label(arguments)
        if shown or match.string[match.end() : match.end() + 1].isalnum():
            return match[1] + shown
        return ""

    return re.sub(_CONTROLS, "", re.sub(_MARKER, resolve, text))


def citations(metadata: dict[str, Any]) -> str:
    """Return the titles, addresses and excerpts of what a message cites."""
    fields = "content_references", "citations", "search_result_groups"
    cited = [
        {name: value for name, value in without(item, "matched_text").items() if value}
        for field in fields
        for item in map(as_object, as_list(metadata.get(field)))
    ]
    return re.sub(_CONTROLS, " ", render(cited)) if any(cited) else ""


def correct(record: Message) -> Message:
    """Return a stored reply without its markers."""
    text = readable(record.text) if record.role == "assistant" and record.is_speech else None
    return replace(record, text=text) if text and text != record.text else record


def _label(arguments: list[str]) -> str:
    """Return the words in a marker's arguments, such as the name in `["city", "Oslo", 0]`."""
    if arguments and arguments[0].startswith("["):
        with suppress(ValueError):
            match loads(arguments[0].encode("utf-8", "backslashreplace")):
                case [_, str(name), *_]:
                    return name
    return " ".join(word for word in arguments if not re.fullmatch(_SOURCE_ID, word))
