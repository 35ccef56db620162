"""Read an Amp thread. Tool results have no time, and take that of their call."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from indexing.message import make_id
from indexing.sources.builder import COMPACTION, MessageBuilder
from indexing.sources.events import ReadProblem, SourceEvent
from indexing.sources.formats.amp import SPEC
from indexing.sources.formats.content_blocks import content_events, counted_usage, result_block
from indexing.sources.formats.event_logs import file_stem
from indexing.sources.inputs import SourceInput
from indexing.sources.readers import json_documents
from indexing.sources.readers.json_values import as_list, as_object, as_string, utc_stamp, without

_COUNTS = "inputTokens outputTokens cacheReadInputTokens cacheCreationInputTokens"
_UNFINISHED = ("in-progress", "queued", "blocked-on-user")


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of the thread."""
    for piece in json_documents.objects(source):
        if isinstance(piece, ReadProblem):
            yield piece
        elif "messages" not in piece[1]:
            yield source.problem(piece[0], 'not an Amp thread: no "messages"')
        else:
            yield from _thread(source, *piece)


def _thread(source: SourceInput, line: int, thread: dict[str, Any]) -> Iterator[SourceEvent]:
    own = as_string(thread.get("id")) or file_stem(source)
    main = as_string(thread.get("mainThreadID"))
    builder = MessageBuilder(SPEC.name, "Amp", main or own, _project(thread), main and own)
    yield from builder.set_time(thread.get("created"), source, line)
    builder.ts = builder.ts or utc_stamp(int(source.modified()))
    title, sent = as_string(thread.get("title")), None
    builder.seq = 1  # reserved for the title, which may be added later
    for n, item in enumerate(as_list(thread["messages"])):
        message = item if isinstance(item, dict) else {"content": item}
        usage = as_object(message.get("usage"))
        sent_at = as_object(message.get("meta")).get("sentAt")
        yield from builder.set_time(sent_at or usage.get("timestamp"), source, line)
        if title:
            builder.seq = 0
            yield builder.title(title)
        # Editing a prompt cuts the thread there, and positions are used again.
        title, sent = None, sent_at or sent
        key = make_id(SPEC.name, own, message.get("messageId", f"at {n}"), sent)
        builder.model = as_string(usage.get("model")) or builder.model
        blocks = [block for item in as_list(message.get("content")) for block in _blocks(item)]
        yield from content_events(builder, key, message.get("role"), blocks)
        for block in map(as_object, as_list(message.get("content"))):
            if block.get("type") == "summary":
                summary_key = make_id(key, COMPACTION)
                summary = block.get("summary", block)
                summary = as_string(as_object(summary).get("summary")) or summary
                yield from content_events(builder, summary_key, None, summary, kind=COMPACTION)
        yield from builder.usage(key, counted_usage(usage, _COUNTS, key))


def _project(thread: dict[str, Any]) -> str | None:
    trees = as_list(as_object(as_object(thread.get("env")).get("initial")).get("trees"))
    uri = as_string(as_object(next(iter(trees), None)).get("uri"))
    return uri and re.sub(r"^file://(?:/(?=[A-Za-z]:))?", "", unquote(uri))


def _blocks(item: object) -> Iterator[object]:
    """Yield a block in the form of Claude's API, unless it is still being written."""
    block = as_object(item)
    if block.get("type") == "tool_result" and "run" in block:
        run = as_object(block["run"])
        result = run.get("result", run.get("error", without(run, "progress")))
        fields = as_object(result)
        text = fields["output"] if "exitCode" in fields and "output" in fields else result
        if run.get("status") not in _UNFINISHED:
            failed = run.get("status") not in (None, "done")
            yield result_block(block.get("toolUseID"), text, failed, None, fields.get("exitCode"))
    elif block.get("complete") is not False and block.get("type") != "summary":
        yield item
