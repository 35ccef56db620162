"""Convert a chat of Cursor's editor, whose messages are called bubbles, to records."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from indexing.clock import stamp_ms
from indexing.message import Message, TokenUsage, make_id
from indexing.sources.builder import COMPACTION, NOTICE, UNKNOWN, token_count
from indexing.sources.events import ReadProblem, SourceEvent
from indexing.sources.formats.cursor import SPEC
from indexing.sources.formats.cursor.messages import new_builder, next_call_id
from indexing.sources.formats.editor_chats import (
    IDENTIFYING_CHARACTERS,
    ChatBuilder,
    nonblank,
    objects_in,
)
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import (
    as_object,
    as_string,
    parse_embedded_json,
    render,
    utc_stamp,
    without,
)

Fields = dict[str, Any]

_CONTEXT_LINES = 3
_EDITOR_PARAMETERS = ("parsingResult", "requestedSandboxPolicy", "noCodeblock", "cloudAgentEdit")


class EditorChat(msgspec.Struct):
    """A chat's rows, and what other rows say about it."""

    id: str
    fields: Fields
    bubbles: dict[str, Fields] = {}
    contents: dict[str, str] = {}
    """The versions of files that its edits name, by key."""
    title: str | None = None
    project: str | None = None
    parent: str | None = None
    problems: list[ReadProblem] = []


def read(source: SourceInput, chat: EditorChat) -> Iterator[SourceEvent]:
    """Yield a chat's records."""
    if not (ordered := _in_order(chat)):
        return
    builder = new_builder(chat.id, chat.parent, chat.project)
    builder.model = _model(chat.fields.get("modelConfig"))
    times = (_time(bubble) for bubble, _ in ordered[:2])
    builder.start_at(source, *times, chat.fields.get("createdAt"), chat.fields.get("lastUpdatedAt"))
    yield from builder.add_title(chat.title)
    for n, (bubble, is_listed) in enumerate(ordered, 1):
        following = ordered[n][0] if n < len(ordered) else None
        if not builder.at(_time(bubble)) and following and _is_prompt(bubble):
            builder.at(_time(following), estimated=True)
        builder.variant = None if is_listed else "abandoned"
        builder.model = _model(bubble.get("modelInfo")) or (
            as_string(bubble.get("modelType")) or builder.model
        )
        is_streaming = following is None and chat.fields.get("status") == "generating"
        yield from _bubble(builder, chat, bubble, is_streaming)
    summary = as_object(as_object(chat.fields.get("latestConversationSummary")).get("summary"))
    builder.variant, builder.turn = None, ""
    yield from builder.add_meta(summary.get("summary"), COMPACTION)


def _in_order(chat: EditorChat) -> list[tuple[Fields, bool]]:
    """Return each bubble, and whether the chat still lists it. Edits leave unlisted ones."""
    rest = as_object(chat.fields.get("conversationMap")) | chat.bubbles
    inline = objects_in(chat.fields.get("conversation"))
    headers = objects_in(chat.fields.get("fullConversationHeadersOnly"))
    rest |= {str(bubble.get("bubbleId", n)): bubble for n, bubble in enumerate(inline)}
    listed = [
        header | bubble
        for n, header in enumerate(headers or inline)
        if (bubble := as_object(rest.pop(str(header.get("bubbleId", n)), None)))
    ]
    unlisted = deque(sorted(objects_in(list(rest.values())), key=lambda b: _time(b) or 1 << 62))
    ordered = []
    for bubble in listed:
        while unlisted and 0 < _time(unlisted[0]) < _time(bubble):
            ordered.append((unlisted.popleft(), False))
        ordered.append((bubble, True))
    # Those newer than all listed ones were saved before their chat's row.
    return ordered + [(bubble, not listed or bool(_time(bubble))) for bubble in unlisted]


def _time(bubble: Fields) -> int:
    """Return a bubble's time in milliseconds, or 0."""
    timing = as_object(bubble.get("timingInfo"))
    names = ("clientRpcSendTime", "clientStartTime", "clientEndTime")
    for value in (bubble.get("createdAt"), bubble.get("timestamp"), *map(timing.get, names)):
        with suppress(ValueError):
            # `clientStartTime` may count from the editor's start.
            if value and not (isinstance(value, int | float) and value < 1e12):
                return stamp_ms(utc_stamp(value))
    return 0


def _model(info: object) -> str | None:
    name = as_string(as_object(info).get("modelName"))
    return "auto" if name == "default" else name


def _is_prompt(bubble: Fields) -> bool:
    return bubble.get("type") in (1, "user")


