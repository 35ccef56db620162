"""The types that describe a tool call."""

from typing import Any, Literal

import msgspec

from indexing.message import Message
from indexing.sources.spec import ToolKind

FileAction = Literal["edit", "write", "delete"]


class FileDiff(msgspec.Struct, frozen=True):
    """What one call did to one file."""

    path: str
    """Absolute, if the call's folder is known."""
    action: FileAction
    """`write` gives the whole content; what the file held before is not known."""
    diff: str
    """Lines that start with `-`, `+` or a space, with `@@` lines between hunks."""
    added: int
    removed: int
    moved_from: str | None = None


class TodoItem(msgspec.Struct, frozen=True):
    """An item of an assistant's task list."""

    text: str
    status: str
    """As the source wrote it: usually `pending`, `in_progress` or `completed`."""
    id: str | None = None
    """Set if the call changes only this item, whose other fields are then empty if unchanged."""


class AskedQuestion(msgspec.Struct, frozen=True):
    """A question that an assistant asked through a tool, with the choices that it offered."""

    text: str
    options: tuple[str, ...] = ()


class GitCommit(msgspec.Struct, frozen=True):
    """A commit that a command made. Hash and branch are None if Git did not print them."""

    subject: str
    hash: str | None = None
    branch: str | None = None


class ToolCall(msgspec.Struct, frozen=True):
    """A tool call with its result. Fields that do not apply to its kind are empty."""

    message: Message
    kind: ToolKind
    input: Any
    """The arguments as the assistant gave them."""
    paths: tuple[str, ...] = ()
    command: str | None = None
    """Ready to paste into a shell."""
    diffs: tuple[FileDiff, ...] = ()
    todos: tuple[TodoItem, ...] = ()
    plan: str | None = None
    questions: tuple[AskedQuestion, ...] = ()
    task: str | None = None
    """What a subagent was asked to do."""
    subject: str | None = None
    """The call's own description, or else its pattern, query or address."""
    result: Message | None = None
    failed: bool = False
    refused: bool = False
    """The person declined it, so it did not run."""
    exit_code: int | None = None
    commits: tuple[GitCommit, ...] = ()

    @property
    def tool(self) -> str | None:
        """The source's name for the tool."""
        return self.message.tool
