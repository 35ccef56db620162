"""lmem's engine. The names exported here are the public API; all submodules are internal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from indexing.errors import LmemError

if TYPE_CHECKING:
    from indexing.memory import Memory
    from indexing.message import Message
    from indexing.sessions.types import CommandRun, Digest, FileEdit, Session, Turn
    from indexing.tool_calls.types import ToolCall

__all__ = [
    "CommandRun",
    "Digest",
    "FileEdit",
    "LmemError",
    "Message",
    "Session",
    "ToolCall",
    "Turn",
    "digest",
    "list_commands",
    "list_edits",
    "list_sessions",
    "list_tool_calls",
    "list_turns",
    "messages",
    "search",
]
# Imported on first use, so that importing a light module of the package loads no library.
_LAZY_TYPES = {
    "Message": "message",
    "ToolCall": "tool_calls.types",
    **dict.fromkeys(("CommandRun", "Digest", "FileEdit", "Session", "Turn"), "sessions.types"),
}


def search(query: str, *, limit: int = 20, data_dir: str | None = None) -> dict[str, Any]:
    """Return what `lmem recall --json` prints. A limit of 0 gives every hit."""
    from indexing.records import dumps, loads

    _check_limit(limit)
    with _open(data_dir) as memory:
        return dict(loads(dumps(memory.search.recall(query, limit=limit).as_json())))


def messages(query: str = "", *, data_dir: str | None = None) -> Iterator["Message"]:
    """Yield every message that a query selects, or the whole archive, in time order."""
    with _open(data_dir) as memory:
        yield from (message for _, message in memory.search.export(query))


def list_sessions(
    query: str = "", *, limit: int = 20, all: bool = False, data_dir: str | None = None
) -> list["Session"]:
    """Return the sessions that `lmem sessions` lists."""
    _check_limit(limit)
    with _open(data_dir) as memory:
        return list(memory.sessions.list(query, limit=limit, all=all).items)


def list_turns(id: str, *, data_dir: str | None = None) -> list["Turn"]:
    """Return a session's turns, given its id, a message's id, or a unique start of either."""
    with _open(data_dir) as memory:
        return memory.sessions.turns(_session(memory, id))


def list_tool_calls(id: str, *, data_dir: str | None = None) -> list["ToolCall"]:
    """Return a session's tool calls in order, each with its result."""
    with _open(data_dir) as memory:
        records = list(memory.sessions.messages(_session(memory, id)))
        return list(memory.sessions.calls(records).values())


def list_edits(
    query: str = "", *, limit: int = 20, data_dir: str | None = None
) -> list["FileEdit"]:
    """Return the changes to files that `lmem edits` lists."""
    _check_limit(limit)
    with _open(data_dir) as memory:
        return list(memory.sessions.edits(query, limit=limit).items)


def list_commands(
    query: str = "", *, limit: int = 20, data_dir: str | None = None
) -> list["CommandRun"]:
    """Return the shell commands that `lmem commands` lists."""
    _check_limit(limit)
    with _open(data_dir) as memory:
        return list(memory.sessions.commands(query, limit=limit).items)


def digest(query: str = "", *, data_dir: str | None = None) -> "Digest":
    """Return a period's work by project and day, as `lmem digest` does."""
    with _open(data_dir) as memory:
        return memory.sessions.digest(query)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _LAZY_TYPES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_TYPES[name]}"), name)


def _check_limit(limit: int) -> None:
    if limit < 0:
        raise LmemError("the limit must be 0 or more")


def _session(memory: "Memory", id: str) -> "Session":
    from indexing.message import Message

    found = memory.sessions.find(id)
    return memory.sessions.session_of(found) if isinstance(found, Message) else found


def _open(data_dir: str | None) -> "Memory":
    from indexing.memory import Memory
    from indexing.settings import load_settings

    memory = Memory(load_settings(data_dir))
    memory.ingest.catch_up(sync=False)
    return memory
