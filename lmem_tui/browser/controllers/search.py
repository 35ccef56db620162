"""The query bar's behaviour: searching while typing, the results view, and moving between hits."""

from datetime import date

from msgspec.structs import replace

from indexing.facade.search import highlights
from indexing.facade.timeline import FoldState, ItemSource, MessageRef
from indexing.memory import Memory
from lmem_tui.browser.controllers.completion import QueryCompleter
from lmem_tui.browser.controllers.live_search import (
    LiveSearch,
    SearchRequest,
    SearchState,
    is_costly,
    is_time_only,
)
from lmem_tui.browser.controllers.navigation import TIMELINE, Navigator, SourceView
from lmem_tui.browser.controllers.status import StatusController
from lmem_tui.browser.rendering.viewport import ViewAnchor
from lmem_tui.browser.widgets.query_bar import QueryBar
from lmem_tui.browser.widgets.status_bar import StatusBar, hints
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.formatting import one_line
from lmem_tui.query_labels import reading_label

_RESULTS = "results"
_SEARCH_GROUP = "search"
_MAX_NOTE_LINES = 3


class SearchController:
    """Owns the query bar and the current search, and provides the navigator's results view."""

    def __init__(
        self,
        memory: Memory,
        view: TimelineView,
        header: StatusBar,
        navigator: Navigator,
        tasks: TaskRunner,
        status: StatusController,
    ) -> None:
        self.bar = QueryBar(memory.search.history)
        self.state: SearchState | None = None
        self._memory = memory
        self._view = view
        self._header = header
        self._navigator = navigator
        self._tasks = tasks
        self._status = status
        self._live = LiveSearch(memory.settings)
        self._completer = QueryCompleter(memory.settings, self.bar, tasks, status)
        self._request = SearchRequest("")
        self._timeline_anchor: ViewAnchor | None = None  # where to return when the query is cleared
        self._submitted = False
        self._outdated = False

    @property
    def awaits_results(self) -> bool:
        """True until there are results for the text in the bar, unless they will take long."""
        text = self.bar.value.strip()
        return text != (self.state.request.text if self.state else "") and not is_costly(text)

    def close(self) -> None:
        self._live.close()
        self._completer.close()

    def focus_bar(self) -> None:
        self.bar.screen.set_focus(self.bar)
        self.bar.select_all()
        self._tasks.run(self._live.warm_up)
        if self.state and self._navigator.in_timeline:
            self._timeline_anchor = self._view.viewport.anchor()
            self._navigator.show(_RESULTS, self._timeline_anchor)

    async def complete_or_leave(self) -> None:
        """Complete the filter that is being typed; if there is none, go to the results."""
        if not await self._completer.complete():
            self.leave_bar()

    def leave_bar(self) -> None:
        self._add_to_history()
        self._view.take_focus()

    async def pick_past_query(self) -> None:
        from lmem_tui.browser.dialogs.generic import PickerDialog

        choices = [(query, "", query) for query in self.bar.past_queries()]
        await self._tasks.open(PickerDialog("Past queries", choices), self.bar.set_text)

    def text_changed(self, text: str) -> None:
        self._request, self._submitted = SearchRequest(text.strip()), False
        self._completer.text_changed()
        if self._request.text:
            self._search()
        else:
            self.clear()

    def submit(self) -> None:
        self.leave_bar()
        self._submitted = bool(self._request.text)
        self._open_if_submitted()

    def clear(self) -> None:
        """Cancel the search and return to the timeline."""
        self._tasks.cancel(_SEARCH_GROUP)
        self._submitted = False
        if self.state:
            navigator = self._navigator
            anchor = (
                self._view.viewport.anchor() if navigator.in_timeline else self._timeline_anchor
            )
            self.state = navigator.highlighted = None
            navigator.remove_view(_RESULTS)
            navigator.show(TIMELINE, anchor)
        self._status.update()

    def toggle_as_words(self) -> None:
        self._change_request(replace(self._request, as_words=not self._request.as_words))

    def toggle_by_meaning(self) -> None:
        self._change_request(replace(self._request, by_meaning=not self._request.by_meaning))

    def choose(self) -> None:
        """Open the result under the cursor in the timeline; anywhere else, fold or unfold."""
        item = self._view.current_item
        if self._navigator.in_timeline or item is None or item.fold:
            self._view.toggle_current()
        else:
            self._add_to_history()
            self._navigator.open_ref(item.ref, self._match_offset(item.ref))

    def step_hit(self, forward: bool) -> None:
        """Go to the next or previous hit, in the timeline if it is not among those listed."""
        state, view, item = self.state, self._view, self._view.current_item
        if not (state and state.keys and item):
            self._status.show_message("No hits; / searches")
            return
        number = state.adjacent_hit(item.ref, forward=forward)
        if ref := self._memory.timeline.ref_by_key(state.keys[number]):
            listed = None if self._navigator.in_timeline else view.source.find(ref)
            if listed and listed.item.ref.key == ref.key:
                view.jump(listed, above=view.viewport.height // 3)
            else:
                if not self._navigator.in_timeline:
                    self._navigator.begin_jump()
                view.open_at(ref, self._match_offset(ref))
            self._status.show_message(f"Hit {number + 1:,} of {len(state.keys):,}")

    def go_to_day(self, day: date) -> None:
        """Go to a day in the results if any of them is on it, or else in the timeline."""
        if self._navigator.in_timeline:
            self._navigator.go_to_day(day)
        elif edges := self._view.source.day_edges(day):
            self._view.jump(edges[0])
        else:
            self._navigator.go_to_day(day)
            if self.state and self._hits_source(self.state).activity().count(day):
                self.step_hit(forward=True)

    def filter_changed(self) -> None:
        if self.state:
            self._search(keep_position=self._navigator.in_timeline)

    def archive_changed(self) -> None:
        if self._tasks.is_running(_SEARCH_GROUP):
            self._outdated = True
        elif self.state:
            self._search(keep_position=True)

    def _add_to_history(self) -> None:
        if text := self.bar.value.strip():
            self._memory.search.add_to_history(text)

    def _open_if_submitted(self) -> None:
        """Open the best hit if Enter was pressed, possibly before the results arrived."""
        state = self.state
        if self._submitted and state and state.request.text == self._request.text:
            self._submitted = not (state.result.hits or state.final)
            if state.result.hits and self._view.source.lists_hits:
                self.choose()

    def _match_offset(self, ref: MessageRef) -> int | None:
        message = self._view.source.message(ref)
        if not (self.state and message):
            return None
        result = self.state.result
        focus = (hit.focus for hit in result.hits if hit.entry.key == ref.key and hit.focus)
        spans = [*focus, *highlights(result.query, message.text)]
        return spans[0][0] if spans else None

    def _change_request(self, request: SearchRequest) -> None:
        if request.text:
            self._request = request
            self._search()

    def _search(self, *, keep_position: bool = False) -> None:
        request = replace(self._request, sessions=self._navigator.timeline.scope.sessions)

        async def run() -> None:
            self._outdated = False
            async for state in self._live.results(request):
                if state.final or not keep_position:
                    self._apply(state, repeated=keep_position)
                    self._open_if_submitted()
            if self._outdated:
                self._search(keep_position=True)

        self._tasks.run(run, _SEARCH_GROUP)

    def _apply(self, state: SearchState, *, repeated: bool) -> None:
        """Show new results. A `repeated` query, as on a changed archive, never moves the cursor."""
        view, viewport, navigator = self._view, self._view.viewport, self._navigator
        keep_position = repeated or state.final
        on_best_hit = view.source.lists_hits and viewport.cursor == view.source.start()
        untouched = viewport.cursor is None or (on_best_hit and not repeated)
        if navigator.in_timeline and not keep_position:
            self._timeline_anchor = viewport.anchor()
        self.state, navigator.highlighted = state, state.result.query
        source = self._source(state)
        navigator.set_view(_RESULTS, SourceView(source, self._placeholder(state)))
        if keep_position and navigator.in_timeline:
            view.highlight(state.result.query)
        elif keep_position and view.selecting:
            pass  # showing the new results would clear the selection
        elif keep_position and not untouched:
            navigator.show(_RESULTS, viewport.anchor())
            view.keep_cursor_in_view()
        else:
            navigator.show(_RESULTS, ViewAnchor.around(source.start(), viewport.height // 2))
        self._show_header(state)

    def _source(self, state: SearchState) -> ItemSource:
        """Return the hits, or for a query that is only a time, that part of the timeline."""
        result = state.result
        if is_time_only(result.query) and any(not hit.outside for hit in result.hits):
            folds = FoldState(self._navigator.timeline.folds.detail)
            return self._memory.timeline.by_day(result.query.scope, folds)
        return self._hits_source(state)

    def _hits_source(self, state: SearchState) -> ItemSource:
        return self._memory.timeline.results(state.result.hits, state.times)

    def _show_header(self, state: SearchState) -> None:
        """Show how the query was parsed, the number of hits, and any notes."""
        result, settings, as_words = state.result, self._memory.settings, self._request.as_words
        label = reading_label(result, settings.zone, settings.now())
        notes = one_line(" ".join(result.notes), 600)
        if not (result.hits or state.final):
            label, notes = label.replace("nothing found", "searching…"), ""
        has_date = as_words or result.query.phrase
        undo = hints("^T as a date" if as_words else "^T as words") if has_date else []
        width = max(self._header.size.width - 2, 20)
        below = ("",) * len(self._header.below)  # a constant height while the user types
        if state.final:
            below = ()
            if not result.hits:
                notes = ""  # the placeholder shows them
            elif len(label) + len(notes) + sum(len(text) for text, _ in undo) + 2 > width:
                notes, below = "", _wrap(notes, width, _MAX_NOTE_LINES)
        self._header.show([(label, "accent"), (notes and f"  {notes}", "muted")], undo, below)

    def _placeholder(self, state: SearchState) -> list[str]:
        if not state.final:
            return []
        width = max(min(self._view.size.width - 4, 70), 10)
        notes = (one_line(note, 400) for note in state.result.notes)
        return ["Nothing found.", "", *(line for note in notes for line in _wrap(note, width))]


def _wrap(text: str, width: int, max_lines: int | None = None) -> tuple[str, ...]:
    from textwrap import wrap

    return tuple(wrap(text, width, max_lines=max_lines, placeholder="…"))
