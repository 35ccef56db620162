"""A chat with the configured endpoint, beside exactly what was sent to it."""

from contextlib import aclosing, suppress
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from indexing.chat.session import NO_ENDPOINT_HELP, ChatSession, SentRequest
from indexing.errors import LmemError
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.timeline.by_day import Timeline
from lmem_tui.browser.bindings import key
from lmem_tui.browser.screens.reader_screen import ReaderScreen
from lmem_tui.browser.widgets.line_input import LineInput
from lmem_tui.browser.widgets.status_bar import Part, hints
from lmem_tui.formatting import counted, one_line, visible

_GREETING = ["A new session.", "", "Each turn is archived, and gets what lmem remembers."]
_STREAMED_TAIL = 6000


class ChatScreen(ReaderScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape,ctrl+c", "back_out", "Stop the reply, or leave"),
        key("ctrl+n", "new_session", "New session"),
        key("tab", "app.focus_next", "Next pane"),
    ]

    def __init__(self, memory: IndexedArchive) -> None:
        super().__init__(memory, Timeline(memory, ArchiveScope(sessions=())))
        self._conversation = ChatSession(memory.settings)
        self._configured = bool(memory.settings.config.chat.base_url)
        self._replying = False
        self._input = LineInput(placeholder="Say something")
        self._reply = Static()
        self._streaming = VerticalScroll(self._reply, id="reply", can_focus=False)
        self._sent = Static(Content.styled("Nothing yet.", "$muted"))
        self.reader.placeholder = _GREETING

    def compose(self) -> ComposeResult:
        if self._configured:
            panel = VerticalScroll(self._sent, classes="panel")
            panel.border_title = Content("What was sent")
            yield Horizontal(Vertical(self.reader, self._streaming), panel)
            yield self._input
        else:
            yield VerticalScroll(Static(Content(NO_ENDPOINT_HELP)), id="no-endpoint")
        yield self.status

    def on_mount(self) -> None:
        self._streaming.display = False
        self.set_focus(self._input if self._configured else self.query_one(VerticalScroll))
        self.show_status()

    def resting_status(self) -> tuple[list[Part], list[Part]]:
        if not self._configured:
            return [("Chat", "text")], hints("Esc leave")
        model = one_line(self.memory.settings.config.chat.model or "Chat", 30)
        if self._replying:
            return [(f"{model} is replying…", "primary")], hints("Esc stop")
        return [(model, "text")], hints("^N new session", "Tab panes", "Esc leave")

    def archive_changed(self) -> None:
        self.memory.refresh()
        session = self.memory.catalog.session_named(self._conversation.session)
        sessions = (session.id,) if session else ()
        if sessions == self.reader.timeline.scope.sessions:
            super().archive_changed()
        else:
            self.reader.show(Timeline(self.memory, ArchiveScope(sessions=sessions)), None)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip() and not self._replying:
            self._replying, self._input.value = True, ""
            self.run_task(lambda: self._turn(event.value), "reply")

    def action_back_out(self) -> None:
        if self._replying:
            self.workers.cancel_group(self, "reply")
        elif self.reader.span_start or self.reader.dragged:
            self.reader.clear_span()
        elif self.is_active:
            self.dismiss()

    def action_new_session(self) -> None:
        self.workers.cancel_group(self, "reply")
        self._conversation.new_session()
        self.archive_changed()

    async def _turn(self, text: str) -> None:
        reply, archived, replied = "", False, False
        self.show_status_message("")
        self._stream(Content.styled(visible(text), "$muted"))  # archiving may wait for a sync
        try:
            async with aclosing(self._conversation.send(text)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, SentRequest):
                        archived, self._streaming.display = True, False
                        self._show_sent(piece)
                    else:
                        reply = (reply + piece)[-_STREAMED_TAIL:]
                        self._stream(Content(visible(reply)))
            replied = True
        finally:
            self._replying = False
            if self.is_attached:
                self._streaming.display = False
                if not archived:
                    self._input.insert(text, 0)
                self.archive_changed()
                self.show_status()
                if archived:  # what the person said holds, whatever became of the reply
                    self.run_task(lambda: self._mine(quietly=not replied))

    def _stream(self, content: Content) -> None:
        self._reply.update(content)
        self._streaming.display = True
        self._streaming.scroll_end(animate=False)

    async def _mine(self, *, quietly: bool) -> None:
        """`quietly` is for an endpoint whose failure has just been shown."""
        with suppress(*[LmemError] if quietly else []):
            if facts := await self._conversation.mine():
                self.show_status_message(f"Learned {counted(len(facts), 'fact')}: {facts[0].text}")

    def _show_sent(self, sent: SentRequest) -> None:
        turns = (
            Content.assemble((f"{turn.role}\n", "bold $primary"), visible(turn.content))
            for turn in sent.messages
        )
        self._sent.update(Content("\n\n").join(turns))
        self.archive_changed()
        self.reader.action_edge(newest=True)
