"""The main screen: it holds the widgets, and decides which view the reader shows."""

from datetime import date
from typing import TYPE_CHECKING, ClassVar

import msgspec
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Input

from indexing.activity import Activity, HitActivity
from indexing.clock import day_bounds
from indexing.index.catalog import Entry, Scope
from indexing.memory import Memory
from indexing.timeline import Timeline
from lmem_tui.browser import keys
from lmem_tui.browser.days import Days
from lmem_tui.browser.lines import InfoLine, Part, hints
from lmem_tui.browser.query_bar import QueryBar
from lmem_tui.browser.reader import Reader
from lmem_tui.browser.reader_screen import ReaderScreen
from lmem_tui.browser.results import Results
from lmem_tui.browser.search import Found, Request, Search, names_only_a_time
from lmem_tui.browser.viewport import Bookmark
from lmem_tui.display import one_line
from lmem_tui.reading import reading_label
from lmem_tui.transcript import session_label

if TYPE_CHECKING:
    from lmem_tui.browser.now_panel import NowPanel

_TRAIL_LENGTH = 100
LOOKING = ["Looking for your conversations…"]
EMPTY = [
    "Nothing is archived yet.",
    "",
    "lmem finds Claude Code, Codex, Gemini CLI and OpenCode by",
    "itself; what you say to them will appear here as you go.",
    "",
    "To add a ChatGPT or Claude.ai export, or a log of your own:",
    "  lmem import FILE",
    "To look around a made-up history:",
    "  lmem demo",
]


class View(msgspec.Struct, frozen=True):
    timeline: Timeline
    bookmark: Bookmark | None


