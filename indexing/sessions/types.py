"""Sessions, turns and the views of them. Times are in milliseconds; text is verbatim."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, Generic, TypeVar

import msgspec

from indexing.clock import from_ms, stamp
from indexing.index.catalog import MessageRef
from indexing.message import Message, TokenUsage
from indexing.tool_calls.types import FileDiff, GitCommit, ToolCall


class ChangedFile(msgspec.Struct, frozen=True):
    """A file's added and removed lines, summed over the edits that did not fail."""

    path: str
    added: int
    removed: int


class Turn(msgspec.Struct, frozen=True):
    """A prompt and everything until the next, including the work of subagents."""

    session: str | None
    first: MessageRef
    last: MessageRef
    id: str
    """The id of its first message, which is the prompt if it has one."""
    prompt: Message | None
    """None for what precedes a session's first prompt. Not `typed` if a program wrote it."""
    reply: Message | None
    """The final reply."""
    next_prompt: Message | None
    """What was said next: the prompt of the following turn."""
    answers: tuple[Message, ...]
    """What the person typed within it: refusals of a call, answers and feedback on a plan."""
    end: int
    """The time of its last reply or tool activity."""
    calls: int
    failed: int
    files: tuple[ChangedFile, ...]
    commits: tuple[GitCommit, ...]
    usage: Mapping[str, TokenUsage]
    """By model; an unknown model is the empty string."""

    @property
    def start(self) -> int:
        return self.first.at

    @property
    def duration_ms(self) -> int:
        return self.end - self.start

    def as_json(self) -> dict[str, Any]:
        """Return the object that `show --outline --json` prints."""
        return {
            "id": self.id,
            "ts": self.prompt.ts if self.prompt else _stamp(self.start),
            "session": self.session,
            "prompt": _text(self.prompt),
            "reply": _text(self.reply),
            "answers": [answer.text for answer in self.answers],
            "files": [file.path for file in self.files],
            "failed": self.failed,
            "calls": self.calls,
            "commits": msgspec.to_builtins(list(self.commits)),
            "tokens": _tokens_json(self.usage.values()),
        }


class Session(msgspec.Struct, frozen=True):
    """One conversation. `memory.sessions.turns` gives its turns."""

    number: int
    """Its id in this index, as in `MessageRef.session`."""
    id: str
    """Its assistant's id for it, or `log-YYYY-MM-DD` for a day's messages that have none."""
    title: str
    source: str
    assistant: str
    project: str | None
    git_branch: str | None
    machine: str | None
    start: int
    end: int
    active_ms: int
    prompts: int
    """How many the person typed."""
    files: tuple[ChangedFile, ...]
    last_reply: Message | None
    by_person: bool
    """False if it has no prompt, or only a program's."""

    def as_json(self) -> dict[str, Any]:
        """Return the object that `sessions --json` prints."""
        return {
            "session": self.id,
            "title": self.title,
            "source": self.source,
            "project": self.project,
            "git_branch": self.git_branch,
            "machine": self.machine,
            "start": _stamp(self.start),
            "end": _stamp(self.end),
            "active_minutes": _minutes(self.active_ms),
            "prompts": self.prompts,
            "files": [file.path for file in self.files],
            "last_reply": _text(self.last_reply),
            "by_person": self.by_person,
        }


class FileEdit(msgspec.Struct, frozen=True):
    """One call's change to one file, with the prompt that asked for it."""

    ref: MessageRef
    call: ToolCall
    change: FileDiff
    prompt: Message | None

    def as_json(self) -> dict[str, Any]:
        """Return the object that `edits --json` prints."""
        return _call_json(self.call) | {
            "path": self.change.path,
            "action": self.change.action,
            "diff": self.change.diff,
            "added": self.change.added,
            "removed": self.change.removed,
            "prompt": _text(self.prompt),
        }


class CommandRun(msgspec.Struct, frozen=True):
    """A shell command that an assistant ran."""

    ref: MessageRef
    call: ToolCall
    command: str

    def as_json(self) -> dict[str, Any]:
        """Return the object that `commands --json` prints."""
        return _call_json(self.call) | {"command": self.command, "exit_code": self.call.exit_code}


class DigestDay(msgspec.Struct, frozen=True):
    """A project's local day. A turn belongs to the day on which it began."""

    day: date
    active_ms: int
    turns: tuple[Turn, ...]


class ProjectDigest(msgspec.Struct, frozen=True):
    """A project's work in a period. Programs' sessions add to the totals, but are not listed."""

    project: str | None
    sessions: tuple[Session, ...]
    days: tuple[DigestDay, ...]
    active_ms: int
    files: tuple[ChangedFile, ...]
    commits: tuple[GitCommit, ...]
    usage: Mapping[str, TokenUsage]

    @property
    def total_usage(self) -> TokenUsage:
        return total_usage(self.usage.values())

    def as_json(self) -> dict[str, Any]:
        """Return one of the `projects` that `digest --json` prints."""
        return {
            "project": self.project,
            "sessions": [session.as_json() for session in self.sessions],
            "active_minutes": _minutes(self.active_ms),
            "files": [file.path for file in self.files],
            "commits": msgspec.to_builtins(list(self.commits)),
            "tokens": _tokens_json(self.usage.values()),
            "tokens_by_model": {model: _tokens_json([n]) for model, n in self.usage.items()},
            "days": [
                {
                    "day": day.day.isoformat(),
                    "active_minutes": _minutes(day.active_ms),
                    "turns": [turn.as_json() for turn in day.turns],
                }
                for day in self.days
            ],
        }


class Digest(msgspec.Struct, frozen=True):
    """A period's work by project, the most active first. Parallel work's time counts once."""

    start: int | None
    end: int | None
    phrase: str
    projects: tuple[ProjectDigest, ...]
    active_ms: int
    notes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """Return the object that `digest --json` prints."""
        return {
            "range": {"start": _stamp(self.start), "end": _stamp(self.end), "phrase": self.phrase},
            "active_minutes": _minutes(self.active_ms),
            "projects": [project.as_json() for project in self.projects],
        }


_Item = TypeVar("_Item", Session, FileEdit, CommandRun)


class Listing(msgspec.Struct, Generic[_Item], frozen=True):
    """What a query found, with notes for the user."""

    items: list[_Item]
    notes: list[str]
    more: bool
    """The limit left some out."""

    def as_json(self) -> list[dict[str, Any]]:
        """Return the list that `--json` prints."""
        return [item.as_json() for item in self.items]


def total_usage(parts: Iterable[TokenUsage]) -> TokenUsage:
    """Return the sum of token counts."""
    rows = [(one.input, one.output, one.cache_read, one.cache_write) for one in parts]
    return TokenUsage(*map(sum, zip(*rows, strict=True)))  # type: ignore[arg-type]


def _tokens_json(parts: Iterable[TokenUsage]) -> dict[str, int]:
    total = total_usage(parts)
    return {name: getattr(total, name) for name in ("input", "output", "cache_read", "cache_write")}


def _call_json(call: ToolCall) -> dict[str, Any]:
    message = call.message
    return {"id": message.id, "ts": message.ts, "session": message.session, "failed": call.failed}


def _text(message: Message | None) -> str | None:
    return message.text if message else None


def _stamp(ms: int | None) -> str | None:
    return None if ms is None else stamp(from_ms(ms))


def _minutes(ms: int) -> int:
    return round(ms / 60_000)
