"""What a span holds: the stored text of what is shown, each message whole."""

import msgspec

from indexing.errors import LmemError
from indexing.indexed_archive import IndexedArchive
from indexing.timeline.by_day import Timeline, TimelineItem
from lmem_tui.browser.rendering.message_layout import fold_summary
from lmem_tui.formatting import counted
from lmem_tui.transcript import TranscriptFormatter


class SelectedSpan(msgspec.Struct, frozen=True):
    timeline: Timeline
    first: TimelineItem
    last: TimelineItem

    def text(self, memory: IndexedArchive, *, markdown: bool) -> tuple[str, str]:
        """The text, and how much it is in words."""
        timeline, items = self._items(memory)
        transcript = TranscriptFormatter(memory.catalog, memory.settings.zone, markdown=markdown)
        pieces, whole, folded = [], 0, 0
        for item in items:
            if item.fold and len(items) > 1:
                if not item.open:
                    pieces.append(transcript.folded(item.entry, fold_summary(timeline, item)))
                    folded += len(item.entries)
            else:  # a fold alone can only mean its contents
                stored = memory.catalog.read(item.entries)
                pieces += (transcript.message(entry, message) for entry, message in stored)
                whole += len(stored)
        amount = counted(whole, "message") + (f" ({folded:,} left folded)" if folded else "")
        return "".join(pieces).removesuffix("\n"), amount

    def ids(self, memory: IndexedArchive) -> list[str]:
        """Every message in it, folded or not."""
        items = self._items(memory)[1]
        entries = [e for item in items if not item.open or len(items) == 1 for e in item.entries]
        return [message.id for _, message in memory.catalog.read(entries)]

    def _items(self, memory: IndexedArchive) -> tuple[Timeline, list[TimelineItem]]:
        timeline = self.timeline.on(memory)
        first, last = (timeline.find(i.entry, fold=bool(i.fold)) for i in (self.first, self.last))
        if not (first and last):
            return timeline, []
        if (first.item.entry.id_hash, last.item.entry.id_hash) != (
            self.first.entry.id_hash,
            self.last.entry.id_hash,
        ):
            raise LmemError("the archive changed under the span; select it again")
        return timeline, list(timeline.between(first, last))
