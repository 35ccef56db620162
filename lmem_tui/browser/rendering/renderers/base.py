"""The interface between the layout and the renderers."""

from abc import ABC, abstractmethod
from functools import cached_property

from indexing.facade.timeline import ItemSource, MessageAttrs, TimelineItem
from indexing.message import Message
from lmem_tui.browser.rendering.rows import LayoutRow, RenderOptions

_NESTED_INDENT = 2


class ItemRenderer(ABC):
    """Provides one item's label and body. `MessageLayout` adds headings, previews and caching."""

    def __init__(self, source: ItemSource, item: TimelineItem, options: RenderOptions) -> None:
        self.source = source
        self.item = item
        self.options = options
        self.attrs = source.attrs(item.ref)
        self.colour = options.colours.session(source.session(item.ref).name)
        self.indent = _NESTED_INDENT if item.nested else 0
        self.width = max(options.width - self.indent, 4)

    @classmethod
    @abstractmethod
    def accepts(cls, item: TimelineItem, attrs: MessageAttrs) -> bool:
        """Return True if this renderer handles the item."""

    @abstractmethod
    def label_rows(self, *, required: bool) -> list[LayoutRow]:
        """Return the rows above the body: at least one if `required`."""

    @cached_property
    def message(self) -> Message | None:
        return self.item.hit.message if self.item.hit else self.source.message(self.item.ref)

    @property
    def text(self) -> str:
        """The text of the body."""
        return ""

    @property
    def starts_expanded(self) -> bool:
        """Whether the whole body is shown by default, rather than its first rows."""
        return False

    def body_rows(self, start: int, end: int) -> list[LayoutRow]:
        """Return the rows for `text[start:end]`. Called only for the blocks on screen."""
        return []
