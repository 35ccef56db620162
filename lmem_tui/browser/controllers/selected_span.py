"""Reading the stored messages of a selected span, on a worker thread."""

import msgspec

from indexing.errors import LmemError
from indexing.facade.timeline import ItemSource, MessageRef, TimelineItem
from indexing.memory import Memory
from indexing.message import Message
from lmem_tui.browser.rendering.renderers.fold import fold_summary
from lmem_tui.formatting import counted
from lmem_tui.transcript import TranscriptFormatter


class SelectedSpan(msgspec.Struct, frozen=True):
    """The items of a source from `first` to `last`, inclusive."""

    source: ItemSource
    first: TimelineItem
    last: TimelineItem

    def text(self, memory: Memory, *, markdown: bool) -> tuple[str, str]:
        """Return the span as a transcript, and its size in words, such as "3 messages"."""
        source, items = self._items(memory)
        transcript = TranscriptFormatter(memory.timeline, memory.settings.zone, markdown=markdown)
        pieces, whole, folded = [], 0, 0
        for item in items:
            if item.fold and len(items) > 1:
                if not item.open:
                    pieces.append(transcript.folded(item.ref, fold_summary(source, item)))
                    folded += len(item.refs)
            else:  # selecting just a fold selects its contents
                stored = memory.timeline.read(item.refs)
                pieces += (transcript.message(ref, message) for ref, message in stored)
                whole += len(stored)
        amount = counted(whole, "message") + (f" ({folded:,} left folded)" if folded else "")
        return "".join(pieces).removesuffix("\n"), amount

    def ids(self, memory: Memory) -> list[str]:
        """Return the ids of all messages in the span, including folded ones."""
        return [message.id for _, message in self.stored(memory)]

    def stored(self, memory: Memory) -> list[tuple[MessageRef, Message]]:
        """Return all messages in the span, including folded ones."""
        items = self._items(memory)[1]
        refs = [e for item in items if not item.open or len(items) == 1 for e in item.refs]
        return memory.timeline.read(refs)

    def _items(self, memory: Memory) -> tuple[ItemSource, list[TimelineItem]]:
        source = memory.timeline.attach(self.source)
        first, last = (source.find(i.ref, fold=bool(i.fold)) for i in (self.first, self.last))
        if not (first and last):
            return source, []
        if (first.item.ref.id_hash, last.item.ref.id_hash) != (
            self.first.ref.id_hash,
            self.last.ref.id_hash,
        ):
            raise LmemError("the archive changed under the span; select it again")
        return source, list(source.between(first, last))
