"""Where we are now, beside the timeline."""

from datetime import timedelta
from typing import TYPE_CHECKING, ClassVar

from rich.console import Group
from rich.padding import Padding
from rich.text import Text
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from indexing.clock import from_ms
from indexing.topics.marks import Mark, add_topic
from indexing.topics.recent import Topic, recent_topics
from lmem_tui.browser.bindings import key
from lmem_tui.browser.screens.dialogs import InputDialog
from lmem_tui.browser.theme import palette
from lmem_tui.formatting import counted, day_label, one_line, project_label

if TYPE_CHECKING:
    from lmem_tui.browser.screens.main import MainScreen

_SIGNS = {"priority": "★ ", "done": "✓ ", None: ""}


class TopicsPanel(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("j", "cursor_down", "Next"),
        key("k", "cursor_up", "Previous"),
        key("!", "mark('priority')", "Mark as priority"),
        key("x", "mark('done')", "Mark as done"),
    ]

    def __init__(self, screen: "MainScreen") -> None:
        super().__init__()
        self._browser = screen
        self._targets: list[tuple[str, str | None]] = []  # what to mark, and where to go
        self.border_title = Content("Where we are now")
        self.border_subtitle = Content("! priority  x done  t add")

    async def load(self) -> None:
        now = await self._browser.lane.run(recent_topics)
        before = self._targets[self.highlighted] if self.highlighted is not None else None
        colours = palette(self.app.current_theme.dark)
        options, self._targets = [], []
        for topic in now.topics:
            options.append(Option(self._headline(topic)))
            self._targets.append((topic.id, topic.message_id))
            for line in topic.flagged:
                kind, text = (
                    (f"{line.kind}: ", colours.accent),
                    (one_line(line.text), colours.muted),
                )
                options.append(Option(Padding(Text.assemble(kind, text), (0, 0, 0, 4))))
                self._targets.append((line.message_id, line.message_id))
        asides = (
            "" if now.topics else "Nothing was said in the last 48 hours",
            f"{counted(now.left_out, 'older topic')} left out" if now.left_out else "",
            now.resuming.capitalize(),
        )
        options += [Option(Content(f"\n{aside}"), disabled=True) for aside in asides if aside]
        self.set_options(options)
        if self._targets:
            kept = before in self._targets
            self.highlighted = (
                self._targets.index(before) if before and kept else len(self._targets) - 1
            )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._browser.open_message(self._targets[event.option_index][1])

    def action_mark(self, mark: Mark) -> None:
        if self.highlighted is not None:
            self._browser.toggle_mark(self._targets[self.highlighted][0], mark)

    def _headline(self, topic: Topic) -> Group:
        colours = palette(self.app.current_theme.dark)
        when = from_ms(topic.at).astimezone(self._browser.memory.settings.zone)
        recent = self._browser.memory.settings.now() - when < timedelta(days=6)
        day = f"{when:%a}" if recent else day_label(when.date())
        project = (project_label(topic.project), colours.session(topic.session or ""))
        style = colours.muted if topic.mark == "done" else colours.text
        headline = (_SIGNS[topic.mark], colours.accent), (one_line(topic.headline), style)
        return Group(
            Text.assemble((f"{day} {when:%H:%M} ", colours.muted), project),
            Padding(Text.assemble(*headline), (0, 0, 0, 2)),
        )


async def ask_for_topic(screen: "MainScreen") -> None:
    async def add(text: str) -> None:
        await screen.lane.run(lambda memory: add_topic(memory, text))
        screen.archive_changed()
        screen.show_status_message("Topic added; w shows it")

    dialog = InputDialog("Add a topic", lambda _: "It joins where we are now, in every project")
    await screen.app.push_screen(
        dialog, lambda text: screen.run_task(lambda: add(text)) if text else None
    )
