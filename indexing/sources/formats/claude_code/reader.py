"""Read Claude Code transcripts, with their subagents and the tool results kept in side files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from indexing.message import TITLE, Message, Role, TokenUsage, hashed_id, make_id
from indexing.sources.builder import (
    CITATION,
    COMMAND,
    COMPACTION,
    CONTEXT,
    NOTICE,
    QUEUED,
    QUEUED_AT,
    UNKNOWN,
    MessageBuilder,
)
from indexing.sources.events import SourceEvent
from indexing.sources.formats.claude_blocks import (
    WARM_UP,
    block_blob,
    exit_code,
    question_answers,
    result_content,
    split_prompt,
    token_usage,
    unwrap_pastes,
)
from indexing.sources.formats.claude_code import REQUEST_LOG_KINDS, SPEC
from indexing.sources.formats.claude_code.lines import (
    TranscriptLine,
    after_torn_write,
    decode_line,
    decode_loosely,
)
from indexing.sources.formats.claude_code.side_files import (
    desktop_session,
    large_result,
    subagent_description,
)
from indexing.sources.formats.speakers import is_program_prompt, split_refusal
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_lines import JsonLinesReader, checksum, parse_object
from indexing.sources.readers.json_values import (
    as_list,
    as_object,
    as_string,
    render,
    utc_stamp,
    without,
)

SOURCE = SPEC.name

_BOOKKEEPING = {
    *("progress", "file-history-snapshot", "last-prompt", "permission-mode", "mode"),
    *REQUEST_LOG_KINDS,
}
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_ENVELOPE = (
    *("type", "subtype", "uuid", "parentUuid", "logicalParentUuid", "sessionId", "timestamp"),
    *("cwd", "gitBranch", "isSidechain", "agentId", "isMeta", "userType", "version", "slug"),
    "entrypoint",
)
# How far back a rewind, a skipped parent and a repeated title are recognised.
_PROMPTS_REMEMBERED, _ALIASES_REMEMBERED, _TITLES_REMEMBERED = 200, 8, 16
_QUEUED_REMEMBERED, _SIDE_FILES_REMEMBERED = 32, 32
_UUID_LENGTH = 32


class _State(msgspec.Struct, omit_defaults=True):
    """The reader's state, stored in the cursor."""

    builder: MessageBuilder
    prompt_parents: list[int] = []
    # For a line that gave no record of block 0: the id that its children take as parent.
    aliases: dict[str, str | None] = {}
    recent_untimed: list[str] = []
    in_turn: bool = False
    unnamed: tuple[str, int] = ("", 0)
    # Queued prompts: the checksum of each one's text, and its record's id and time.
    queued: list[tuple[int, str, str]] = []
    # Missing side files: the session's folder and the file's name.
    missing: list[tuple[str, str]] = []
    # Each line of a reply repeats its usage, which is stored again only if it has changed.
    usage: TokenUsage | None = None
    prompted: bool = False


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield a transcript's new events, or all of them if a missing side file has appeared."""
    with source.open() as file:
        transcript = _Transcript(source, JsonLinesReader(source, file))
        if not any(large_result(source, *names) for names in transcript.state.missing):
            yield from transcript.events()
            return
    yield from read(replace(source, cursor=None))