def _bubble(
    builder: ChatBuilder, chat: EditorChat, bubble: Fields, is_streaming: bool
) -> Iterator[Message]:
    text = nonblank(bubble.get("text")) or nonblank(bubble.get("rawText"))
    if _is_prompt(bubble):
        if bubble.get("isSimulatedMsg"):
            yield from builder.add_meta(text, NOTICE)
        elif text := text or nonblank(_rich_text(parse_embedded_json(bubble.get("richText")))):
            yield from builder.begin_turn(text)
        return
    if bubble.get("type") not in (2, "ai"):
        yield from builder.add_meta(text or render(bubble), UNKNOWN)
        return
    thinking = bubble.get("thinking")
    thinking = nonblank(thinking) or nonblank(as_object(thinking).get("text"))
    if is_streaming and 0 < len("".join((text or thinking or "").split())) < IDENTIFYING_CHARACTERS:
        return  # too short to have its final id
    yield from builder.add_thinking(thinking)
    yield from builder.add_reply(text)
    call = as_object(bubble.get("toolFormerData"))
    if as_string(call.get("name")) and not (is_streaming and _lacks_arguments(call)):
        yield from _tool(builder, chat, call)
    if error := as_object(bubble.get("errorDetails")):
        yield from builder.add_meta(render(error.get("message") or error), NOTICE)
    tokens, request = as_object(bubble.get("tokenCount")), make_id(chat.id, bubble.get("bubbleId"))
    counts = token_count(tokens.get("inputTokens")), token_count(tokens.get("outputTokens"))
    yield from builder.usage(request, TokenUsage(*counts, request=request))


def _lacks_arguments(call: Fields) -> bool:
    """Return True if a call's arguments are still arriving, so that it has no final id yet."""
    given = (parse_embedded_json(call.get(name)) for name in ("rawArgs", "params"))
    return call.get("status") == "loading" and not any(map(as_object, given))


def _rich_text(node: object) -> str:
    """Return the text of the prompt box's document."""
    fields = as_object(node)
    if "root" in fields:
        return _rich_text(fields["root"]).rstrip("\n")
    inner = "".join(map(_rich_text, objects_in(fields.get("children"))))
    ends_line = fields.get("type") in ("paragraph", "linebreak")
    return (as_string(fields.get("text")) or inner) + "\n" * ends_line


def _tool(builder: ChatBuilder, chat: EditorChat, call: Fields) -> Iterator[Message]:
    tool, extra = call["name"], as_object(call.get("additionalData"))
    raw, params = parse_embedded_json(call.get("rawArgs")), parse_embedded_json(call.get("params"))
    given = raw or without(as_object(params), *_EDITOR_PARAMETERS)
    if isinstance(raw, str) and as_object(params) and SPEC.tool_kind(tool) != "edit":
        given = params  # the arguments were cut short
    result = parse_embedded_json(call.get("result"))
    outcome = as_object(result)
    if isinstance(given, dict) and (change := _change(chat, outcome, extra)):
        given = without(given, "streamingContent") | change
        if "content" in change:
            tool = "Write"  # as the agent calls it; the editor has one name for both
    id = next_call_id(builder, tool, given)
    yield builder.call(id, given, tool, id, as_object(given).get("cwd"))
    error = parse_embedded_json(call.get("error"))
    refused = call.get("userDecision") == "rejected" or outcome.get("rejected") is True
    failed = refused or bool(error) or "error" in (call.get("status"), extra.get("status"))
    shown = next((outcome[name] for name in ("output", "contents") if name in outcome), result)
    if "afterContentId" in outcome:
        shown = ""
    if shown is None and (failed or call.get("status") == "completed"):
        shown = error or without(extra, "status", "precomputedDiff") or ""
    if shown is not None:
        code = outcome.get("exitCodeV2", outcome.get("exitCode"))
        result_id = make_id(id, "result")
        yield builder.result(result_id, render(shown), id, failed, exit_code=code)
        if SPEC.tool_kind(tool) == "question":
            yield from builder.answers(result_id, _answers(as_object(given), outcome))


def _answers(given: Fields, outcome: Fields) -> Iterator[object]:
    """Yield the labels that the person chose, and what they typed."""
    labels = {
        (str(question.get("id")), str(option.get("id"))): option.get("label")
        for question in objects_in(given.get("questions"))
        for option in objects_in(question.get("options"))
    }
    for answer in objects_in(outcome.get("answers")):
        chosen = answer.get("selectedOptionIds")
        for option in chosen if isinstance(chosen, list) else ():
            yield labels.get((str(answer.get("questionId")), str(option)))
        yield answer.get("freeformText")


def _change(chat: EditorChat, outcome: Fields, extra: Fields) -> Fields:
    """Return the arguments of an edit whose row only names the file's two versions."""
    before = chat.contents.get(str(outcome.get("beforeContentId")), "")
    after = chat.contents.get(str(outcome.get("afterContentId")))
    if after is not None and not before:
        return {"content": after}
    if after is not None:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
        return {"edits": list(_replacements(old, new))}
    lines = objects_in(as_object(extra.get("precomputedDiff")).get("lines"))
    sides = {
        name: "\n".join(
            as_string(line.get("content")) or "" for line in lines if line.get("type") != other
        )
        for name, other in (("old_string", "added"), ("new_string", "removed"))
    }
    return sides if lines else {}


def _common_lines(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((n for n in range(shorter) if old[n] != new[n]), shorter)


def _replacements(old: list[str], new: list[str]) -> Iterator[Fields]:
    from difflib import SequenceMatcher

    # Matching is slow on long files, so only the part between the first and last change is.
    head = max(_common_lines(old, new) - _CONTEXT_LINES, 0)
    old, new = old[head:], new[head:]
    tail = max(_common_lines(old[::-1], new[::-1]) - _CONTEXT_LINES, 0)
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        (_, i, _, j, _), (_, _, i_end, _, j_end) = group[0], group[-1]
        yield {"old_string": "".join(old[i:i_end]), "new_string": "".join(new[j:j_end])}
