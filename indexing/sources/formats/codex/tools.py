"""Parse Codex's tool results, and the events that report on tool calls."""

import re
import shlex
from typing import Any, NamedTuple

from indexing.sources.events import Blob
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    blob_from_url,
    parse_embedded_json,
    render,
)

PATCH_EVENTS = ("patch_apply_end", "FileChange")
COMMAND_EVENTS = ("exec_command_end", "CommandExecution")
MCP_EVENTS = ("mcp_tool_call_end", "McpToolCall")

_HEADER_START = ("Command: ", "Chunk ID: ", "Wall time: ", "Exit code: ", "Process exited ")
_EXIT_CODE = r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})$"
_FAILURE = (
    r"apply_patch verification failed|(?:exec_command|write_stdin|apply_patch|exec) failed|"
    r"(?:exec command|patch) rejected|execution error: |failed to parse function arguments|"
    r"failed in sandbox|unsupported (?:custom tool )?call: |aborted by user|aborted$|"
    r"tool call (?:error|failed)|Script failed"
)


class ToolOutput(NamedTuple):
    """The content and status of a tool result."""

    text: str
    files: list[Blob]
    failed: bool
    exit_code: object


def parse_output(output: object) -> ToolOutput:
    """Parse a result in any of its forms: wrapped in JSON, under a header, or as blocks."""
    wrapped = as_object(parse_embedded_json(output))
    if wrapped.keys() == {"output", "metadata"}:
        exit_code = as_object(wrapped["metadata"]).get("exit_code")
        return ToolOutput(render(wrapped["output"]), [], False, exit_code)
    texts, files = [], []
    for item in as_list(output):
        block = as_object(item)
        if file := blob_from_url(block.get("image_url")):
            files.append(file)
        else:
            texts.append(render(block["text"] if block.keys() == {"type", "text"} else item))
    text = "\n".join(texts)
    header = text.partition("\nOutput:")[0] if text.startswith(_HEADER_START) else ""
    status = re.search(_EXIT_CODE, header)
    failed = wrapped.get("success") is False or bool(re.match(_FAILURE, text))
    return ToolOutput(text, files, failed, int(status[1]) if status else None)


def question_answers(text: str) -> list[str]:
    """Return the person's answers in a result of `request_user_input`."""
    answers = as_object(as_object(parse_embedded_json(text)).get("answers"))
    return [
        render(said).removeprefix("user_note: ")
        for answer in answers.values()
        for said in as_list(as_object(answer).get("answers"))
    ]


def event_failed(event: dict[str, Any]) -> bool:
    """Return True if the event that ends a call says that it failed."""
    result = as_object(event.get("result"))
    return (
        event.get("success") is False
        or event.get("status") in ("failed", "declined")
        or "Err" in result
        or as_object(result.get("Ok", result)).get("isError") is True
    )


def event_call(kind: str, event: dict[str, Any]) -> tuple[str, object] | None:
    """Return the tool and input of the edit or command that an event reports, if any."""
    if kind in PATCH_EVENTS and (changes := as_object(event.get("changes"))):
        sections = "".join(_patch_section(path, as_object(c)) for path, c in changes.items())
        return "apply_patch", f"*** Begin Patch\n{sections}*** End Patch"
    if kind in COMMAND_EVENTS and (words := list(map(render, as_list(event.get("command"))))):
        is_script = len(words) == 1 or (len(words) == 3 and words[1] in ("-c", "-lc"))
        return "exec_command", {"cmd": words[-1] if is_script else shlex.join(words)}
    return None


def event_output(event: dict[str, Any]) -> str:
    """Return the output in the event that ends a call."""
    streams = (as_string(event.get(name)) or "" for name in ("stdout", "stderr"))
    return as_string(event.get("aggregated_output")) or "".join(streams)


def _patch_section(path: str, change: dict[str, Any]) -> str:
    if change.get("type") == "delete":
        return f"*** Delete File: {path}\n"
    if change.get("type") == "add":
        lines = render(change.get("content", "")).removesuffix("\n").split("\n")
        return f"*** Add File: {path}\n" + "".join(f"+{line}\n" for line in lines)
    moved = f"*** Move to: {target}\n" if (target := change.get("move_path")) else ""
    diff = render(change.get("unified_diff", "")).removesuffix("\n")
    return f"*** Update File: {path}\n{moved}{diff}\n"
