"""Recognise the text that Gemini CLI records under the person's role."""

import re

from msgspec.structs import replace

from indexing.message import FENCE_TAG, RECALLED, Message
from indexing.sources.builder import COMMAND_OUTPUT, COMPACTION, CONTEXT, NOTICE

_SHELL_COMMAND = "I ran the following shell command:\n```"
# By how the text begins.
_INJECTED = {
    "<session_context>": CONTEXT,
    "<hook_context>": CONTEXT,
    "<state_snapshot>": COMPACTION,
    "This is the Gemini CLI. We are setting up the context": CONTEXT,
    "Here is the user's editor context": CONTEXT,
    "Here is a summary of changes in the user's editor context": CONTEXT,
    _SHELL_COMMAND: COMMAND_OUTPUT,
    "System: Potential loop detected": NOTICE,
    "System: Please continue": NOTICE,
    "[System Note:": NOTICE,
}


def injected_kind(text: str) -> str | None:
    """Return the kind of a text that the person did not type, or None."""
    text = text.lstrip()
    return next((kind for start, kind in _INJECTED.items() if text.startswith(start)), None)


def typed_command(text: str) -> str | None:
    """Return the `!command`, as it was typed, whose output this text reports."""
    match = re.match(rf"(?s){_SHELL_COMMAND}\w*\n(.*?)\n```\n\nThis produced", text)
    return f"!{match[1]}" if match else None


def correct(record: Message) -> Message:
    """Return a stored record as the reader would now give it, as far as its text tells."""
    if record.typed and (kind := injected_kind(record.text)):
        record = replace(record, actor="System", role="system", type="meta", kind=kind)
    if record.kind == CONTEXT and f"&lt;{FENCE_TAG}" in record.text:
        return replace(record, kind=RECALLED)
    return record
