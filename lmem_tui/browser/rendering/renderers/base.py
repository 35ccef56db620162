"""The interface between the layout and the renderers."""

from abc import ABC, abstractmethod
from functools import cached_property

from indexing.facade.timeline import ItemSource, MessageAttrs, TimelineItem
from indexing.message import Message
from lmem_tui.browser.rendering.rows import LayoutRow, RenderOptions

_NESTED_INDENT = 2


class ItemRenderer(ABC):
    """Provides one item's label and body. `MessageLayout` adds headings and caching."""

    is_verbatim = True
    """True if `text` is the stored text, so that an offset in one is an offset in the other."""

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
        """Whether the whole body is shown by default, rather than a preview."""
        return False

    @property
    def expanded(self) -> bool:
        return self.starts_expanded != (self.item.ref.id_hash in self.options.toggled)

    @property
    def is_abridged(self) -> bool:
        """True if expanding the item would add to `text`."""
        return False

    @property
    def is_tight(self) -> bool:
        """True if no blank row follows the item."""
        return self.item.open

    def shown_range(self) -> tuple[int, int]:
        """Return the part of `text` to show."""
        return 0, len(self.text)

    def footer_rows(self) -> list[LayoutRow]:
        """Return the rows below the body."""
        return []

    def body_rows(self, start: int, end: int) -> list[LayoutRow]:
        """Return the rows for `text[start:end]`. Called only for the blocks on screen."""
        return []
