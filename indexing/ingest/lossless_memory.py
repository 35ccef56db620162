"""Matching lossless-memory's records with the Claude Code transcript lines that they copy.

A copy has the line's time. It joins the text blocks that lmem keeps apart, wrappers included, and
keeps only the name and the beginning of a tool call.
"""

from collections.abc import Iterator, Sequence

from indexing.clock import DAY_MS
from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageCatalog, MessageRef
from indexing.index.indexer import PendingRecord
from indexing.message import THINKING, TOOL_RESULT, Message
from indexing.sources.formats.claude_blocks import split_prompt

# A day file that was copied into the archive reads as generic.
_COPIES = ("lossless-memory", "generic")
_TRANSCRIPTS = ("claude-code",)


def lossless_memory_pairs(
    catalog: MessageCatalog, attrs_by_id: dict[int, MessageAttrs], records: Sequence[PendingRecord]
) -> Iterator[tuple[PendingRecord, MessageRef, Message]]:
    """Yield incoming records paired with stored messages, where one is a copy of the other."""
    for copies, stored in _group_by_time(catalog, attrs_by_id, records, _COPIES, _TRANSCRIPTS):
        blocks = [message for _, message in stored]
        for record in copies:
            yield from ((record, *stored[n]) for n in _matching_blocks(record.message, blocks))
    for arriving, stored in _group_by_time(catalog, attrs_by_id, records, _TRANSCRIPTS, _COPIES):
        blocks = [record.message for record in arriving]
        for ref, copy in stored:
            yield from ((arriving[n], ref, copy) for n in _matching_blocks(copy, blocks))


def is_fork_copy(record: PendingRecord, ref: MessageRef, stored: Message) -> bool:
    """Return True if the record copies a stored message under the name of a forked session.

    lossless-memory repeats the common history of forked sessions, once under each name.
    """
    copy = record.message
    return (
        copy.source == "lossless-memory" and ref.ts == record.ts and copy.session != stored.session
    )


def _group_by_time(
    catalog: MessageCatalog,
    attrs_by_id: dict[int, MessageAttrs],
    records: Sequence[PendingRecord],
    own: tuple[str, ...],
    other: tuple[str, ...],
) -> Iterator[tuple[list[PendingRecord], list[tuple[MessageRef, Message]]]]:
    """Yield the records of `own` sources and stored messages of `other` that share a time."""
    wanted = tuple(number for number, attrs in attrs_by_id.items() if attrs.source in other)
    days: dict[int, dict[int, list[PendingRecord]]] = {}
    for record in records if wanted else ():
        if record.message.source in own:
            days.setdefault(record.ts // DAY_MS, {}).setdefault(record.ts, []).append(record)
    for by_time in days.values():
        refs = catalog.entries(ArchiveScope(min(by_time), max(by_time) + 1, attr_ids=wanted))
        stored: dict[int, list[tuple[MessageRef, Message]]] = {}
        for pair in catalog.read([ref for ref in refs if ref.ts in by_time]):
            stored.setdefault(pair[0].ts, []).append(pair)
        yield from ((by_time[ts], pairs) for ts, pairs in stored.items())


def _matching_blocks(copy: Message, blocks: list[Message]) -> list[int]:
    """Return the indexes of the blocks that can replace the copy without losing any text."""
    if copy.type == "action":
        tool = copy.text.partition(":")[0]
        calls = [n for n, b in enumerate(blocks) if b.role == "assistant" and b.tool == tool]
        return [
            n for n in calls if copy.session in (blocks[n].session, _transcript_stem(blocks[n]))
        ]
    by_assistant = copy.role == "assistant"
    text_blocks = {
        n: block
        for n, block in enumerate(blocks)
        if not block.tool
        and block.kind not in (THINKING, TOOL_RESULT)
        and (block.role == "system" or (block.role == "assistant") == by_assistant)
    }
    # Storing the copy would bring back what was forgotten in one of these blocks.
    if redacted := [n for n, b in text_blocks.items() if b.forgotten and b.session == copy.session]:
        return redacted
    as_typed = "\n".join(piece for piece, _ in split_prompt(copy.text))
    for text in (copy.text, as_typed):
        rest, used = text.strip(), []
        for n, block in text_blocks.items():
            if (piece := block.text.strip()) and rest.startswith(piece):
                rest = rest[len(piece) :].lstrip()
                used.append(n)
        if used and not rest:
            return [min(used, key=lambda n: blocks[n].type != "text")]
    return []


def _transcript_stem(block: Message) -> str | None:
    """Return the name of the block's transcript file, without its suffix."""
    return f"agent-{block.agent}" if block.agent else block.session
