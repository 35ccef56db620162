"""The chat screen: a conversation with the configured endpoint, and what was sent to it."""

from contextlib import aclosing, suppress
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from indexing.errors import LmemError
from indexing.facade.chat import NO_ENDPOINT_HELP, SentRequest
from indexing.facade.timeline import ItemSource, SessionFilter
from indexing.memory import Memory
from lmem_tui.browser import bindings
from lmem_tui.browser.controllers.message_actions import MessageActions
from lmem_tui.browser.controllers.status import StatusContent, StatusController
from lmem_tui.browser.screens.base import ControllerScreen
from lmem_tui.browser.widgets.line_input import LineInput
from lmem_tui.browser.widgets.status_bar import hints
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.formatting import counted, one_line, visible

_GREETING = ["A new session.", "", "Each turn is archived, and gets what lmem remembers."]
_MAX_STREAMED_LENGTH = 6000


class ChatScreen(ControllerScreen):
    """The chat session's timeline, the reply as it streams in, and the last request."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.CHAT]

    def __init__(self, memory: Memory) -> None:
        super().__init__()
        self.memory = memory
        self._conversation = memory.chat.start()
        self.view = view = TimelineView(self._session_source(), self._cursor_moved)
        self.tasks = TaskRunner(self, memory.settings)
        self.status = StatusController(view, self._default_status)
        self.messages = MessageActions(memory, view, self.tasks, self.status, self.archive_changed)
        self._configured = bool(memory.settings.config.chat.base_url)
        self._replying = False
        self._input = LineInput(placeholder="Say something")
        self._reply = Static()
        self._streaming = VerticalScroll(self._reply, id="reply", can_focus=False)
        self._sent = Static(Content.styled("Nothing yet.", "$muted"))
        self.view.placeholder = _GREETING

    def compose(self) -> ComposeResult:
        if self._configured:
            panel = VerticalScroll(self._sent, classes="panel")
            panel.border_title = Content("What was sent")
            yield Horizontal(Vertical(self.view, self._streaming), panel)
            yield self._input
        else:
            yield VerticalScroll(Static(Content(NO_ENDPOINT_HELP)), id="no-endpoint")
        yield self.status.bar

    def on_mount(self) -> None:
        self._streaming.display = False
        self.set_focus(self._input if self._configured else self.query_one(VerticalScroll))
        self.status.update()

    def on_unmount(self) -> None:
        self.tasks.close()

    def archive_changed(self) -> None:
        self.memory.revision()  # opens the index if this chat has just created it
        self.view.reload(follow=True)

    def on_timeline_view_chosen(self) -> None:
        self.view.toggle_current()

    def action_choose(self) -> None:
        self.view.toggle_current()

    def action_session(self, forward: bool) -> None:
        self.view.step_session(forward)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip() and not self._replying:
            self._replying, self._input.value = True, ""
            self.tasks.run(lambda: self._send(event.value), "reply")

    def action_back_out(self) -> None:
        if self._replying:
            self.tasks.cancel("reply")
        elif self.view.selecting:
            self.view.clear_span()
        elif self.is_active:
            self.dismiss()

    def action_new_session(self) -> None:
        self.tasks.cancel("reply")
        self._conversation.new_session()
        self.view.show(self._session_source(), None)

    def _session_source(self) -> ItemSource:
        return self.memory.timeline.by_session(SessionFilter("Chat", self._conversation.session))

    def _cursor_moved(self) -> None:
        self.status.cursor_moved()

    def _default_status(self) -> StatusContent:
        if not self._configured:
            return [("Chat", "text")], hints("Esc leave")
        model = one_line(self.memory.settings.config.chat.model or "Chat", 30)
        if self._replying:
            return [(f"{model} is replying…", "primary")], hints("Esc stop")
        return [(model, "text")], hints("^N new session", "Tab panes", "Esc leave")

    async def _send(self, text: str) -> None:
        reply, archived, replied = "", False, False
        self.status.show_message("")
        self._stream(Content.styled(visible(text), "$muted"))  # archiving may wait for a sync
        try:
            async with aclosing(self._conversation.send(text)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, SentRequest):
                        archived, self._streaming.display = True, False
                        self._show_sent(piece)
                    else:
                        reply = (reply + piece)[-_MAX_STREAMED_LENGTH:]
                        self._stream(Content(visible(reply)))
            replied = True
        finally:
            self._replying = False
            if self.is_attached:
                self._streaming.display = False
                if not archived:
                    self._input.insert(text, 0)
                self.archive_changed()
                self.status.update()
                if archived:  # extract facts from the prompt even if the reply failed
                    self.tasks.run(lambda: self._extract_facts(quietly=not replied))

    def _stream(self, content: Content) -> None:
        self._reply.update(content)
        self._streaming.display = True
        self._streaming.scroll_end(animate=False)

    async def _extract_facts(self, *, quietly: bool) -> None:
        """Learn facts from the turn. `quietly` hides an endpoint error that was just shown."""
        with suppress(*[LmemError] if quietly else []):
            if facts := await self._conversation.mine():
                self.status.show_message(f"Learned {counted(len(facts), 'fact')}: {facts[0].text}")

    def _show_sent(self, sent: SentRequest) -> None:
        turns = (
            Content.assemble((f"{turn.role}\n", "bold $primary"), visible(turn.content))
            for turn in sent.messages
        )
        self._sent.update(Content("\n\n").join(turns))
        self.archive_changed()
        self.view.action_edge(newest=True)
