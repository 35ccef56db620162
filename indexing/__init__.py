"""lmem's engine. The names exported here are the public API; all submodules are internal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from indexing.errors import LmemError

if TYPE_CHECKING:
    from indexing.memory import Memory
    from indexing.message import Message

__all__ = ["LmemError", "Message", "messages", "search"]


def search(query: str, *, limit: int = 20, data_dir: str | None = None) -> dict[str, Any]:
    """Return what `lmem recall --json` prints. A limit of 0 gives every hit."""
    from indexing.records import dumps, loads

    if limit < 0:
        raise LmemError("the limit must be 0 or more")
    with _open(data_dir) as memory:
        return dict(loads(dumps(memory.search.recall(query, limit=limit).as_json())))


def messages(query: str = "", *, data_dir: str | None = None) -> Iterator["Message"]:
    """Yield every message that a query selects, or the whole archive, in time order."""
    with _open(data_dir) as memory:
        yield from (message for _, message in memory.search.export(query))


def __getattr__(name: str) -> object:
    # Imported lazily, so that importing a light module of the package loads no library.
    if name != "Message":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from indexing.message import Message

    return Message


def _open(data_dir: str | None) -> "Memory":
    from indexing.memory import Memory
    from indexing.settings import load_settings

    memory = Memory(load_settings(data_dir))
    memory.ingest.catch_up(sync=False)
    return memory
