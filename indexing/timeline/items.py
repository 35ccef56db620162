"""Timeline items, and the protocol of the sources that provide them."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Literal, Protocol, Self

import msgspec

from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageRef, SessionRow
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message
from indexing.retrieval.answer import SearchHit
from indexing.sessions.types import ChangedFile
from indexing.settings import Settings
from indexing.timeline.activity import DayActivity
from indexing.tool_calls.types import ToolCall

# Detail levels. Level 1, between them, opens the folds but still hides meta messages.
FOLDED, EVERYTHING = 0, 2


class TimelineItem(msgspec.Struct):
    """One cursor stop: a message, a call with its result, or a fold of calls or of a subagent."""

    refs: list[MessageRef]
    fold: Literal["tools", "agent"] | None = None
    open: bool = False
    nested: bool = False
    """True for a message shown inside an open fold."""
    ends_fold: bool = False
    answered: bool = False
    """True for a question or a plan whose answer is the next item."""
    new_day: date | None = None
    new_session: bool = False
    continues: bool = False
    """True if it has the previous item's speaker, or updates a task list of its fold."""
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
    """Id hashes of the meta messages and tool results that get an item of their own."""
    raw: bool = False
    """Show each record as it is stored, so that no result is joined to its call."""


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

    def ending(self, item: TimelineItem) -> Message | None:
        """Return the final reply of an item's turn, if that comes later and is not listed."""

    def call(self, ref: MessageRef) -> ToolCall | None:
        """Return a tool call with its result; None for any other message."""

    def calls(self, refs: Sequence[MessageRef]) -> list[ToolCall]:
        """Return the tool calls among some messages, with their results."""

    def changed_files(self, fold: TimelineItem) -> tuple[ChangedFile, ...]:
        """Return the lines that a fold's successful edits changed, by file."""

    def tool_kind(self, ref: MessageRef) -> str | None:
        """Return a tool call's kind without reading its text; None for any other message."""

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

    def next_prompt(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        """Return the next or the previous prompt that the person typed."""

    def reveal(self, ref: MessageRef) -> None:
        """Give a message an item of its own, and open its fold."""

    def toggle(self, fold: TimelineItem) -> None:
        """Open or close a fold."""

    def toggle_raw(self) -> None:
        """Switch between tool calls as they read and records as they are stored."""

    def set_detail(self, detail: int) -> None:
        """Set the detail level, and reset the folds that were toggled one by one."""
