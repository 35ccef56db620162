"""The query bar over the timeline: while there is a query, the reader can show its results."""

from datetime import date

from msgspec.structs import replace
from textual.widgets import Input

from indexing.index.catalog import MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.timeline.activity import DayActivity, HitActivity
from indexing.timeline.by_day import Timeline
from lmem_tui.browser.controllers.live_search import (
    LiveSearch,
    SearchRequest,
    SearchState,
    names_only_a_time,
)
from lmem_tui.browser.rendering.viewport import ViewAnchor
from lmem_tui.browser.results import ResultsTimeline
from lmem_tui.browser.screens.timeline_screen import SessionFilter, TimelineScreen
from lmem_tui.browser.widgets.query_bar import QueryBar
from lmem_tui.browser.widgets.status_bar import StatusBar, hints
from lmem_tui.formatting import one_line
from lmem_tui.query_labels import reading_label

_SEARCH = "search"
_NOTE_LINES = 3


class SearchScreen(TimelineScreen):
    def __init__(self, memory: IndexedArchive) -> None:
        super().__init__(memory)
        self.bar = QueryBar(memory.layout)
        self.reading = StatusBar("reading")
        self.found: SearchState | None = None
        self.when_empty: list[str] = []
        self._results: Timeline | None = None
        self._search = LiveSearch(memory.settings)
        self._request = SearchRequest("")
        self._left_at: ViewAnchor | None = None
        self._submitted = False
        self._outdated = False

    @property
    def keys_must_wait(self) -> bool:
        """They are meant for the results of what was typed."""
        asked = self.bar.value.strip()
        return asked != (self.found.request.text if self.found else "")

    def on_unmount(self) -> None:
        self._search.close()

    def show(self, mark: ViewAnchor | None, *, timeline: bool = True) -> None:
        shown = self.timeline if timeline else self._results or self.timeline
        self.reader.placeholder = self.when_empty if shown is self.timeline else self._no_hits()
        self.reader.show(shown, mark, self.found.answer.query if self.found else None)
        self.count_days()

    def current_activity(self) -> DayActivity:
        if self.found and isinstance(self.reader.timeline, ResultsTimeline):
            return HitActivity(self.memory, self.found.times)
        return super().current_activity()

    def archive_changed(self) -> None:
        super().archive_changed()
        if any(w.group == _SEARCH and w.is_running for w in self.workers):
            self._outdated = True
        elif self.found:
            self._run_query(keep_place=True)

    def show_only(self, only: SessionFilter | None) -> None:
        super().show_only(only)
        if self.found:
            self._run_query(keep_place=self.in_timeline)

    def pick_day(self, day: date) -> None:
        if self.in_timeline:
            super().pick_day(day)
        elif edges := self.reader.timeline.day_edges(day):
            self.reader.jump(edges[0])
        else:
            super().pick_day(day)
            if self.found and HitActivity(self.memory, self.found.times).count(day):
                self.action_hit(forward=True)

    def drop_query(self) -> None:
        self.workers.cancel_group(self, _SEARCH)
        self._submitted = False
        if self.found:
            here = self.reader.view.bookmark() if self.in_timeline else self._left_at
            self.found = self._results = None
            self.trail = [(mark, timeline) for mark, timeline in self.trail if timeline]
            self.show(here)
        self.show_status()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._request, self._submitted = SearchRequest(event.value.strip()), False
        if self._request.text:
            self._run_query()
        else:
            self.drop_query()

    def on_input_submitted(self) -> None:
        self.action_to_reader()
        self._submitted = bool(self._request.text)
        self._open_if_submitted()

    def on_query_bar_stepped(self, event: QueryBar.Stepped) -> None:
        self.reader.action_step(event.forward)

    def action_query(self) -> None:
        self.set_focus(self.bar)
        self.bar.select_all()
        self.run_task(self._search.warm_up)
        if self._results and self.in_timeline:
            self._left_at = self.reader.view.bookmark()
            self.show(self._left_at, timeline=False)

    def action_to_reader(self) -> None:
        self.bar.remember()
        self.set_focus(self.reader)

    def action_choose(self) -> None:
        cursor = self.reader.view.cursor
        if self.in_timeline or cursor is None or cursor.item.fold:
            super().action_choose()
        else:
            self.bar.remember()
            self.open_entry(cursor.item.entry, self._match_offset(cursor.item.entry))

    def action_as_words(self) -> None:
        self._ask_again(replace(self._request, as_words=not self._request.as_words))

    def action_by_meaning(self) -> None:
        self._ask_again(replace(self._request, by_meaning=not self._request.by_meaning))

    def action_hit(self, forward: bool) -> None:
        found, cursor = self.found, self.reader.view.cursor
        if not (found and found.keys and cursor):
            self.show_status_message("No hits; / searches")
            return
        number = found.beside(cursor.item.entry, forward=forward)
        for entry in self.memory.catalog.by_keys([found.keys[number]]):
            listed = None if self.in_timeline else self.reader.timeline.find(entry)
            if listed and listed.item.entry.key == entry.key:
                self.reader.jump(listed, above=self.reader.view.height // 3)
            else:
                if not self.in_timeline:
                    self.begin_jump()
                self.reader.open_at(entry, self._match_offset(entry))
            self.show_status_message(f"Hit {number + 1:,} of {len(found.keys):,}")

    def _open_if_submitted(self) -> None:
        """Enter may come before the results that it is meant for."""
        found = self.found
        if self._submitted and found and found.request.text == self._request.text:
            self._submitted = not (found.answer.hits or found.final)
            if found.answer.hits and isinstance(self.reader.timeline, ResultsTimeline):
                self.action_choose()

    def _match_offset(self, entry: MessageRef) -> int | None:
        from indexing.retrieval.excerpts import highlights

        message = self.memory.catalog.message(entry)
        if not (self.found and message):
            return None
        focus = (h.focus for h in self.found.answer.hits if h.entry.key == entry.key and h.focus)
        spans = [*focus, *highlights(self.found.answer.query, message.text)]
        return spans[0][0] if spans else None

    def _ask_again(self, request: SearchRequest) -> None:
        if request.text:
            self._request = request
            self._run_query()

    def _run_query(self, *, keep_place: bool = False) -> None:
        request = replace(self._request, sessions=self.timeline.scope.sessions)

        async def run() -> None:
            self._outdated = False
            async for found in self._search.answers(request):
                if found.final or not keep_place:
                    self._take(found, keep_place=keep_place or found.final, again=keep_place)
                    self._open_if_submitted()
            if self._outdated:
                self._run_query(keep_place=True)

        self.run_task(run, _SEARCH)

    def _take(self, found: SearchState, *, keep_place: bool, again: bool) -> None:
        """`again` is for the same query on a changed archive, which must not move what is read."""
        answer, view = found.answer, self.reader.view
        on_best = isinstance(view.timeline, ResultsTimeline) and view.cursor == view.timeline.best()
        untouched = view.cursor is None or (on_best and not again)
        if self.in_timeline and not keep_place:
            self._left_at = view.bookmark()
        self.found = found
        if names_only_a_time(answer.query) and any(not hit.outside for hit in answer.hits):
            self._results = Timeline(self.memory, answer.query.scope, self.timeline.detail)
            start = self._results.edge(newest=False)
        else:
            self._results = results = ResultsTimeline(self.memory, answer)
            start = results.best()
        if keep_place and self.in_timeline:
            self.reader.highlight(answer.query)
        elif keep_place and (self.reader.span_start or self.reader.dragged):
            pass  # new results would take the span away
        elif keep_place and not untouched:
            self.show(view.bookmark(), timeline=False)
            self.reader.keep_cursor_in_view()
        else:
            self.show(ViewAnchor.around(start, view.height // 2), timeline=False)
        self._show_reading(found)

    def _show_reading(self, found: SearchState) -> None:
        answer, settings = found.answer, self.memory.settings
        label = reading_label(answer, settings.zone, settings.now())
        notes = one_line(" ".join(answer.notes), 600)
        if not (answer.hits or found.final):
            label, notes = label.replace("nothing found", "searching…"), ""
        dated = self._request.as_words or answer.query.phrase
        undo = hints("^T as a date" if self._request.as_words else "^T as words") if dated else []
        width = max(self.size.width - 2, 20)
        below = ("",) * len(self.reading.below)  # the results do not hop about while one types
        if found.final:
            below = ()
            if not answer.hits:
                notes = ""  # they stand in place of the results
            elif len(label) + len(notes) + sum(len(text) for text, _ in undo) + 2 > width:
                notes, below = "", _wrapped(notes, width, _NOTE_LINES)
        self.reading.show([(label, "accent"), (notes and f"  {notes}", "muted")], undo, below)

    def _no_hits(self) -> list[str]:
        if not (self.found and self.found.final):
            return []
        width = max(min(self.reader.size.width - 4, 70), 10)
        notes = (one_line(note, 400) for note in self.found.answer.notes)
        return ["Nothing found.", "", *(line for note in notes for line in _wrapped(note, width))]


def _wrapped(text: str, width: int, most: int | None = None) -> tuple[str, ...]:
    from textwrap import wrap

    return tuple(wrap(text, width, max_lines=most, placeholder="…"))
