"""lossless-memory's records, each of which stands for a whole line of a Claude Code transcript.

It has the line's time. It joins the text blocks that lmem keeps apart, wrappers and all, and of
a tool call it holds the name and the beginning.
"""

from collections.abc import Iterator, Sequence

from indexing.clock import DAY_MS
from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageCatalog, MessageRef
from indexing.index.indexer import PendingRecord
from indexing.message import THINKING, TOOL_RESULT, Message
from indexing.sources.formats.claude_blocks import split_prompt

# A day file that was copied into the archive reads as generic.
_DIGESTS = ("lossless-memory", "generic")
_TRANSCRIPTS = ("claude-code",)


def lossless_memory_pairs(
    catalog: MessageCatalog, voices: dict[int, MessageAttrs], lines: Sequence[PendingRecord]
) -> Iterator[tuple[PendingRecord, MessageRef, Message]]:
    """Each arriving line with a stored message that is its digest, or that it is a digest of."""
    for digests, stored in _coinciding(catalog, voices, lines, _DIGESTS, _TRANSCRIPTS):
        blocks = [message for _, message in stored]
        for line in digests:
            yield from ((line, *stored[n]) for n in _digested(line.message, blocks))
    for arriving, stored in _coinciding(catalog, voices, lines, _TRANSCRIPTS, _DIGESTS):
        blocks = [line.message for line in arriving]
        for entry, digest in stored:
            yield from ((arriving[n], entry, digest) for n in _digested(digest, blocks))


def _coinciding(
    catalog: MessageCatalog,
    voices: dict[int, MessageAttrs],
    lines: Sequence[PendingRecord],
    own: tuple[str, ...],
    other: tuple[str, ...],
) -> Iterator[tuple[list[PendingRecord], list[tuple[MessageRef, Message]]]]:
    """The lines of some sources and the stored messages of others, by their very millisecond."""
    wanted = tuple(number for number, voice in voices.items() if voice.source in other)
    days: dict[int, dict[int, list[PendingRecord]]] = {}
    for line in lines if wanted else ():
        if line.message.source in own:
            days.setdefault(line.ts // DAY_MS, {}).setdefault(line.ts, []).append(line)
    for moments in days.values():
        entries = catalog.entries(ArchiveScope(min(moments), max(moments) + 1, attr_ids=wanted))
        stored: dict[int, list[tuple[MessageRef, Message]]] = {}
        for pair in catalog.read([entry for entry in entries if entry.ts in moments]):
            stored.setdefault(pair[0].ts, []).append(pair)
        yield from ((moments[ts], pairs) for ts, pairs in stored.items())


def _digested(digest: Message, blocks: list[Message]) -> list[int]:
    """Which of one moment's blocks can take the digest's place, with none of its words lost."""
    if digest.type == "action":
        tool = digest.text.partition(":")[0]
        calls = [n for n, b in enumerate(blocks) if b.role == "assistant" and b.tool == tool]
        return [n for n in calls if digest.session in (blocks[n].session, _stem(blocks[n]))]
    by_assistant = digest.role == "assistant"
    worded = {
        n: block
        for n, block in enumerate(blocks)
        if not block.tool
        and block.kind not in (THINKING, TOOL_RESULT)
        and (block.role == "system" or (block.role == "assistant") == by_assistant)
    }
    # It would bring back what was forgotten in one of them.
    if gone := [n for n, b in worded.items() if b.forgotten and b.session == digest.session]:
        return gone
    as_typed = "\n".join(piece for piece, _ in split_prompt(digest.text))
    for text in (digest.text, as_typed):
        rest, used = text.strip(), []
        for n, block in worded.items():
            if (piece := block.text.strip()) and rest.startswith(piece):
                rest = rest[len(piece) :].lstrip()
                used.append(n)
        if used and not rest:
            return [min(used, key=lambda n: blocks[n].type != "text")]
    return []


def _stem(block: Message) -> str | None:
    """The name of its transcript's file."""
    return f"agent-{block.agent}" if block.agent else block.session
