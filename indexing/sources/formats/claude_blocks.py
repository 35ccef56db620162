"""Parse the content blocks of Claude's API, and the wrappers that Claude Code puts in prompts."""

import re
from typing import Any

from indexing.sources.builder import CONTEXT, NOTICE
from indexing.sources.events import Blob
from indexing.sources.readers.json_values import as_list, as_object, blob_from_base64, render

COMMAND = "command"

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
    """Split a user line's text into (piece, kind). Typed pieces have the kind None or COMMAND."""
    if "<" not in text and not text.startswith("["):
        return [(text, None)]
    start, end = _unwrapped_span(text)
    pieces = [(text[:start], CONTEXT), _classify(text[start:end]), (text[end:], CONTEXT)]
    return [piece for piece in pieces if piece[0]]


def block_blob(block: dict[str, Any]) -> Blob | None:
    """Return the file inside an image or document block, if any."""
    source = as_object(block.get("source"))
    if source.get("type") == "text":
        return None
    return blob_from_base64(source.get("media_type"), source.get("data"))


def result_content(content: object) -> tuple[str, list[Blob]]:
    """Return the text and the files of a tool result's content."""
    texts, blobs = [], []
    for item in as_list(content):
        block = as_object(item)
        if block.get("type") == "text" and isinstance(block.get("text"), str):
            texts.append(block["text"])
        elif file := block_blob(block):
            blobs.append(file)
        else:
            texts.append(render(item))
    return "\n".join(texts), blobs


def _unwrapped_span(text: str) -> tuple[int, int]:
    """Return the span between leading and trailing wrappers. Tags in the middle are typed text."""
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


def _classify(text: str) -> tuple[str, str | None]:
    """Return the text and its kind, with a wrapped command restored to how it was typed."""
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