class _Transcript:
    """Converts the lines of one transcript to events."""

    def __init__(self, source: SourceInput, lines: JsonLinesReader) -> None:
        self.source = source
        self.lines = lines
        self.state = lines.resume(_State(MessageBuilder(SOURCE, "Claude")))
        self.builder = self.state.builder
        self.out: list[SourceEvent] = []
        self.last_uuid: str | None = None
        self.last_id: str | None = None
        self.enqueued: tuple[TranscriptLine, bytes] | None = None
        self.has_own_time = True
        self.raw = b""
        self.desktop_title: str | None = None

    def events(self) -> Iterator[SourceEvent]:
        out = self.out
        for raw in self.lines:
            try:
                line = decode_line(raw)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                try:
                    line = decode_loosely(raw)
                except ValueError as error:
                    yield self.lines.unreadable(error)
                    # After a crash, the next line is written straight behind the torn one.
                    if not (raw := after_torn_write(raw)):
                        continue
                    line = decode_loosely(raw)
            try:
                at_queue = line.type == "queue-operation" or self.enqueued
                if not (at_queue and self._defer_queued(line, raw)):
                    self._convert_line(line, raw)
            except ValueError as error:  # an error in a field that the typed decoder skips
                out.append(self.lines.unreadable(error))
            yield from out
            out.clear()
        yield from self.lines.finish(self.state, resumable=self.has_own_time)

    def _defer_queued(self, line: TranscriptLine, raw: bytes) -> bool:
        """Track the prompt queue. Return True if this line is deferred until the next is seen.

        A prompt that never left the queue may have no other copy.
        """
        operation = parse_object(raw).get("operation") if line.type == "queue-operation" else None
        if self.enqueued:
            waiting, self.enqueued = self.enqueued, None
            self.lines.release()
            if operation != "dequeue":
                self._convert_line(*waiting)
        if operation == "enqueue" and not self.state.in_turn:
            # The next line tells whether this is only the copy of an ordinary prompt.
            self.enqueued = line, raw
            self.lines.hold()
            return True
        if operation in ("dequeue", "remove", "popAll"):
            line.type = "progress"
        return False

    def _convert_line(self, line: TranscriptLine, raw: bytes) -> None:
        """Append one line's events to `out`."""
        builder, out, uuid = self.builder, self.out, line.uuid
        parent = line.parent_uuid or line.logical_parent_uuid
        if parent is None:
            builder.parent = None
        elif parent == self.last_uuid:
            builder.parent = self.last_id
        else:
            builder.parent = self.state.aliases.get(parent, make_id(SOURCE, parent, 0))
        if line.type in _BOOKKEEPING:
            self._alias(uuid, builder.parent)
            return
        self._update_builder(line)
        before, self.raw = len(out), raw
        is_unique = uuid and len(uuid) >= _UUID_LENGTH
        key = uuid if uuid and is_unique else self._key(line, raw)
        first_id = hashed_id(f"{SOURCE}\x1f{key}\x1f0")  # make_id, at half the cost
        if line.message and line.message.content is not None and line.type in ("user", "assistant"):
            builder.model = line.message.model
            self._blocks(line, line.message.content, key, first_id)
        else:
            self._other_line(line, parse_object(raw), key, first_id)
        builder.variant = None
        first = out[before] if is_unique and len(out) > before else None
        if isinstance(first, Message) and first.id == first_id:
            self.last_uuid, self.last_id = uuid, first_id
        else:
            ids = (event.id for event in out[before:] if isinstance(event, Message))
            self._alias(uuid, next(ids, builder.parent))
        if line.message and line.message.usage:
            usage = token_usage(line.message.usage, as_string(line.message.id) or key)
            self._add_usage(usage, key, before)

    def _add_usage(self, usage: TokenUsage, key: str, before: int) -> None:
        """Put new usage on the line's last record, or on one of its own if the line gave none."""
        if usage == self.state.usage or not (usage.input or usage.output or usage.cache_read):
            return
        self.state.usage, out = usage, self.out
        if len(out) > before and isinstance(last := out[-1], Message) and last.role == "assistant":
            out[-1] = replace(last, usage=usage)
        else:
            out += self.builder.usage(key, usage)

    def _update_builder(self, line: TranscriptLine) -> None:
        """Update the builder from a line's time, session, folder and subagent."""
        builder = self.builder
        is_first = not builder.ts
        if is_first:
            self._start(line)
        if problems := builder.set_time(line.timestamp, self.source, self.lines.number):
            self.out += problems
        builder.session = line.session_id or builder.session
        if line.cwd:
            # Keep the starting folder: `cwd` follows every `cd` of the shell.
            builder.project = builder.project or line.cwd
            builder.cwd, builder.git_branch = line.cwd, line.git_branch or None
        if line.is_sidechain is not None:
            builder.agent = (line.agent_id or "sidechain") if line.is_sidechain else None
        if is_first and (
            title := subagent_description(self.source) if builder.agent else self.desktop_title
        ):
            self.out.append(builder.title(title))

    def _start(self, first: TranscriptLine) -> None:
        """Set the time, session and folder from the first lines that have them."""
        builder = self.builder
        self.desktop_title, builder.project = desktop_session(self.source)
        for line in self._lines_from_start(first):
            builder.session = builder.session or line.session_id
            builder.project = builder.project or line.cwd
            if not builder.ts:
                builder.set_time(line.timestamp, self.source, None)
            if builder.ts and builder.project:
                return
        if not builder.ts:
            builder.ts, self.has_own_time = utc_stamp(int(self.source.modified())), False

    def _lines_from_start(self, first: TranscriptLine | None = None) -> Iterator[TranscriptLine]:
        if first:
            yield first
        with self.source.open() as file:
            for raw in JsonLinesReader(self.source, file):
                try:
                    yield decode_line(raw)
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                    with suppress(ValueError):  # reported by the main pass
                        yield decode_loosely(raw)

    def _alias(self, uuid: str | None, id: str | None) -> None:
        """Record which message id stands for a line when another names it as parent."""
        if uuid:
            aliases = self.state.aliases
            aliases[uuid] = id
            if len(aliases) > _ALIASES_REMEMBERED:
                del aliases[next(iter(aliases))]

    def _key(self, line: TranscriptLine, raw: bytes) -> str:
        """Return an id key for a line whose uuid is missing, or too short to be unique ("u1").

        It uses the time and content, because forks keep those and rewrite the envelope.
        """
        if line.uuid:
            with suppress(ValueError):
                return f"{line.uuid} {utc_stamp(line.timestamp)}"
        content = render(without(parse_object(raw), *_ENVELOPE))
        if line.timestamp is None:
            return make_id(
                line.type, self.builder.session, content, line.message and self.builder.seq
            )
        key = make_id(line.type, render(line.timestamp), content)
        previous, count = self.state.unnamed
        self.state.unnamed = key, count + 1 if key == previous else 0
        return f"{key}:{self.state.unnamed[1]}"

    def _blocks(self, line: TranscriptLine, content: object, key: str, id: str) -> None:
        builder, out = self.builder, self.out
        self.state.in_turn = True
        before = len(out)
        for n, block in enumerate(content if isinstance(content, list) else (content,)):
            if n:
                id = make_id(SOURCE, key, n)
            if not isinstance(block, dict):
                block = {"type": "text", "text": block}
            kind = block.get("type")
            if kind == "text" and isinstance(text := block.get("text"), str):
                if line.type != "assistant":
                    self._user_text(line, id, text)
                elif builder.model == "<synthetic>":
                    out.append(builder.meta(id, text, NOTICE))
                else:
                    out.append(builder.reply(id, text))
                    self.state.in_turn = False
                    if cited := block.get("citations"):
                        out.append(builder.meta(make_id(id, "citations"), render(cited), CITATION))
            elif kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
                name, call_id = as_string(block.get("name")), as_string(block.get("id"))
                out.append(builder.call(id, block.get("input", ""), name, call_id))
            elif isinstance(kind, str) and kind.endswith("tool_result"):
                self._result(id, block)
            elif kind == "thinking":
                if block.get("thinking"):
                    out.append(builder.thinking(id, render(block["thinking"])))
            elif file := block_blob(block):
                role: Role = "assistant" if line.type == "assistant" else "user"
                out += builder.attachment(id, role, file, as_string(block.get("title")) or "")
            elif kind != "redacted_thinking":
                out.append(builder.meta(id, render(block), as_string(kind) or UNKNOWN))
        if self.state.queued and line.type != "assistant":
            self._supersede_queued(before, content)

    def _supersede_queued(self, before: int, content: object) -> None:
        """Mark a delivered prompt as superseding its queued copy."""
        out, queued = self.out, self.state.queued
        records = {n: m for n, m in enumerate(out[before:], before) if isinstance(m, Message)}
        if not records or any(m.call_id for m in records.values()):
            return
        n = min(records, key=lambda n: records[n].type != "text")
        # A command is queued as typed, but delivered in wrapper tags.
        checksums = [
            checksum(text.strip()) for text in (result_content(content)[0], records[n].text)
        ]
        if waiting := next((item for item in queued if item[0] in checksums), None):
            queued.remove(waiting)
            out[n] = replace(records[n], supersedes=waiting[1], extra={QUEUED_AT: waiting[2]})

    def _user_text(self, line: TranscriptLine, id: str, text: str) -> None:
        builder, out = self.builder, self.out
        if line.is_compact_summary or text.startswith("This session is being continued from a"):
            out.append(builder.meta(id, text, COMPACTION))
        elif line.is_meta:
            out.append(builder.meta(id, text, CONTEXT))
        elif line.origin and as_object(line.origin).get("kind", "human") != "human":
            out.append(builder.meta(id, text, NOTICE))
        else:
            for n, (piece, kind) in enumerate(split_prompt(text)):
                piece_id = make_id(id, "part", n) if n else id
                if kind is None or kind == COMMAND:
                    if kind is None and line.type == "user" and not builder.agent:
                        self._detect_rewind(line)
                    piece, pasted = unwrap_pastes(piece)
                    self._identify_author(line, piece)
                    out += builder.prompt(piece_id, piece, kind, pasted)
                else:
                    out.append(builder.meta(piece_id, piece, kind))

    def _identify_author(self, line: TranscriptLine, prompt: str) -> None:
        """Decide whether a program wrote a prompt. In an SDK's session, the first one tells."""
        builder = self.builder
        if builder.agent:
            builder.by_program = prompt == WARM_UP
        elif line.origin or not (line.entrypoint or "").startswith("sdk"):
            builder.by_program, self.state.prompted = False, True
        elif not self.state.prompted:
            builder.by_program = is_program_prompt(prompt, builder.project)
            self.state.prompted = True

    def _detect_rewind(self, line: TranscriptLine) -> None:
        """Mark a prompt as a rewind if an earlier prompt has the same parent."""
        if line.parent_uuid:
            parent_checksum, parents = checksum(line.parent_uuid), self.state.prompt_parents
            line.parent_uuid = None  # the line's other blocks are not its siblings
            if parent_checksum in parents:
                self.builder.variant = "rewind"
            else:
                parents.append(parent_checksum)
                del parents[:-_PROMPTS_REMEMBERED]

    def _result(self, id: str, block: dict[str, Any]) -> None:
        text = block.get("content")
        names: tuple[str, ...] = ()
        if not isinstance(text, str):
            text, files = result_content(text)
            self.out += files
            names = tuple(file.name for file in files)
        if text.startswith("<persisted-output>"):
            whole = self._full_result(text)
            text, self.builder.partial = (text, True) if whole is None else (whole, False)
        call_id, is_error = as_string(block.get("tool_use_id")), block.get("is_error") is True
        text, reason = split_refusal(text) if is_error else (text, "")
        said: list[object] = [reason] if reason else []
        code = exit_code(text) if is_error else None
        result = self.builder.result(id, text, call_id, is_error, names, exit_code=code)
        self.out.append(result)
        self.builder.partial = False
        if result.tool == "AskUserQuestion" and not is_error:
            said = question_answers(parse_object(self.raw).get("toolUseResult"), text)
        if said:
            self.out += self.builder.answers(id, said)

    def _full_result(self, preview: str) -> str | None:
        """Read a large result's full text. The path in the preview may be another machine's."""
        match = re.search(r"([^/\\\s]+)[/\\]tool-results[/\\]([^/\\\r\n]+)", preview[:5000])
        if not match:
            return None
        names = match[1], match[2].strip()
        if (data := large_result(self.source, *names)) is None:
            self.state.missing = [*self.state.missing, names][-_SIDE_FILES_REMEMBERED:]
            return None
        return data.decode("utf-8", "surrogateescape")

    def _other_line(self, line: TranscriptLine, fields: dict[str, Any], key: str, id: str) -> None:
        """Convert a line that is not a user or assistant message."""
        builder, out = self.builder, self.out
        attachment = as_object(fields.get("attachment"))
        kind = as_string(attachment.get("type")) or as_string(fields.get("subtype")) or line.type
        body = without(attachment, "type") or without(fields, *_ENVELOPE)
        content = as_string(body.get("content"))
        if kind == "queued_command" and body.get("prompt"):
            by_person = body.get("commandMode") in (None, "prompt", "bash")
            line.origin = body.get("origin") if by_person else {"kind": NOTICE}
            line.is_meta = line.is_meta or body.get("isMeta") is True
            self._blocks(line, as_list(body["prompt"]), key, id)
        elif kind == "queue-operation" and body.get("operation") == "enqueue":
            text, files = result_content(body.get("content"))
            if text or files:
                out += files
                names = tuple(file.name for file in files)
                out.append(builder.record(id, "system", "meta", text, QUEUED, blobs=names))
                self.state.queued.append((checksum(text.strip()), id, builder.ts))
                del self.state.queued[:-_QUEUED_REMEMBERED]
        elif kind == "local_command" and content and content.startswith("<command-"):
            self._user_text(line, id, content)
        elif kind == "summary" and (summary := as_string(body.get("summary"))):
            self._summary(summary, as_string(body.get("leafUuid")))
        elif kind in _TITLES and (title := as_string(body.get(_TITLES[kind]))):
            if self._is_new(make_id(TITLE, builder.session, title)):
                out.append(builder.title(title))
        elif kind != "turn_duration" and (line.uuid or line.timestamp or self._is_new(id)):
            alone = content and body.keys() <= {"content", "level", "toolUseID"}
            out.append(builder.meta(id, render(content if alone else body), kind))

    def _summary(self, text: str, leaf: str | None) -> None:
        """Add a summary: this session's title only if it holds the line `leaf`."""
        builder = self.builder
        if not self._is_new(id := make_id(SOURCE, "summary", leaf, text)):
            return
        if leaf in self._uuids:
            self.out.append(builder.title(text))
        else:
            builder.parent = leaf and make_id(SOURCE, leaf, 0)
            self.out.append(replace(builder.meta(id, text, "summary"), session=None))

    @cached_property
    def _uuids(self) -> set[str]:
        return {line.uuid for line in self._lines_from_start() if line.uuid}

    def _is_new(self, id: str) -> bool:
        """Return False for a recently seen id. Titles and other untimed lines are repeated."""
        recent = self.state.recent_untimed
        if id in recent:
            return False
        recent.append(id)
        del recent[:-_TITLES_REMEMBERED]
        return True
