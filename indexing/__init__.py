"""lmem's engine. What is named here is the public API; every module inside is internal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from indexing.errors import LmemError

if TYPE_CHECKING:
    from indexing.indexed_archive import IndexedArchive
    from indexing.message import Message

__all__ = ["LmemError", "Message", "messages", "search"]


def search(query: str, *, limit: int = 20, data_dir: str | None = None) -> dict[str, Any]:
    """The answer that `lmem recall --json` prints. A limit of 0 gives every hit."""
    from indexing.records import dumps, loads
    from indexing.retrieval.engine import recall
    from indexing.retrieval.query import parse_query

    if limit < 0:
        raise LmemError("the limit must be 0 or more")
    with _open(data_dir) as memory:
        answer = memory.with_index_recovery(
            lambda: recall(memory, parse_query(memory, query), limit=limit)
        )
        return dict(loads(dumps(answer.as_json())))


def messages(query: str = "", *, data_dir: str | None = None) -> Iterator["Message"]:
    """Everything that a query selects, or the whole archive, in time order."""
    from indexing.retrieval.export import MessageExport

    with _open(data_dir) as memory:
        yield from (message for _, message in MessageExport(memory, query))


def __getattr__(name: str) -> object:
    # Late, so that importing a light module of the package loads no library.
    if name != "Message":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from indexing.message import Message

    return Message


def _open(data_dir: str | None) -> "IndexedArchive":
    from indexing.indexed_archive import IndexedArchive
    from indexing.settings import load_settings

    memory = IndexedArchive(load_settings(data_dir))
    memory.catch_up(sync=False)
    return memory
