"""Parse the content blocks of Claude's API, and the wrappers that Claude Code puts in prompts."""

import re
from typing import Any

from indexing.message import TokenUsage
from indexing.sources.builder import COMMAND, COMMAND_OUTPUT, CONTEXT, NOTICE, token_count
from indexing.sources.events import Blob
from indexing.sources.readers.json_values import as_list, as_object, blob_from_base64, render

WARM_UP = "Warmup"
"""The prompt with which Claude Code starts subagents ahead of need."""

# Text that Claude Code sends under the person's role, by how it begins.
_INJECTED = {
    "[Request interrupted by user": NOTICE,
    "<task-notification>": NOTICE,
    "<bash-notification>": NOTICE,
    "<agent-notification>": NOTICE,
    "<teammate-message": NOTICE,
    "<local-command-stdout>": COMMAND_OUTPUT,
    "<local-command-stderr>": COMMAND_OUTPUT,
    "<bash-stdout>": COMMAND_OUTPUT,
    "<bash-stderr>": COMMAND_OUTPUT,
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
_PASTE = r'(?s)(?:\n\n)?<pasted_content( id="[^"]*"|)>\n?(.*?)\n?</pasted_content(?:\1)?>\n?'
_SIGILS = {"bash-input": "!", "user-memory-input": "#"}


def split_prompt(text: str) -> list[tuple[str, str | None]]:
    """Split a user line's text into (piece, kind). Typed pieces have the kind None or COMMAND."""
    if "<" not in text and not text.startswith("["):
        return [(text, None)]
    start, end = _unwrapped_span(text)
    pieces = [(text[:start], CONTEXT), _classify(text[start:end]), (text[end:], CONTEXT)]
    return [piece for piece in pieces if piece[0]]


def unwrap_pastes(text: str) -> tuple[str, list[tuple[int, int]]]:
    """Return a prompt without the tags around its pastes, and the spans of the pastes."""
    # Without a closing tag, the search from each opening one would run to the end.
    last = text.rfind("</pasted_content")
    if last < 0:
        return text, []
    plain, spans, position = "", [], 0
    for match in re.compile(_PASTE).finditer(text, 0, last + 100):
        plain += text[position : match.start()]
        if plain and not plain[-1].isspace():
            plain += "\n"
        spans.append((len(plain), len(plain) + len(match[2])))
        plain, position = plain + match[2], match.end()
        if text[position : position + 1].strip():
            plain += "\n"
    return plain + text[position:], spans


def exit_code(error: str) -> int | None:
    """Return the exit code at the start of a failed command's result, if any."""
    status = re.match(r"(?:Error: )?Exit code (-?\d{1,9})\b", error)
    return int(status[1]) if status else None


def token_usage(usage: object, request: str | None) -> TokenUsage:
    """Convert the `usage` object of Claude's API."""
    count = as_object(usage).get
    return TokenUsage(
        token_count(count("input_tokens")),
        token_count(count("output_tokens")),
        token_count(count("cache_read_input_tokens")),
        token_count(count("cache_creation_input_tokens")),
        request,
    )


def question_answers(outcome: object, text: str) -> list[object]:
    """Return the person's answers and notes, from a line's `toolUseResult` or else its text."""
    fields = as_object(outcome)
    if not (answers := as_object(fields.get("answers"))):
        return re.findall(r'(?s)"="(.*?)"(?=, "|\. You can now| user notes:| selected )', text)
    # Notes come last, so that the answers have the same numbers as when read from the text.
    notes = as_object(fields.get("annotations")).values()
    return [", ".join(map(render, as_list(answer))) for answer in answers.values()] + [
        as_object(note).get("notes") for note in notes
    ]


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
