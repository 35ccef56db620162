"""The "Where we are now" panel beside the timeline."""

from datetime import timedelta
from typing import TYPE_CHECKING, ClassVar

from rich.console import Group
from rich.padding import Padding
from rich.text import Text
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from indexing.clock import from_ms
from indexing.memory import Settings
from lmem_tui.browser import bindings
from lmem_tui.browser.theme import palette
from lmem_tui.browser.widgets.choice_list import ChoiceList
from lmem_tui.formatting import counted, day_label, one_line, project_label

if TYPE_CHECKING:
    from indexing.memory import Mark, RecentTopics, Topic

_MARK_SIGNS = {"priority": "★ ", "done": "✓ ", None: ""}


class TopicsPanel(ChoiceList):
    """Lists recent topics, each with its flagged lines."""

    BINDINGS: ClassVar[list[BindingType]] = [*bindings.TOPICS_PANEL]

    class Opened(Message):
        """An entry was chosen. A topic that the user added has no message."""

        def __init__(self, message_id: str | None) -> None:
            super().__init__()
            self.message_id = message_id

    class Marked(Message):
        """The user asked to toggle a mark on a topic or a message."""

        def __init__(self, target_id: str, mark: "Mark") -> None:
            super().__init__()
            self.target_id, self.mark = target_id, mark

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._targets: list[tuple[str, str | None]] = []  # (id to mark, id of the message to open)
        self.border_title = Content("Where we are now")
        self.border_subtitle = Content("! priority  x done  t add")

    def show(self, recent: "RecentTopics") -> None:
        """Replace the list, keeping the highlighted entry if it is still there."""
        before = self._targets[self.highlighted] if self.highlighted is not None else None
        colours = palette(self.app.current_theme.dark)
        options, self._targets = [], []
        for topic in recent.topics:
            options.append(Option(self._headline(topic)))
            self._targets.append((topic.id, topic.message_id))
            for line in topic.flagged:
                kind, text = (
                    (f"{line.kind}: ", colours.accent),
                    (one_line(line.text), colours.muted),
                )
                options.append(Option(Padding(Text.assemble(kind, text), (0, 0, 0, 4))))
                self._targets.append((line.message_id, line.message_id))
        notes = (
            "" if recent.topics else "Nothing was said in the last 48 hours",
            f"{counted(recent.left_out, 'older topic')} left out" if recent.left_out else "",
            recent.resuming.capitalize(),
        )
        options += [Option(Content(f"\n{note}"), disabled=True) for note in notes if note]
        self.set_options(options)
        if self._targets:
            kept = before in self._targets
            self.highlighted = (
                self._targets.index(before) if before and kept else len(self._targets) - 1
            )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.post_message(self.Opened(self._targets[event.option_index][1]))

    def action_mark(self, mark: "Mark") -> None:
        if self.highlighted is not None:
            self.post_message(self.Marked(self._targets[self.highlighted][0], mark))

    def _headline(self, topic: "Topic") -> Group:
        colours = palette(self.app.current_theme.dark)
        when = from_ms(topic.at).astimezone(self._settings.zone)
        recent = self._settings.now() - when < timedelta(days=6)
        day = f"{when:%a}" if recent else day_label(when.date())
        project = (project_label(topic.project), colours.session(topic.session or ""))
        style = colours.muted if topic.mark == "done" else colours.text
        headline = (_MARK_SIGNS[topic.mark], colours.accent), (one_line(topic.headline), style)
        return Group(
            Text.assemble((f"{day} {when:%H:%M} ", colours.muted), project),
            Padding(Text.assemble(*headline), (0, 0, 0, 2)),
        )
