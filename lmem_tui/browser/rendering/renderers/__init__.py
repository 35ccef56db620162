"""The registry of renderers.

To show a kind of item in its own way, such as one tool's calls, subclass `MessageRenderer` in a
new module of this package, and list it in `RENDERERS` before the more general ones.
"""

from indexing.facade.timeline import ItemSource, TimelineItem
from lmem_tui.browser.rendering.renderers.base import ItemRenderer
from lmem_tui.browser.rendering.renderers.fold import FoldRenderer
from lmem_tui.browser.rendering.renderers.message import MessageRenderer
from lmem_tui.browser.rendering.renderers.speech import SpeechRenderer
from lmem_tui.browser.rendering.rows import RenderOptions

RENDERERS: list[type[ItemRenderer]] = [FoldRenderer, SpeechRenderer, MessageRenderer]


def renderer_for(source: ItemSource, item: TimelineItem, options: RenderOptions) -> ItemRenderer:
    """Return an instance of the first renderer that accepts the item."""
    attrs = source.attrs(item.ref)
    renderer = next(candidate for candidate in RENDERERS if candidate.accepts(item, attrs))
    return renderer(source, item, options)
