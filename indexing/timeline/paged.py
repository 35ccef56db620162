"""The part of `ItemSource` that all sources share: moving through pages of items."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from datetime import date
from functools import cache
from typing import Self

from indexing.clock import day_bounds, local_day
from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageRef, SessionRow
from indexing.indexed_archive import IndexedArchive
from indexing.message import TOOL_CALL, TOOL_RESULT, Message
from indexing.sessions.types import ChangedFile
from indexing.settings import Settings
from indexing.timeline.items import FoldState, TimelineItem, TimelinePage, TimelinePosition
from indexing.tool_calls.types import ToolCall

# The index can be rebuilt between two reads; these are placeholders until the next reload.
_UNKNOWN_ATTRS = MessageAttrs("system", "meta", None, "", None, "", None, False, False)
_UNKNOWN_SESSION = SessionRow(0, "", "", None, None, None, "")
_CACHED_CALLS = 256
_CACHED_CHARACTERS = 4 << 20


class PagedSource(ABC):
    """Implements `ItemSource` navigation on top of a subclass's `page_at` and `nearest`."""

    def __init__(self, archive: IndexedArchive, scope: ArchiveScope, folds: FoldState) -> None:
        self.archive = archive
        self.scope = scope
        self.folds = folds
        self.page_cache: dict[int, TimelinePage] = {}
        self._attrs: dict[int, MessageAttrs] = {}
        self._sessions: dict[int, SessionRow] = {}
        self._calls: dict[int, ToolCall] = {}
        self._cached_characters = 0

    @abstractmethod
    def page_at(self, moment: int) -> TimelinePage:
        """Return the page that covers a time."""

    @abstractmethod
    def nearest(self, boundary: int | None, *, forward: bool) -> TimelinePosition | None:
        """Return the first item from a day or page boundary on, or the last one before it.

        Without a boundary, return the first or the last item of all.
        """

    @property
    def settings(self) -> Settings:
        return self.archive.settings

    def reload(self) -> None:
        # New dicts, not clear(): a copy made by `copy_for` must not share them.
        self.page_cache, self._attrs, self._sessions = {}, {}, {}
        self._calls, self._cached_characters = {}, 0

    def copy_for(self, archive: IndexedArchive) -> Self:
        clone = copy(self)
        clone.archive = archive
        clone.reload()
        return clone

    def message(self, ref: MessageRef) -> Message | None:
        return self.archive.catalog.message(ref)

    def call(self, ref: MessageRef) -> ToolCall | None:
        return next(iter(self.calls([ref])), None)

    def calls(self, refs: Sequence[MessageRef]) -> list[ToolCall]:
        if len(self._calls) >= _CACHED_CALLS or self._cached_characters > _CACHED_CHARACTERS:
            self._calls, self._cached_characters = {}, 0
        refs = [ref for ref in refs if self.attrs(ref).kind == TOOL_CALL]
        if missing := [ref for ref in refs if ref.key not in self._calls]:
            from indexing.sessions.turns import read_calls

            for key, call in read_calls(self.archive.catalog, missing).items():
                self._calls[key] = call
                self._cached_characters += sum(
                    len(m.text) for m in (call.message, call.result) if m
                )
        return [self._calls[ref.key] for ref in refs if ref.key in self._calls]

    def changed_files(self, fold: TimelineItem) -> tuple[ChangedFile, ...]:
        from indexing.index.turn_queries import after, changed_paths, session_span
        from indexing.sessions.turns import merge_files

        keys = {ref.key for ref in fold.refs}
        span = session_span(fold.ref.session, fold.ref.order, after(fold.refs[-1]))
        rows = changed_paths(self.archive.catalog, span)
        return merge_files(ChangedFile(*row[1:]) for row in rows if row[0] in keys)

    def tool_kind(self, ref: MessageRef) -> str | None:
        attrs = self.attrs(ref)
        return _tool_kind(attrs.source, attrs.tool) if attrs.kind == TOOL_CALL else None

    def ending(self, item: TimelineItem) -> Message | None:
        return None

    def attrs(self, ref: MessageRef) -> MessageAttrs:
        if ref.attr_id not in self._attrs:
            self._attrs = self.archive.catalog.message_attrs()
        return self._attrs.get(ref.attr_id, _UNKNOWN_ATTRS)

    def session(self, ref: MessageRef) -> SessionRow:
        if ref.session not in self._sessions:
            found = self.archive.catalog.sessions([ref.session])
            self._sessions[ref.session] = found[0] if found else _UNKNOWN_SESSION
        return self._sessions[ref.session]

    def day(self, ref: MessageRef) -> date:
        return local_day(ref.at, self.settings.zone)

    def edge(self, *, newest: bool) -> TimelinePosition | None:
        return self.nearest(None, forward=not newest)

    def step(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        page, index = position.page, position.index + (1 if forward else -1)
        if 0 <= index < len(page.items):
            return TimelinePosition(page, index)
        return self.nearest(page.end if forward else page.start, forward=forward)

    def between(self, first: TimelinePosition, last: TimelinePosition) -> Iterator[TimelineItem]:
        position: TimelinePosition | None = first
        while position and position.order <= last.order:
            yield position.item
            position = self.step(position, forward=True)

    def at(self, moment: int) -> TimelinePosition | None:
        page = self.page_at(moment)
        later = [
            (next(ref.at for ref in item.refs if ref.at >= moment), index)
            for index, item in enumerate(page.items)
            if item.refs[-1].at >= moment
        ]
        if later:
            return TimelinePosition(page, min(later)[1])
        return self.nearest(page.end, forward=True) or self.edge(newest=True)

    def find(self, ref: MessageRef, *, fold: bool = False) -> TimelinePosition | None:
        page, found = self.page_at(ref.at), None
        for index, item in enumerate(page.items):
            if item.contains(ref):
                found = TimelinePosition(page, index)
                if fold or not item.fold:
                    break
        return found or self.at(ref.at)

    def day_edges(self, day: date) -> tuple[TimelinePosition, TimelinePosition] | None:
        start, end = day_bounds(day, self.settings.zone)
        first, last = self.nearest(start, forward=True), self.nearest(end, forward=False)
        return (first, last) if first and last and first.order <= last.order else None

    def next_day(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        start, end = day_bounds(self.day(position.item.ref), self.settings.zone)
        found = self.nearest(end if forward else start, forward=forward)
        edges = self.day_edges(self.day(found.item.ref)) if found else None
        return edges[0] if edges else None

    def next_session(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        found = self._session_boundary(position, forward=forward)[1]
        return found if forward or not found else self._session_boundary(found, forward=False)[0]

    def next_prompt(self, position: TimelinePosition, *, forward: bool) -> TimelinePosition | None:
        while step := self.step(position, forward=forward):
            if self.opens_turn(step.item.ref):
                return step
            position = step
        return None

    def opens_turn(self, ref: MessageRef) -> bool:
        """Return True for a prompt, as opposed to an answer within a turn."""
        attrs = self.attrs(ref)
        return attrs.typed and not ref.agent and attrs.kind != "answer"

    def reveal(self, ref: MessageRef) -> None:
        attrs = self.attrs(ref)
        if attrs.type == "meta" or attrs.kind == TOOL_RESULT:
            self.folds.revealed.add(ref.id_hash)
            self.page_cache.clear()
        position = self.find(ref)
        if position and (item := position.item).fold and not item.open and item.contains(ref):
            self.toggle(item)

    def toggle(self, fold: TimelineItem) -> None:
        self.folds.toggled ^= {fold.ref.id_hash}
        self.page_cache.clear()

    def toggle_raw(self) -> None:
        self.folds.raw = not self.folds.raw
        self.page_cache.clear()

    def set_detail(self, detail: int) -> None:
        self.folds.detail = detail
        self.folds.toggled.clear()
        self.page_cache.clear()

    def _session_boundary(
        self, position: TimelinePosition, *, forward: bool
    ) -> tuple[TimelinePosition, TimelinePosition | None]:
        """Return the last item of this run of a session in one direction, and the one after."""
        session = position.item.ref.session
        while (step := self.step(position, forward=forward)) and step.item.ref.session == session:
            position = step
        return position, step


@cache
def _tool_kind(source: str, tool: str | None) -> str:
    from indexing.tool_calls.kinds import tool_kind  # late: it loads every source's spec

    return tool_kind(source, tool)