class BrowseScreen(ReaderScreen):
    """The reader shows either `timeline` or, while there is a query, its `results`."""

    BINDINGS: ClassVar[list[BindingType]] = [*keys.BROWSING]
    HORIZONTAL_BREAKPOINTS = [(0, "-tiny"), (70, "-narrow"), (110, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "Reader"

    def __init__(self, memory: Memory, query: str) -> None:
        self.timeline = Timeline(memory)
        super().__init__(memory, self.timeline)
        self.results: Timeline | None = None
        self.found: Found | None = None
        self.activity = Activity(memory, Scope())
        self.days = Days(self.activity)
        self.bar = QueryBar(memory.layout)
        self.reading = InfoLine("reading")
        self.reader.placeholder = LOOKING
        self.work_label = ""
        self._empty = LOOKING
        self._search = Search(memory.settings)
        self._request = Request(query)
        self._trail: list[View] = []
        self._left_at: Bookmark | None = None
        self._only = ""
        self._now_panel: NowPanel | None = None

    def compose(self) -> ComposeResult:
        yield self.bar
        yield self.reading
        yield Horizontal(self.days, self.reader)
        yield self.status

    def on_mount(self) -> None:
        self.set_focus(self.reader)
        self.bar.put(self._request.text)

    def on_unmount(self) -> None:
        self._search.close()

    def on_resize(self, event: events.Resize) -> None:
        self.show_status()

    @property
    def in_results(self) -> bool:
        return self.reader.timeline is self.results

    def sources_read(self) -> None:
        self._empty = EMPTY
        if not self.in_results:
            self.reader.placeholder = EMPTY
            self.reader.moved()

    def archive_changed(self) -> None:
        self.reader.reload(follow=not self.in_results)
        self._count_days()
        if self._now_panel:
            self.attempt(self._now_panel.load, "now")
        if self.found and self.found.final:
            self._run_query(keep_place=True)

    def resting_status(self) -> tuple[list[Part], list[Part]]:
        left, _ = super().resting_status()
        cursor = self.reader.view.cursor
        if self.work_label:
            right = [(self.work_label, "primary"), *hints("? help")]
        elif self.bar.has_focus:
            right = hints("↑↓ move", "Enter open", "Tab list", "Esc cancel")
        elif self.in_results:
            right = hints("Enter open", "/ edit", "Esc back", "? help")
        elif self.found:
            right = hints("n/N hits", "^O back", "? help")
        else:
            right = hints("/ search", ": date", "v span", "? help")
        about = self._only or (
            session_label(self.reader.timeline.session(cursor.item.entry)) if cursor else ""
        )
        room = self.size.width - sum(len(text) for text, _ in left + right) - 7
        if about and room > 8:
            left.append((f" · {one_line(about, room)}", "accent" if self._only else "muted"))
        return left, right

    def on_reader_moved(self) -> None:
        cursor = self.reader.view.cursor
        self.days.set_current(self.reader.timeline.day(cursor.item.entry) if cursor else None)

    # Views

    def on_reader_jumping(self, event: Reader.Jumping) -> None:
        self._trail.append(View(self.reader.timeline, event.bookmark))

    def leave_for(self, timeline: Timeline) -> None:
        """Begin a jump that Ctrl+O comes back from."""
        here = self.reader.view.bookmark()
        self._trail = [*self._trail[-_TRAIL_LENGTH:], View(self.reader.timeline, here)]
        if timeline is not self.reader.timeline:
            self._show(timeline, here)
        self.set_focus(self.reader)

    def go_to_moment(self, moment: int) -> None:
        self.leave_for(self.timeline)
        self.reader.jump(self.timeline.at(moment))

    def open_entry(self, entry: Entry, offset: int | None = None) -> None:
        sessions = self.timeline.scope.sessions
        if not self.memory.catalog.by_keys([entry.key], Scope(sessions=sessions)):
            self.show_only(None, "")
        self.leave_for(self.timeline)
        self.reader.open_at(entry, offset)

    def open_message(self, message_id: str | None) -> None:
        if message_id and (entry := self.memory.catalog.by_id(message_id)):
            self.open_entry(entry)
        else:
            self.say("That comes from no message in the archive")

    def show_only(self, sessions: tuple[int, ...] | None, label: str) -> None:
        """Restrict the timeline and searches to some sessions; None shows them all again."""
        here = self.reader.view.bookmark()
        self.timeline = Timeline(self.memory, Scope(sessions=sessions), self.timeline.detail)
        self._only = f"only {label}" if sessions else ""
        self._trail.clear()
        if not self.in_results:
            self._show(self.timeline, here)
            self.reader.keep_cursor_in_view()
        if self.found:
            self._run_query(keep_place=not self.in_results)

    def _show(self, timeline: Timeline, mark: Bookmark | None) -> None:
        self.reader.placeholder = self._no_hits() if timeline is self.results else self._empty
        self.reader.show(timeline, mark, self.found.answer.query if self.found else None)
        self._count_days()

    def _count_days(self) -> None:
        if self.in_results and self.found and isinstance(self.results, Results):
            self.activity = HitActivity(self.memory, self.found.times)
        else:
            self.activity = Activity(self.memory, self.reader.timeline.scope)
        cursor = self.reader.view.cursor
        self.days.show(self.activity, self.timeline.day(cursor.item.entry) if cursor else None)

    def on_days_picked(self, event: Days.Picked) -> None:
        self.pick_day(event.day)

    def pick_day(self, day: date) -> None:
        edges = self.reader.timeline.day_edges(day)
        start = day_bounds(day, self.memory.settings.zone)[0]
        if self.in_results and edges:
            self.reader.jump(edges[0])
        elif self.in_results and self.found:
            self.go_to_moment(start)
            self.action_hit(forward=True)
        else:
            self.go_to_moment(start)

    def action_back(self) -> None:
        if not self._trail:
            self.say("Nowhere to go back to")
            return
        view = self._trail.pop()
        # Results are made anew as the archive grows, so an old view of them means the current one.
        was_results = view.timeline is not self.timeline
        self._show(self.results if was_results and self.results else self.timeline, view.bookmark)
        self.set_focus(self.reader)

    def action_back_out(self) -> None:
        if self.reader.span_start or self.reader.dragged:
            self.reader.clear_span()
        elif self._now_panel and self._now_panel.has_focus:
            self._close_now_panel()
        elif self.bar.value or self.bar.has_focus:
            self._drop_query()
            self.bar.put("")
            self.set_focus(self.reader)
        elif self._now_panel:
            self._close_now_panel()
        elif self._only:
            self.show_only(None, "")

    def action_choose(self) -> None:
        cursor = self.reader.view.cursor
        if not (self.in_results and cursor) or cursor.item.fold:
            super().action_choose()
        else:
            self.bar.remember()
            self.open_entry(cursor.item.entry, self._match_offset(cursor.item.entry))

    def action_only_session(self) -> None:
        if self._only:
            self.show_only(None, "")
        elif cursor := self.reader.view.cursor:
            session = self.reader.timeline.session(cursor.item.entry)
            self.show_only((session.id,), session_label(session))

    def action_session(self, forward: bool) -> None:
        only = self.timeline.scope.sessions or ()
        if len(only) != 1 or self.in_results:
            super().action_session(forward)
            return
        sessions = [s for s in self.memory.catalog.sessions() if s.first or s.id in only]
        index = next((i for i, s in enumerate(sessions) if s.id in only), 0) + (
            1 if forward else -1
        )
        if 0 <= index < len(sessions):
            self.show_only((sessions[index].id,), session_label(sessions[index]))
            self.reader.jump(self.timeline.edge(newest=False))

    # The query

    def action_query(self) -> None:
        self.set_focus(self.bar)
        self.bar.select_all()
        self.attempt(self._search.warm_up)
        if self.results and not self.in_results:
            self._left_at = self.reader.view.bookmark()
            self._show(self.results, self._left_at)

    def action_to_reader(self) -> None:
        self.bar.remember()
        self.set_focus(self.reader)

    def on_descendant_focus(self) -> None:
        self.show_status()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._request = Request(event.value.strip())
        if self._request.text:
            self._run_query()
        else:
            self._drop_query()

    def on_input_submitted(self) -> None:
        self.action_to_reader()
        if (
            self.found
            and self.found.answer.hits
            and self.found.answer.query.text == self._request.text
        ):
            self._open_selected()
        elif self._request.text:
            self._run_query(then_open=True)

    def on_query_bar_stepped(self, event: QueryBar.Stepped) -> None:
        self.reader.action_step(event.forward)

    def action_as_words(self) -> None:
        self._ask_again(as_words=not self._request.as_words)

    def action_by_meaning(self) -> None:
        self._ask_again(by_meaning=not self._request.by_meaning)

    def action_hit(self, forward: bool) -> None:
        found, cursor = self.found, self.reader.view.cursor
        if not (found and found.keys and cursor):
            self.say("No hits; / searches")
            return
        number = found.beside(cursor.item.entry, forward=forward)
        for entry in self.memory.catalog.by_keys([found.keys[number]]):
            listed = self.reader.timeline.find(entry) if self.in_results else None
            if listed and listed.item.entry.key == entry.key:
                self.reader.jump(listed, above=self.reader.view.height // 3)
            else:
                if self.in_results:
                    self.leave_for(self.timeline)
                self.reader.open_at(entry, self._match_offset(entry))
            self.say(f"Hit {number + 1:,} of {len(found.keys):,}")

    def _open_selected(self) -> None:
        if isinstance(self.results, Results):
            self.action_choose()

    def _match_offset(self, entry: Entry) -> int | None:
        from indexing.recall.excerpts import highlights

        message = self.memory.catalog.message(entry)
        if not (self.found and message):
            return None
        focus = (h.focus for h in self.found.answer.hits if h.entry.key == entry.key and h.focus)
        spans = [*focus, *highlights(self.found.answer.query, message.text)]
        return spans[0][0] if spans else None

    def _ask_again(self, **changes: bool) -> None:
        if self._request.text:
            self._request = msgspec.structs.replace(self._request, **changes)
            self._run_query()

    def _run_query(self, *, then_open: bool = False, keep_place: bool = False) -> None:
        request = msgspec.structs.replace(self._request, sessions=self.timeline.scope.sessions)

        async def run() -> None:
            opened, settled = not then_open, keep_place
            async for found in self._search.answers(request, pause=not then_open):
                if found.final or not keep_place:
                    self._take(found, keep_place=settled)
                    settled = True
                if found.answer.hits and not opened:
                    opened = True
                    self._open_selected()

        self.attempt(run, "search")

    def _take(self, found: Found, *, keep_place: bool) -> None:
        answer, settings = found.answer, self.memory.settings
        had_hits, shown = bool(self.found and self.found.answer.hits), self.in_results
        if not (shown or keep_place):
            self._left_at = self.reader.view.bookmark()
        self.found = found
        if names_only_a_time(answer.query) and any(not hit.outside for hit in answer.hits):
            self.results = Timeline(self.memory, answer.query.scope, self.timeline.detail)
            start = self.results.edge(newest=False)
        else:
            self.results = results = Results(self.memory, answer)
            start = results.best()
        if shown and keep_place and had_hits:
            self._show(self.results, self.reader.view.bookmark())
            self.reader.keep_cursor_in_view()
        elif shown or not keep_place:
            self._show(self.results, None)
            self.reader.jump(start, above=self.reader.view.height // 2)
        label = reading_label(answer, settings.zone, settings.now())
        if not (answer.hits or found.final):
            label = label.replace("nothing found", "searching…")
        notes = [(f"  {one_line(note, 300)}", "muted") for note in answer.notes]
        undo = hints("^T as date" if self._request.as_words else "^T as words")
        dated = self._request.as_words or answer.query.phrase
        self.reading.show([(label, "accent"), *notes], undo if dated else [])

    def _no_hits(self) -> list[str]:
        from textwrap import wrap

        if not (self.found and self.found.final):
            return []
        width = max(min(self.reader.size.width - 4, 70), 10)
        notes = [
            line for note in self.found.answer.notes for line in wrap(one_line(note, 400), width)
        ]
        return ["Nothing found.", "", *notes]

    def _drop_query(self) -> None:
        self.workers.cancel_group(self, "search")
        if self.found:
            here = self._left_at if self.in_results else self.reader.view.bookmark()
            self.found = self.results = None
            self._trail = [view for view in self._trail if view.timeline is self.timeline]
            self._show(self.timeline, here)
        self.reading.show([], [])

    # Dialogs and panels, loaded when first wanted

    async def action_go_to(self) -> None:
        from lmem_tui.browser import going

        await going.ask_for_time(self)

    async def action_calendar(self) -> None:
        from lmem_tui.browser import going

        await going.open_calendar(self)

    async def action_pick(self) -> None:
        from lmem_tui.browser import going

        await going.pick_sessions(self)

    async def action_past_queries(self) -> None:
        from lmem_tui.browser.dialogs import Pick

        choices = [(query, "", query) for query in self.bar.past_queries()]
        await self.app.push_screen(
            Pick("Past queries", choices), lambda q: self.bar.put(q) if q else None
        )

    async def action_help(self) -> None:
        from lmem_tui.browser.help import Help

        await self.app.push_screen(Help())

    async def action_palette(self) -> None:
        from lmem_tui.browser.help import open_palette

        if self.bar.has_focus:  # as in fzf
            self.bar.action_move(forward=False)
        else:
            await open_palette(self)

    async def action_memories(self) -> None:
        from lmem_tui.browser.memories import Memories

        await self.app.push_screen(Memories(self), lambda id: self.open_message(id) if id else None)

    async def action_chat(self) -> None:
        from lmem_tui.browser.chat_screen import ChatScreen

        await self.app.push_screen(ChatScreen(self.memory), lambda _: self.archive_changed())

    async def action_now(self) -> None:
        from lmem_tui.browser.now_panel import NowPanel

        if self._now_panel and self._now_panel.has_focus:
            self._close_now_panel()
            return
        if self._now_panel is None:
            self._now_panel = NowPanel(self)
            self.add_class("-panel")
            await self.query_one(Horizontal).mount(self._now_panel)
            self.attempt(self._now_panel.load, "now")
        self.set_focus(self._now_panel)

    def _close_now_panel(self) -> None:
        if self._now_panel:
            self.set_focus(self.reader)
            self._now_panel.remove()
            self._now_panel = None
            self.remove_class("-panel")

    async def action_topic(self) -> None:
        from lmem_tui.browser.now_panel import ask_for_topic

        await ask_for_topic(self)

    def action_days(self) -> None:
        self.toggle_class("-no-days")

    async def action_copy_or_quit(self) -> None:
        if self.reader.span_start or self.reader.dragged:
            self.action_copy()
        elif self.bar.has_focus:
            self.action_back_out()
        else:
            await self.app.action_quit()
