"""Separate what Codex and its apps add to a message from what was said."""

import re

from msgspec.structs import replace

from indexing.message import TOOL_RESULT, Message
from indexing.sources.builder import CONTEXT, NOTICE
from indexing.sources.formats.codex.tools import parse_output

IMPORT_MARKER = "<EXTERNAL SESSION IMPORTED>"

_APP_CONTEXT = (
    r"(?s)\s*(?:# (?:Context from my IDE|Files (?:mentioned|pasted) by|Applications mentioned|"
    r"In app browser|Chrome tabs|Selected text)|<[a-z_-]+[\s>]).*?"
    r"\n#+ My request(?: for Codex)?:[ \t]*\n?"
)
_CONTEXT_ELEMENTS = r"(?s)(?:\s*<([a-z_-]+[_-]context)[\s>].*?</\1>)+\s*"
_FLATTENED_TOOL = r"(?s)(\s*\[external_agent_tool_(call|result).*?\[/external_agent_tool_\2\]\s*)"


def split_context(prompt: str) -> tuple[str, str]:
    """Split a prompt into the context that an app put before it, and what was typed."""
    wrapper = re.match(_APP_CONTEXT, prompt) or re.match(_CONTEXT_ELEMENTS, prompt)
    end = wrapper.end() if wrapper else 0
    return prompt[:end], prompt[end:]


def split_imported(text: str) -> tuple[str, str]:
    """Split an imported message into what was said, and the tool calls flattened into it."""
    tools = "".join(match[0] for match in re.finditer(_FLATTENED_TOOL, text))
    return re.sub(_FLATTENED_TOOL, "\n\n", text).strip() if tools else text, tools


def correct(record: Message) -> Message:
    """Return a stored record as the reader would now give it, as far as its text tells."""
    if record.kind == TOOL_RESULT and record.exit_code is None:
        output = parse_output(record.text)
        code = output.exit_code if isinstance(output.exit_code, int) else None
        if code is not None or output.failed:
            failed = record.is_error or output.failed or bool(code)
            return replace(record, exit_code=code, is_error=failed)
    elif record.is_speech and record.text == IMPORT_MARKER:
        return replace(record, actor="System", role="system", type="meta", kind=NOTICE, model=None)
    elif record.typed and (parts := split_context(record.text))[0]:
        if parts[1]:
            return replace(record, text=parts[1])
        return replace(record, actor="System", role="system", type="meta", kind=CONTEXT)
    return record
