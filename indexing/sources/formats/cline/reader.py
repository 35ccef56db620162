"""Convert Cline's sessions to records, and pass its older tasks to `tasks`."""

import os
import re
from collections.abc import Iterator
from typing import Any

from indexing.message import Message
from indexing.sources.builder import ATTACHMENT, COMPACTION, CONTEXT, NOTICE, UNKNOWN
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_blocks import block_blob, result_content
from indexing.sources.formats.cline import SESSION_SUFFIX, SPEC, task_folders
from indexing.sources.formats.cline.api_history import (
    SPOKEN_TOOLS,
    blocks_of,
    typed_words,
    without_typed,
)
from indexing.sources.formats.cline.tasks import task_events
from indexing.sources.formats.editor_chats import (
    ChatBuilder,
    load_objects,
    nonblank,
    noting_estimates,
    objects_in,
    side_json,
    usage_with_cache,
)
from indexing.sources.inputs import SourceInput, folder_of
from indexing.sources.readers.json_values import (
    as_object,
    as_string,
    blob_from_base64,
    parse_embedded_json,
    render,
)

Fields = dict[str, Any]

_WRAPPED = r"(?s)\s*<(user_input|user_command)\b([^>]*)>(.*)</\1>\s*"
_NOTICE = r"(?s)\s*<(mode_notice|hook_context)\b.*?</\1>\s*"
_INJECTED = (
    r"\s*(?:<mode_notice|<hook_context|<environment_details>|\[TASK RESUMPTION\]|\[SYSTEM\]|"
    r"The user approved switching to act mode|\[\w+[^\n]*\] Result:|# (?:TODO LIST|task_progress))"
)


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of a session or a task."""
    objects, problems = load_objects(source)
    yield from problems
    if objects and "messages" in objects[0]:
        for session in objects:
            yield from noting_estimates(_session(source, session))
    else:
        yield from task_events(SPEC, source, objects)


def _session(source: SourceInput, session: Fields) -> Iterator[SourceEvent]:
    folder, name = folder_of(source.location), source.location.name.removesuffix(SESSION_SUFFIX)
    own = as_string(session.get("sessionId")) or name
    is_lead = session.get("agent") not in ("subagent", "teammate")
    root = own if is_lead else own.partition("__")[0] if "__" in own else folder.name
    manifest = as_object(side_json(folder, f"{name if is_lead else root}.json"))
    metadata = as_object(manifest.get("metadata")) | as_object(session.get("metadata"))
    project = as_string(manifest.get("cwd")) or as_string(manifest.get("workspace_root"))
    stated = re.search(r"Working Directory: (.+)", as_string(session.get("system_prompt")) or "")
    builder = ChatBuilder(SPEC.name, "Cline", root, project or (stated[1] if stated else None))
    builder.agent = None if is_lead else name if own == root else own
    builder.model = as_string(manifest.get("model"))
    if not (messages := objects_in(session.get("messages"))):
        return
    times = messages[0].get("ts"), manifest.get("started_at"), session.get("updated_at")
    builder.start_at(source, *times)
    yield from builder.add_title(metadata.get("title") if is_lead else None)
    copied = _copied_from_task(own, metadata, messages)
    for n, message in enumerate(messages):
        if not builder.at(message.get("ts")) and message.get("role") == "user":
            builder.at(*(later.get("ts") for later in messages[n + 1 : n + 2]), estimated=True)
        if n < copied:
            yield from builder.add_meta(render(message.get("content")), CONTEXT)
        else:
            yield from _message(builder, message)


def _copied_from_task(session: str, metadata: Fields, messages: list[Fields]) -> int:
    """Return how many messages repeat an old task that is still there to be read itself."""
    marks = [metadata.get("legacyTask"), metadata.get("migratedFromLegacyTask")]
    names = [session, *filter(None, map(as_string, marks))] if any(marks) else []
    tasks = (os.path.join(folder, "tasks", name) for name in names for folder in task_folders())
    if not any(map(os.path.isdir, tasks)):
        return 0
    # Only tasks put these details in their prompts.
    last = max((n for n, m in enumerate(messages) if "<environment_details>" in str(m)), default=-1)
    answered = last >= 0 and [m.get("role") for m in messages[last + 1 : last + 2]] == ["assistant"]
    return last + 1 + answered


def _message(builder: ChatBuilder, message: Fields) -> Iterator[SourceEvent]:
    role, own_id = message.get("role"), as_string(message.get("id"))
    thread = builder.agent or builder.session
    key = builder.numbered_id(thread, own_id or render(message.get("content")))
    builder.model = as_string(as_object(message.get("modelInfo")).get("id")) or builder.model
    metadata = as_object(message.get("metadata"))
    shown_as = metadata.get("displayRole") or role  # an error is saved under the assistant's role
    is_system = shown_as not in ("user", "assistant")
    is_summary = (role, shown_as) == ("user", "system")
    for block in blocks_of(message):
        kind, text = as_string(block.get("type")) or UNKNOWN, nonblank(block.get("text"))
        id, given = builder.numbered_id(key, kind), block.get("input", {})
        tool = as_string(block.get("name"))
        if kind == "text":
            if text and is_system:
                yield builder.meta(id, text, COMPACTION if is_summary else NOTICE)
            elif text:
                yield from (
                    _prompt(builder, id, text) if role == "user" else [builder.reply(id, text)]
                )
        elif kind == "thinking":
            yield from [builder.thinking(id, t)] if (t := nonblank(block.get(kind))) else ()
        elif kind == "tool_use":
            if words := nonblank(as_object(given).get(SPOKEN_TOOLS.get(tool or "", ""))):
                yield builder.reply(id, words)
            else:
                yield builder.call(id, given, tool, as_string(block.get("id")))
        elif kind == "tool_result":
            yield from _result(builder, id, block)
        elif kind == "file":
            yield builder.meta(id, f"{block.get('path')}\n{block.get('content', '')}", ATTACHMENT)
        elif file := block_blob(block) or blob_from_base64(
            block.get("mediaType"), block.get("data")
        ):
            yield from builder.attachment(id, "user", file)
        elif kind != "redacted_thinking":
            yield builder.meta(id, render(block), UNKNOWN)
    count = as_object(message.get("metrics")).get
    cached = count("cacheReadTokens"), count("cacheWriteTokens")
    usage = usage_with_cache(count("inputTokens"), count("outputTokens"), *cached, key)
    yield from builder.usage(key, usage)


def _prompt(builder: ChatBuilder, id: str, text: str) -> Iterator[Message]:
    """Yield a user text without its wrappers, and any notices in front of it."""
    typed = text
    for _ in range(2):  # a notice can stand outside the wrapper or inside it
        while notice := re.match(_NOTICE, typed):
            yield builder.meta(builder.numbered_id(id, NOTICE), notice[0].strip(), NOTICE)
            typed = typed[notice.end() :]
        if wrapped := re.fullmatch(_WRAPPED, typed):
            slash, typed = re.search(r'slash="/?([^"]+)"', wrapped[2]), wrapped[3]
            if slash and not typed.startswith("/"):
                typed = f"/{slash[1]} {typed}".rstrip()
    if re.match(r"<(?:task|feedback|answer|user_message)>\n|\[TASK RESUMPTION", typed):
        typed = next(iter(typed_words(typed)), typed)
    if re.match(_INJECTED, typed):
        yield builder.meta(id, typed, CONTEXT)
    elif typed.strip():
        yield from builder.prompt(id, typed)


def _result(builder: ChatBuilder, id: str, block: Fields) -> Iterator[SourceEvent]:
    call_id, content = as_string(block.get("tool_use_id")), block.get("content")
    tool = builder.open_calls.get(call_id or "") or as_string(block.get("name"))
    parsed = parse_embedded_json(content)
    outcomes = objects_in(parsed if isinstance(parsed, list) else [parsed])
    if outcomes and all("query" in outcome for outcome in outcomes):
        parts = (part for o in outcomes for part in (o.get("result"), o.get("error")) if part)
        content = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    text, files = result_content(content)
    failed = block.get("is_error") is True or any(o.get("success") is False for o in outcomes)
    code = re.search(r"exited with code (-?\d{1,9})\b", text) if failed else None
    if tool == "ask_question" and not failed:
        text, said = "", [text]
    else:
        text, said = without_typed(text), typed_words(text)
    yield from files
    names = tuple(file.name for file in files)
    yield builder.result(
        id, text, call_id, failed, names, tool=tool, exit_code=code and int(code[1])
    )
    yield from builder.answers(id, said)
