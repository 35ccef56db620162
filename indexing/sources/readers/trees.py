"""Conversations that branch where a prompt was edited or an answer regenerated."""

import heapq
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from indexing.clock import stamp_ms
from indexing.message import Message
from indexing.sources.builder import MessageBuilder
from indexing.sources.events import SourceEvent
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.json_values import string, utc_stamp


class ConversationNode(msgspec.Struct, frozen=True):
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
    """Every node's records, parents first and otherwise by time. `current` ends the shown path."""
    shown = set()
    while current in nodes and current not in shown:
        shown.add(current)
        current = nodes[current].parent
    # By node: its time, and the record that its children hang from.
    done: dict[str | None, tuple[str, str | None]] = {}
    continued: set[str | None] = set()
    start = builder.ts
    for key in _in_order(nodes):
        node = nodes[key]
        inherited, builder.parent = done.get(node.parent, (start, None))
        builder.ts = node.ts or inherited
        usual = "abandoned" if shown and key not in shown else None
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
        # When nothing is ready, the parents of what is left form a circle.
        key = heapq.heappop(ready)[2] if ready else next(iter(left))
        if key in left:
            del left[key]
            yield key
            for child in below.get(key, ()):
                heapq.heappush(ready, ranks[child])


def own_time(value: object, problems: list[str]) -> str:
    """A node's time; empty when it has none, or none that can be used."""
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
    """Set the time that a conversation starts at, if it has any, and give its title."""
    builder.ts = min(
        filter(None, (node.ts for node in nodes.values())), key=stamp_ms, default=started
    )
    if nodes and not builder.ts:
        yield source.problem(line, "the conversation has no time")
    elif nodes and (text := string(title)):
        yield builder.title(text)
    builder.seq = 1  # the title's place, whether it has one yet or not
