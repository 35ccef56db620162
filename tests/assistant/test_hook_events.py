import json

import pytest

from indexing.errors import LmemError
from lmem_tui.assistant.hook_events import read_event

USUAL = {"session_id": "s1", "cwd": "/srv/shop"}
CURSOR = {"conversation_id": "s1", "workspace_roots": ["/srv/shop"], "transcript_path": None}


def nested(name):
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": "text"}}


@pytest.mark.parametrize(
    ("assistant", "fields", "moment", "answer"),
    [
        ("codex", USUAL | {"hook_event_name": "SessionStart"}, "start", nested("SessionStart")),
        (None, USUAL | {"hook_event_name": "BeforeAgent"}, "prompt", nested("BeforeAgent")),
        ("gemini", USUAL | {"hook_event_name": "AfterAgent"}, "turn_end", None),
        (
            None,
            CURSOR | {"hook_event_name": "sessionStart"},
            "start",
            {"additional_context": "text"},
        ),
        ("cursor", CURSOR | {"hook_event_name": "beforeSubmitPrompt"}, "prompt", None),
        (None, {"sessionId": "s1", "cwd": "/srv/shop", "reason": "exit"}, "end", None),
        (
            "copilot",
            USUAL | {"hook_event_name": "SessionStart"},
            "start",
            nested("SessionStart") | {"additionalContext": "text"},
        ),
    ],
)
def test_each_protocol(assistant, fields, moment, answer):
    adapter, event = read_event(("\ufeff\ufeff" + json.dumps(fields)).encode(), assistant)
    assert (event.moment, event.session, event.cwd) == (moment, "s1", "/srv/shop")
    given = json.loads(adapter.answer(event, "text")) if adapter.takes_context(event) else None
    assert given == answer


@pytest.mark.parametrize("data", [b"[]", b"{}", b'{"hook_event_name": []}'])
@pytest.mark.parametrize("assistant", [None, "copilot", "unknown"])
def test_what_is_no_event_is_refused(data, assistant):
    with pytest.raises(LmemError, match="hook_event_name"):
        read_event(data, assistant)
