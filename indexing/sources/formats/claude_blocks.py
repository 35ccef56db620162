"""Content blocks as Claude's API shapes them, and the wrappers that Claude Code puts in prompts."""

import re
from typing import Any

from indexing.sources.builder import CONTEXT, NOTICE
from indexing.sources.events import Blob
from indexing.sources.readers.json_values import blob, listed, mapping, render

COMMAND = "command"
QUEUED = "queued"
QUEUED_AT = "queued_at"
"""In the `extra` of a prompt that waited in the queue: when it was typed."""
# How the prompt history names a paste.
PLACEHOLDER = r"\[(?:Pasted text|\.\.\.Truncated text) #(\d+)[^\]\n]*\]"

# Text that Claude Code sends under the person's role, by how it begins.
_INJECTED = {
    "[Request interrupted by user": NOTICE,
    "<task-notification>": NOTICE,
    "<bash-notification>": NOTICE,
    "<agent-notification>": NOTICE,
    "<teammate-message": NOTICE,
    "<local-command-stdout>": "command_output",
    "<local-command-stderr>": "command_output",
    "<bash-stdout>": "command_output",
    "<bash-stderr>": "command_output",
    "<local-command-caveat>": CONTEXT,
}
_WRAPPERS = (
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "local-command-caveat",
    "user-prompt-submit-hook",
    "session-start-hook",
)
_COMMAND_PART = r"(?s)\s*<command-(name|message|args)>(.*?)</command-\1>\s*"
_SIGILS = {"bash-input": "!", "user-memory-input": "#"}


def split_prompt(text: str) -> list[tuple[str, str | None]]:
    """A user line's text as (piece, kind). The kind of what was typed is None or COMMAND."""
    if "<" not in text and not text.startswith("["):
        return [(text, None)]
    start, end = _unwrapped(text)
    pieces = [(text[:start], CONTEXT), _classified(text[start:end]), (text[end:], CONTEXT)]
    return [piece for piece in pieces if piece[0]]


def block_blob(block: dict[str, Any]) -> Blob | None:
    """The file inside an image or document block."""
    source = mapping(block.get("source"))
    if source.get("type") == "text":
        return None
    return blob(source.get("media_type"), source.get("data"))


def result_content(content: object) -> tuple[str, list[Blob]]:
    texts, blobs = [], []
    for item in listed(content):
        block = mapping(item)
        if block.get("type") == "text" and isinstance(block.get("text"), str):
            texts.append(block["text"])
        elif file := block_blob(block):
            blobs.append(file)
        else:
            texts.append(render(item))
    return "\n".join(texts), blobs


def _unwrapped(text: str) -> tuple[int, int]:
    """The span between the wrappers at either end. One in mid-sentence is being talked about."""
    start, end = 0, len(text)
    opening = re.compile(rf"\s*<({'|'.join(_WRAPPERS)})>")
    while (match := opening.match(text, start)) and (
        closing := re.compile(rf"</{match[1]}>\s*").search(text, start)
    ):
        start = closing.end()
    while text.endswith(("</system-reminder>", "</system-reminder>\n"), start, end):
        if (found := text.rfind("\n<system-reminder>", start, end)) < 0:
            break
        end = found
    return start, end


def _classified(text: str) -> tuple[str, str | None]:
    for opening, kind in _INJECTED.items():
        if text.startswith(opening):
            return text, kind
    if text.startswith("<command-"):
        parts, position = {}, 0
        while (match := re.compile(_COMMAND_PART).match(text, position)) and match[1] not in parts:
            parts[match[1]], position = match[2], match.end()
        if position == len(text) and "name" in parts:
            return " ".join(filter(None, (parts["name"], parts.get("args")))), COMMAND
    for tag, sigil in _SIGILS.items():
        if text.startswith(f"<{tag}>") and text.endswith(f"</{tag}>"):
            return sigil + text[len(tag) + 2 : -len(tag) - 3], COMMAND
    return text, None
