"""The archive in reading order: by day, each prompt with its replies, tool calls folded.

Items are built one page at a time. A page is a local day, or part of a very busy one.
"""

from msgspec.structs import replace

from indexing.clock import day_bounds, local_day
from indexing.index.call_queries import result_keys
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.message import TOOL_CALL, Message
from indexing.timeline.activity import DayActivity, MessageCounter
from indexing.timeline.items import (
    EVERYTHING,
    FOLDED,
    FoldState,
    TimelineItem,
    TimelinePage,
    TimelinePosition,
)
from indexing.timeline.paged import PagedSource

PAGE_SIZE = 4000
_CACHED_PAGES = 12
_TURN_GAP_MS = 30 * 60_000
_SPOKEN_KINDS = ("plan", "question")  # addressed to the person, so never folded


class DayTimeline(PagedSource):
    """An `ItemSource` over all messages of a scope."""

    lists_hits = False

    def __init__(
        self,
        archive: IndexedArchive,
        scope: ArchiveScope | None = None,
        folds: FoldState | None = None,
    ) -> None:
        super().__init__(
            archive, replace(scope or ArchiveScope(), placed=True), folds or FoldState()
        )

    def activity(self) -> DayActivity:
        return DayActivity(MessageCounter(self.archive, self.scope), self.settings.zone)

    def extent(self) -> tuple[int, int]:
        edge_time = self.archive.catalog.first_or_last_time
        return edge_time(self.scope, newest=False) or 0, edge_time(self.scope, newest=True) or 0

    def start(self) -> TimelinePosition | None:
        return self.edge(newest=False)

    def context(self, item: TimelineItem) -> Message | None:
        return None

    def nearest(self, boundary: int | None, *, forward: bool) -> TimelinePosition | None:
        while True:
            bounds = (boundary, None) if forward else (None, boundary)
            scope = self.scope.within(*bounds)
            at = self.archive.catalog.first_or_last_time(scope, newest=not forward)
            if at is None:
                return None
            page = self.page_at(at)
            if page.items:
                return TimelinePosition(page, 0 if forward else len(page.items) - 1)
            boundary = page.end if forward else page.start

    def page_at(self, moment: int) -> TimelinePage:
        for page in self.page_cache.values():
            if page.start <= moment < page.end:
                return page
        catalog, zone = self.archive.catalog, self.archive.settings.zone
        day = local_day(moment, zone)
        day_start, day_end = day_bounds(day, zone)
        start = day_start
        while True:
            cut = catalog.first_or_last_time(
                self.scope.within(start, day_end), newest=False, skip=PAGE_SIZE
            )
            end = day_end if cut is None else max(cut, start + 1)
            if moment < end or end == day_end:
                break
            start = end
        items = self._build_items(catalog.entries(self.scope.within(start, end)))
        if items and start == day_start:
            items[0].new_day = day
        if len(self.page_cache) >= _CACHED_PAGES:
            del self.page_cache[next(iter(self.page_cache))]
        self.page_cache[start] = page = TimelinePage(start, end, items)
        return page

    def _build_items(self, refs: list[MessageRef]) -> list[TimelineItem]:
        items: list[TimelineItem] = []
        session, speaker = None, None
        # What depends only on a message's attributes is decided once for each set of them.
        samples = {ref.attr_id: ref for ref in refs}
        calls = {id for id, ref in samples.items() if self.attrs(ref).kind == TOOL_CALL}
        unfolded = {
            id
            for id, ref in samples.items()
            if self.attrs(ref).type != "action" or self.tool_kind(ref) in _SPOKEN_KINDS
        }
        keys = [ref.key for ref in refs if ref.attr_id in calls]
        pairs = result_keys(self.archive.catalog, keys) if keys else {}
        call_of = {result: call for call, result in pairs.items()}
        for turn in self._group_turns(refs):
            first = len(items)
            for item in _fold_turn(turn, call_of, unfolded):
                if item.fold:
                    items.append(item)
                    item.open = (self.folds.detail > FOLDED) != (
                        item.ref.id_hash in self.folds.toggled
                    )
                    items += self._unfold(item, call_of) if item.open else ()
                    speaker = None if item.open else speaker
                elif len(item.refs) > 1:
                    items += self._unfold(item, call_of)
                    speaker = None
                else:
                    items.append(item)
                    attrs = self.attrs(item.ref)
                    if attrs.kind == "answer" and len(items) - 1 > first:
                        items[-2].answered = True
                    same = attrs == speaker and len(items) - 1 > first
                    item.continues, speaker = same and attrs.is_speech, attrs
            items[first].new_session = turn[0].session != session
            session = turn[0].session
        return items

    def _group_turns(self, refs: list[MessageRef]) -> list[list[MessageRef]]:
        """Group messages into turns: a prompt and what follows it in its session."""
        turns: list[list[MessageRef]] = []
        open_turns: dict[int, list[MessageRef]] = {}
        for ref in refs:
            attrs = self.attrs(ref)
            hidden = attrs.type == "meta" and self.folds.detail < EVERYTHING
            if hidden and ref.id_hash not in self.folds.revealed:
                continue
            turn = open_turns.get(ref.session)
            prompt = attrs.typed and self.opens_turn(ref)
            if turn is None or prompt or ref.at - turn[-1].at > _TURN_GAP_MS:
                open_turns[ref.session] = turn = []
                turns.append(turn)
            turn.append(ref)
        return turns

    def _unfold(self, item: TimelineItem, call_of: dict[int, int]) -> list[TimelineItem]:
        """Return an item for each of an item's messages, but a result with or after its call."""
        groups: dict[int, list[MessageRef]] = {}
        for ref in item.refs:
            call = call_of.get(ref.key, ref.key)
            groups.setdefault(call if call in groups else ref.key, []).append(ref)
        items, nested = [], item.fold is not None
        for refs in groups.values():
            if self.folds.raw or refs[-1].id_hash in self.folds.revealed:
                items += [TimelineItem([ref], nested=nested) for ref in refs]
            else:
                items.append(TimelineItem(refs, nested=nested))
        items[-1].ends_fold = nested
        for later in [own for own in items if self.tool_kind(own.ref) == "todo"][1:]:
            later.continues = not self.folds.raw
        return items


def _fold_turn(
    turn: list[MessageRef], call_of: dict[int, int], unfolded: set[int]
) -> list[TimelineItem]:
    """Return a turn's items, with one fold per run of tool calls and one per subagent.

    `call_of` maps results to their calls by key. `unfolded` holds the attribute ids of speech.
    """
    items: list[TimelineItem] = []
    folds: dict[int, TimelineItem] = {}  # by subagent; 0 is the session's own run of tool calls
    holders: dict[int | None, TimelineItem] = {}  # by the key of a message that they hold
    for ref in turn:
        if item := holders.get(call_of.get(ref.key)):
            item.refs.append(ref)
        elif not ref.agent and ref.attr_id in unfolded:
            folds.pop(0, None)
            items.append(item := TimelineItem([ref]))
        elif item := folds.get(ref.agent):
            item.refs.append(ref)
        else:
            item = folds[ref.agent] = TimelineItem([ref], "agent" if ref.agent else "tools")
            items.append(item)
        holders[ref.key] = item
    return items
