"""Traverse conversations that branch where a prompt was edited or an answer regenerated."""

import heapq
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from indexing.clock import stamp_ms
from indexing.message import Message
from indexing.sources.builder import MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import as_string, utc_stamp


class ConversationNode(msgspec.Struct, frozen=True):
    """One message of a conversation tree, with its raw fields."""

    parent: str | None
    ts: str
    """Empty when it has no time of its own."""
    role: str
    fields: dict[str, Any]


def walk(
    builder: MessageBuilder,
    nodes: dict[str, ConversationNode],
    current: str | None,
    records: Callable[[str, ConversationNode], Iterator[SourceEvent]],
) -> Iterator[SourceEvent]:
    """Yield every node's records and mark the branches. `current` is the active branch's leaf."""
    active = set()
    while current in nodes and current not in active:
        active.add(current)
        current = nodes[current].parent
    # By node: its time, and the id that its children take as parent.
    done: dict[str | None, tuple[str, str | None]] = {}
    continued: set[str | None] = set()
    start = builder.ts
    for key in _in_order(nodes):
        node = nodes[key]
        inherited, builder.parent = done.get(node.parent, (start, None))
        builder.ts = node.ts or inherited
        usual = "abandoned" if active and key not in active else None
        alternative = "edited" if node.role == "user" else "regenerated"
        builder.variant = alternative if node.parent in continued else usual
        first = None
        for event in records(key, node):
            if isinstance(event, Message):
                first, builder.variant = first or event.id, usual
            yield event
        done[key] = node.ts or inherited, first or builder.parent
        if node.parent is not None:
            continued.add(node.parent)
    builder.variant = builder.parent = None


def _in_order(nodes: dict[str, ConversationNode]) -> Iterator[str]:
    """Yield the node keys, parents first and otherwise by time."""
    ranks = {
        key: (stamp_ms(node.ts) if node.ts else 0, position, key)
        for position, (key, node) in enumerate(nodes.items())
    }
    below: dict[str | None, list[str]] = {}
    for key, node in nodes.items():
        below.setdefault(node.parent if node.parent in nodes else None, []).append(key)
    ready = sorted(ranks[key] for key in below.pop(None, []))
    left = dict.fromkeys(nodes)
    while left:
        # When nothing is ready, the remaining nodes' parents form a cycle.
        key = heapq.heappop(ready)[2] if ready else next(iter(left))
        if key in left:
            del left[key]
            yield key
            for child in below.get(key, ()):
                heapq.heappush(ready, ranks[child])


def node_time(value: object, problems: list[str]) -> str:
    """Return a node's timestamp, or "" if it is missing or invalid. Appends to `problems`."""
    try:
        return "" if value is None else utc_stamp(value)
    except ValueError as error:
        problems.append(f"{error}; kept at a neighbour's time")
        return ""


def open_conversation(
    builder: MessageBuilder,
    nodes: dict[str, ConversationNode],
    started: str,
    title: object,
    source: SourceInput,
    line: int,
) -> Iterator[SourceEvent]:
    """Set the builder to the conversation's start time, and yield its title."""
    builder.ts = min(
        filter(None, (node.ts for node in nodes.values())), key=stamp_ms, default=started
    )
    if nodes and not builder.ts:
        yield source.problem(line, "the conversation has no time")
    elif nodes and (text := as_string(title)):
        yield builder.title(text)
    builder.seq = 1  # reserved for the title, which may be added later
