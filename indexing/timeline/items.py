"""Timeline items, and the protocol of the sources that provide them."""

from collections.abc import Iterator
from datetime import date
from typing import Literal, Protocol, Self

import msgspec

from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageRef, SessionRow
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.retrieval.answer import SearchHit
from indexing.settings import Settings
from indexing.timeline.activity import DayActivity

# Detail levels. Level 1, between them, opens the folds but still hides meta messages.
FOLDED, EVERYTHING = 0, 2


class TimelineItem(msgspec.Struct):
    """One cursor stop: a message, or a fold that groups tool calls or a subagent's messages."""

    refs: list[MessageRef]
    fold: Literal["tools", "agent"] | None = None
    open: bool = False
    nested: bool = False
    """True for a message shown inside an open fold."""
    new_day: date | None = None
    new_session: bool = False
    continues: bool = False
    """True if the previous item has the same speaker, so that the name can be left out."""
    hit: SearchHit | None = None

    @property
    def ref(self) -> MessageRef:
        return self.refs[0]

    def contains(self, ref: MessageRef) -> bool:
        return any(own.id_hash == ref.id_hash for own in self.refs)


class TimelinePage(msgspec.Struct, eq=False):
    """The items of one time range, in milliseconds; `end` is exclusive."""

    start: int
    end: int
    items: list[TimelineItem]


class TimelinePosition(msgspec.Struct):
    """An item's position in its source. Valid until the source is reloaded or a fold changes."""

    page: TimelinePage
    index: int

    @property
    def item(self) -> TimelineItem:
        return self.page.items[self.index]

    @property
    def order(self) -> tuple[int, int]:
        return self.page.start, self.index


class FoldState(msgspec.Struct):
    """What the user has expanded. Sources that share one instance show the same folds."""

    detail: int = FOLDED
    toggled: set[int] = set()
    """Id hashes of the folds whose state is the opposite of the detail level's default."""
    revealed: set[int] = set()
    """Id hashes of the meta messages that are shown at any detail level."""


class SessionFilter(msgspec.Struct, frozen=True):
    """Selects the session with a name, or else the sessions of a project path."""

    label: str
    session: str | None = None
    project: str | None = None


class ItemSource(Protocol):
    """An ordered sequence of items that can be walked without loading all of it."""

    scope: ArchiveScope
    folds: FoldState
    lists_hits: bool
    """True if the items are search hits, not consecutive messages."""

    @property
    def settings(self) -> Settings: ...

    def reload(self) -> None:
        """Drop everything cached from the index."""

    def copy_for(self, archive: IndexedArchive) -> Self:
        """Return a copy that reads through another connection, for use on another thread."""

    def message(self, ref: MessageRef) -> Message | None:
        """Read a message; None if its day file no longer has it."""

    def attrs(self, ref: MessageRef) -> MessageAttrs:
        """Return a message's role, type and tool without reading its text."""

    def session(self, ref: MessageRef) -> SessionRow:
        """Return a message's session."""

    def day(self, ref: MessageRef) -> date:
        """Return the local day under which a message is listed."""

    def context(self, item: TimelineItem) -> Message | None:
        """Return a message to show above an item as its context, if it needs one."""

    def activity(self) -> DayActivity:
        """Return the number of messages or hits per day."""

    def extent(self) -> tuple[int, int]:
        """Return the times of the oldest and the newest message."""

    def start(self) -> TimelinePosition | None:
        """Return the item to begin reading at: the first, or the best hit."""

    def edge(self, *, newest: bool) -> TimelinePosition | None:
        """Return the first or the last item."""

    def step(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        """Return the next or the previous item."""

    def between(self, first: TimelinePosition, last: TimelinePosition) -> Iterator[TimelineItem]:
        """Yield the items from `first` to `last`, inclusive."""

    def at(self, moment: int) -> TimelinePosition | None:
        """Return the first item at or after a time, or else the last item."""

    def find(self, ref: MessageRef, *, fold: bool = False) -> TimelinePosition | None:
        """Return the item that contains a message, or else the nearest one.

        With `fold`, prefer the open fold to the message inside it.
        """

    def day_edges(self, day: date) -> tuple[TimelinePosition, TimelinePosition] | None:
        """Return a day's first and last item."""

    def next_day(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        """Return the first item of the next or the previous day that has any."""

    def next_session(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        """Return the first item of the next or the previous run of another session."""

    def reveal(self, ref: MessageRef) -> None:
        """Make a message visible, by opening its fold or by showing it although it is meta."""

    def toggle(self, fold: TimelineItem) -> None:
        """Open or close a fold."""

    def set_detail(self, detail: int) -> None:
        """Set the detail level, and reset the folds that were toggled one by one."""
