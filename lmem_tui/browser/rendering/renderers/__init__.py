"""The registry of renderers.

To show a kind of item in its own way, such as one tool's calls, subclass `MessageRenderer` in a
new module of this package, and list it in `RENDERERS` before the more general ones.
"""

from indexing.facade.timeline import ItemSource, TimelineItem
from lmem_tui.browser.rendering.renderers.base import ItemRenderer
from lmem_tui.browser.rendering.renderers.call import CallRenderer
from lmem_tui.browser.rendering.renderers.fold import FoldRenderer
from lmem_tui.browser.rendering.renderers.hit import CompactHitRenderer
from lmem_tui.browser.rendering.renderers.message import MessageRenderer
from lmem_tui.browser.rendering.renderers.speech import SpeechRenderer
from lmem_tui.browser.rendering.rows import RenderOptions

RENDERERS: list[type[ItemRenderer]] = [FoldRenderer, SpeechRenderer, CallRenderer, MessageRenderer]


def renderer_for(source: ItemSource, item: TimelineItem, options: RenderOptions) -> ItemRenderer:
    """Return an instance of the first renderer that accepts the item."""
    if item.hit and options.compact:
        return CompactHitRenderer(source, item, options)
    attrs = source.attrs(item.ref)
    as_stored = source.folds.raw or item.ref.id_hash in options.stored
    chosen = next(
        candidate
        for candidate in RENDERERS
        if candidate.accepts(item, attrs) and (candidate.is_verbatim or not as_stored)
    )
    renderer = chosen(source, item, options)
    if item.hit and not renderer.is_verbatim and _hides_match(renderer, item.hit.message.text):
        return MessageRenderer(source, item, options)
    return renderer


def _hides_match(renderer: ItemRenderer, stored: str) -> bool:
    """Return True if the query matches the stored text, but nothing that the renderer shows."""
    labels = (row.text for row in renderer.label_rows(required=True)[-1:])
    highlights = renderer.options.highlights
    return not highlights("\n".join([*labels, renderer.text])) and bool(highlights(stored))
