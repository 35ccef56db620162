"""Convert the oldest sessions of Copilot's CLI, one JSON document each, to its later events."""

from collections.abc import Iterator
from typing import Any

from indexing.sources.formats.editor_chats import objects_in
from indexing.sources.readers.json_values import as_object, as_string, without

Fields = dict[str, Any]

_TEXTS = {
    "user": ("user.message", "content"),
    "copilot": ("assistant.message", "content"),
    "info": ("session.info", "message"),
    "error": ("session.error", "message"),
}


def timeline_events(session: Fields) -> Iterator[Fields]:
    """Yield the events that a session's `timeline` stands for. `chatMessages` repeats it."""
    start = without(session, "timeline", "chatMessages")
    yield {"type": "session.start", "timestamp": session.get("startTime"), "data": start}
    for entry in objects_in(session.get("timeline")):
        kind, call_id = as_string(entry.get("type")), entry.get("callId")
        envelope = {"id": entry.get("id"), "timestamp": entry.get("timestamp")}
        if kind in _TEXTS:
            type, name = _TEXTS[kind]
            yield envelope | {"type": type, "data": {name: entry.get("text")}}
        elif kind in ("tool_call_requested", "tool_call_completed"):
            # A completed call can replace its request, so both have the call's id.
            call = envelope | {"id": call_id or entry.get("id"), "type": "tool.execution_start"}
            yield call | {"data": entry | {"toolCallId": call_id}}
            if kind == "tool_call_completed":
                result = as_object(entry.get("result"))
                success = result.get("type") in (None, "success")
                data = {"toolCallId": call_id, "success": success, "result": result.get("log")}
                id = f"{call['id']} result"
                yield envelope | {"id": id, "type": "tool.execution_complete", "data": data}
        else:
            yield entry
