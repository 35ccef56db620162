"""Rebuild a chat from VS Code's log of the operations that were applied to it."""

from typing import Any

from indexing.sources.formats.editor_chats import objects_in
from indexing.sources.readers.json_values import as_list, as_object

_INITIAL, _SET, _PUSH, _DELETE = range(4)


class OperationLog:
    """A chat as its log has built it so far, and the requests that edits removed from it."""

    def __init__(self) -> None:
        self.chat: dict[str, Any] = {}
        self._removed: dict[str, dict[str, Any]] = {}

    def apply(self, operation: dict[str, Any]) -> bool:
        """Apply one line, and return False if it does not fit the chat."""
        kind, path, value = operation.get("kind"), as_list(operation.get("k")), operation.get("v")
        if kind == _INITIAL or path == ["requests"]:
            # Any of them may be about to go; `requests` leaves out those that stay.
            self._removed |= {_key(r): r for r in objects_in(self.chat.get("requests"))}
        if kind == _INITIAL:
            self.chat = as_object(value)
            return True
        try:
            holder: Any = self.chat
            for step in path[:-1]:
                if isinstance(holder, dict) and holder.get(step) is None:
                    holder[step] = {}
                holder = holder[step]
            if kind == _SET:
                holder[path[-1]] = value
            elif kind == _PUSH:
                items = holder.get(path[-1]) if isinstance(holder, dict) else holder[path[-1]]
                holder[path[-1]] = as_list(items)[: operation.get("i")] + as_list(value)
            elif kind == _DELETE:
                holder[path[-1]] = None
            else:
                return False
        except (LookupError, TypeError):
            return False
        return True

    def requests(self) -> list[tuple[dict[str, Any], bool]]:
        """Return every request in the order of sending, and whether the chat still has it."""
        current = objects_in(self.chat.get("requests"))
        kept = set(map(_key, current))
        found = [(request, True) for request in current]
        for request in (request for key, request in self._removed.items() if key not in kept):
            later = (n for n, (other, _) in enumerate(found) if _time(other) > _time(request))
            found.insert(next(later, len(found)), (request, False))
        return found


def _key(request: dict[str, Any]) -> str:
    return str(request.get("requestId") or request.get("message"))


def _time(request: dict[str, Any]) -> float:
    return time if isinstance(time := request.get("timestamp"), int | float) else 0
