"""Parse the messages that Cline and its forks send to the model.

Older calls are XML inside a reply, and their results are text under the person's role.
"""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from indexing.sources.formats.claude_blocks import result_content
from indexing.sources.formats.cline_tasks import TOOLS
from indexing.sources.readers.json_values import as_list, as_object, as_string

Fields = dict[str, Any]

SPOKEN_TOOLS = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
"""The tools through which the assistant speaks, with the argument that holds its words."""

_OTHER_TOOLS = ("use_mcp_tool", "access_mcp_resource", "browser_action", "switch_mode")
_XML_TOOLS = [name for names in TOOLS.values() for name in names if "_" in name]
_XML_CALL = rf"(?s)<({'|'.join([*_XML_TOOLS, *SPOKEN_TOOLS, *_OTHER_TOOLS])})>(.*?)(?:</\1>|\Z)"
_RESULT_HEADER = r"(?s)\[(\w+)\b.{0,2000}?\] Result:\s*"
_TYPED = r"(?s)<(task|feedback|answer|user_message)>\n?(.*?)\n?</\1>"
# What stands before the person's words in a result. Elsewhere such tags are a file's content.
_BEFORE_TYPED = (
    r"(?:\[\w+[^\n]*\] Result:\s*)?(?:The user |\[TASK RESUMPTION\]|New instruct|"
    r"\s*<(?:task>|feedback>|answer>|user_message>|explicit_instructions\b))"
)
_FOLDER = r"# Current (?:Working|Workspace) Directory \((.+?)\) Files"


class ApiCall(msgspec.Struct):
    """A call with its full arguments, and its result if one was sent."""

    name: str
    input: Any
    result: str | None = None
    failed: bool = False


def blocks_of(message: Fields) -> list[Fields]:
    """Return a message's content as blocks."""
    content = as_list(message.get("content"))
    return [{"type": "text", "text": b} if isinstance(b, str) else as_object(b) for b in content]


def typed_words(text: str) -> list[str]:
    """Return what the person typed, from text that was sent under their role."""
    if text.startswith("<environment_details>") or not re.match(_BEFORE_TYPED, text):
        return []
    return [words for _, words in re.findall(_TYPED, text) if words.strip()][:1]


def without_typed(text: str) -> str:
    """Return a result without the person's words, which are a message of their own."""
    if not typed_words(text):
        return text
    typed = next(match for match in re.finditer(_TYPED, text) if match[2].strip())
    return text[: typed.start(2)] + text[typed.end(2) :]


def environment(history: list[Fields]) -> tuple[str | None, str | None]:
    """Return the folder and the model that the first `<environment_details>` names."""
    for block in (block for message in history for block in blocks_of(message)):
        text = (as_string(block.get("text")) or "").partition("<environment_details>")[2]
        if folder := re.search(_FOLDER, text):
            model = re.search(r"<model>(.+?)</model>", text)
            return folder[1], model[1] if model else None
    return None, None


def steps(history: list[Fields]) -> Iterator[tuple[object, str, str | ApiCall]]:
    """Yield (time, kind, text or call), with kinds named as in `ui_messages.json`.

    A call's result is filled in when a later message is reached.
    """
    by_id: dict[object, ApiCall] = {}
    last: ApiCall | None = None
    for message in history:
        time, receiving = message.get("ts"), None
        for block in blocks_of(message):
            text = as_string(block.get("text")) or ""
            if message.get("isSummary"):
                yield time, "condense_context", text
            elif message.get("role") != "user":
                for kind, step in _assistant_steps(block, text):
                    if isinstance(step, ApiCall):
                        last = by_id[as_string(block.get("id"))] = step
                    yield time, kind, step
            else:
                if block.get("type") == "tool_result":
                    text = result_content(block.get("content"))[0]
                    if call := by_id.get(as_string(block.get("tool_use_id"))):
                        header = re.match(_RESULT_HEADER, text)
                        call.result = text[header.end() if header else 0 :]
                        call.failed = block.get("is_error") is True
                elif header := re.match(_RESULT_HEADER, text):
                    if receiving := last if last and last.name == header[1] else None:
                        receiving.result = text[header.end() :]
                elif receiving and not receiving.result:
                    receiving.result = "" if text.startswith("<environment_details>") else text
                yield from ((time, "user_feedback", words) for words in typed_words(text))


def _assistant_steps(block: Fields, text: str) -> Iterator[tuple[str, str | ApiCall]]:
    if block.get("type") == "tool_use":
        yield _call_step(str(block.get("name")), block.get("input", {}))
    elif block.get("type") in ("thinking", "reasoning"):
        yield "reasoning", as_string(block.get("thinking")) or text
    else:
        for n, piece in enumerate(pieces := re.split(_XML_CALL, text)):
            if n % 3 == 0:
                for m, part in enumerate(re.split(r"(?s)<thinking>(.*?)</thinking>", piece)):
                    yield "reasoning" if m % 2 else "text", part.strip()
            elif n % 3 == 1:
                arguments = re.findall(r"(?s)<(\w+)>\n?(.*?)\n?</\1>", pieces[n + 1])
                yield _call_step(piece, dict(arguments))


def _call_step(name: str, given: object) -> tuple[str, str | ApiCall]:
    if words := as_string(as_object(given).get(SPOKEN_TOOLS.get(name, ""))):
        return "text", words
    return "call", ApiCall(name, given)
