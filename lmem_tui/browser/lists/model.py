"""The interface between the list screen and the things that it lists."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec
from textual.strip import Strip

from indexing.clock import local_day, to_ms
from indexing.facade.timeline import SessionFilter
from indexing.memory import Memory, Settings
from lmem_tui.browser.lists.preview import PreviewBuilder
from lmem_tui.browser.theme import Palette
from lmem_tui.browser.widgets.row_list import ListLine
from lmem_tui.formatting import clock_label, day_label

Item = TypeVar("Item")
Detail = TypeVar("Detail")
RelatedList = Literal["outline", "edits", "commands"]
PAGE_SIZE = 100


class ListPage(msgspec.Struct, Generic[Item], frozen=True):
    """The items for a query."""

    items: Sequence[Item]
    summary: str = ""
    notes: Sequence[str] = ()
    more: bool = False
    """A higher limit would give more."""
    partial: bool = False
    """A thorough load, once typing pauses, may add items."""
    provisional: bool = False
    """The thorough load may also change the first item."""


class ListTarget(msgspec.Struct, frozen=True):
    """Where an item leads in the timeline."""

    message_id: str | None = None
    only: SessionFilter | None = None
    """Restricts the timeline. A filter that names nothing clears the restriction."""


class ListChoice(msgspec.Struct, frozen=True):
    """What the user chose in a list."""

    target: ListTarget
    resume: bool


class ListSubject(msgspec.Struct, frozen=True):
    """What an item is about, from which related lists are opened."""

    session: str | None = None
    project: str | None = None
    paths: tuple[str, ...] = ()

    def query(self) -> str:
        """Return the filters for its files, or else its session or project."""
        if self.paths:
            return " ".join(filter_text("file", path) for path in self.paths)
        if self.session:
            return filter_text("session", self.session)
        return filter_text("project", self.project) if self.project else ""


class ListModel(Generic[Item, Detail]):
    """A list's content and its state, which outlives the screen so that Ctrl+O can restore it.

    Methods that take a `Memory` run on a database thread; the others must not read the archive.
    """

    title: ClassVar[str]
    placeholder: ClassVar[str]
    hints: ClassVar[tuple[str, ...]] = ()
    starts_typing: ClassVar[bool] = False
    beside_from: ClassVar[int] = 110
    """The width from which the preview is beside the list, and not below it."""

    def __init__(self, settings: Settings, query: str = "") -> None:
        self.settings = settings
        self.query = query
        self.limit = PAGE_SIZE
        self.typing = self.starts_typing
        self.page: ListPage[Item] | None = None
        self.cursor = self.top = self.preview_top = 0

    @property
    def current(self) -> Item | None:
        items = self.page.items if self.page else ()
        return items[self.cursor] if self.cursor < len(items) else None

    def load(self, memory: Memory, query: str, *, thorough: bool) -> ListPage[Item]:
        """Return the items for a query."""
        raise NotImplementedError

    def key(self, item: Item) -> Hashable:
        """Return what identifies an item across loads."""
        raise NotImplementedError

    def row(self, item: Item, colours: Palette, width: int, *, short: bool) -> list[ListLine]:
        """Return an item's lines in the list; as few as will do if `short`."""
        raise NotImplementedError

    def detail(self, memory: Memory, item: Item) -> Detail:
        """Return what an item's preview needs."""
        raise NotImplementedError

    def preview(self, detail: Detail, out: PreviewBuilder) -> None:
        """Write an item's preview."""
        raise NotImplementedError

    def target(self, memory: Memory, item: Item) -> ListTarget:
        """Return where Enter goes."""
        raise NotImplementedError

    def subject(self, item: Item) -> ListSubject:
        raise NotImplementedError

    def copied(self, item: Item) -> tuple[str, str] | None:
        """Return the text that `y` copies, and what to call it."""
        raise NotImplementedError

    def first_cursor(self, page: ListPage[Item]) -> int:
        """Return where the cursor starts on a new page."""
        return 0

    def prepare(self, memory: Memory, items: Sequence[Item]) -> None:
        """Load what the rows of the items on screen still lack."""

    def invalidate(self) -> None:
        """Mark cached data as outdated, because the archive has changed."""

    def step(self, forward: bool) -> bool:
        """Move to the next or previous period, and return False if the list has none."""
        return False

    def banner(self, colours: Palette, width: int, height: int) -> list[Strip]:
        """Return at most `height` lines to show above the list."""
        return []

    def when(self, ms: int) -> str:
        """Return "Today 14:02", "Tue 15 Dec 14:02", or for another year "15 Dec 2025"."""
        zone = self.settings.zone
        day, today = local_day(ms, zone), local_day(to_ms(self.settings.now()), zone)
        if day.year != today.year:
            return f"{day.day} {day:%b %Y}"
        name = "Today" if day == today else day_label(day, year=False)
        return f"{name} {clock_label(ms, zone)}"

    def full_time(self, ms: int) -> str:
        zone = self.settings.zone
        return f"{day_label(local_day(ms, zone))} {clock_label(ms, zone)}"


AnyList = ListModel[Any, Any]


def filter_text(name: str, value: str) -> str:
    """Return a query filter. A value cannot hold a quote, so a glob's `?` stands for one."""
    value = value.replace('"', "?")
    return f'{name}:"{value}"' if any(map(str.isspace, value)) else f"{name}:{value}"
