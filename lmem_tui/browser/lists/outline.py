"""A session's outline (`o`): a row for each turn, with its prompt, its ending and its files."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from datetime import date

from indexing.clock import local_day
from indexing.errors import LmemError
from indexing.facade.timeline import MessageRef, Session, Turn
from indexing.memory import Memory, Settings
from indexing.message import Message
from indexing.text.normalize import fold
from lmem_tui.browser.lists.model import ListModel, ListPage, ListSubject, ListTarget
from lmem_tui.browser.lists.preview import PreviewBuilder, line_counts
from lmem_tui.browser.rendering.rows import LabelPart
from lmem_tui.browser.theme import Palette
from lmem_tui.browser.widgets.row_list import ListLine
from lmem_tui.formatting import clock_label, counted, day_label, one_line
from lmem_tui.session_labels import duration_label

_INDENT = " " * 6


class OutlineList(ListModel[Turn, Turn]):
    """The turns of one session. Words narrow them by prompt, ending and files."""

    title = "Outline"
    placeholder = "Narrow by words in a prompt, an ending or a path"
    hints = ("y copy prompt", "E edits", "$ commands")

    def __init__(self, settings: Settings, anchor: str, at: MessageRef | None = None) -> None:
        """`anchor` is the id of the session or of one of its messages; the cursor starts `at`."""
        super().__init__(settings)
        self.session: Session | None = None
        self._anchor, self._at = anchor, at
        self._turns: list[Turn] | None = None
        self._new_days: dict[str, date] = {}

    def load(self, memory: Memory, query: str, *, thorough: bool) -> ListPage[Turn]:
        session, turns = self.session, self._turns
        if session is None or turns is None:
            found = memory.sessions.find(self._anchor)
            session = memory.sessions.session_of(found) if isinstance(found, Message) else found
            self.session, self._anchor = session, session.id
            turns = self._turns = memory.sessions.turns(session)
        if words := fold(query).split():
            texts = ((turn, fold(_searched_text(turn))) for turn in turns)
            turns = [turn for turn, text in texts if all(word in text for word in words)]
        firsts = {local_day(turn.start, self.settings.zone): turn.id for turn in reversed(turns)}
        self._new_days = {id: day for day, id in firsts.items()} if len(firsts) > 1 else {}
        return ListPage(turns, session.title)

    def invalidate(self) -> None:
        self._turns = None

    def key(self, item: Turn) -> Hashable:
        return item.id

    def first_cursor(self, page: ListPage[Turn]) -> int:
        return turn_number(page.items, self._at) if self._at and not self.query else 0

    def row(self, item: Turn, colours: Palette, width: int, *, short: bool) -> list[ListLine]:
        time = (f"{clock_label(item.start, self.settings.zone)} ", colours.muted)
        failed = [(f"✗{item.failed}", colours.error)] if item.failed else []
        files = _files(item, colours, 1 if short else 3)
        day = self._new_days.get(item.id)
        lines = [ListLine([(day_label(day), colours.accent)])] if day else []
        lines.append(ListLine([time, (prompt_label(item), colours.strong)], failed))
        ending = one_line(item.reply.text) if item.reply else "No reply"
        below = [(f"{_INDENT}{ending}", colours.muted)]
        if short:
            return [*lines, ListLine(below, files + line_counts(item.files, colours))]
        lines.append(ListLine(below))
        if files:
            lines.append(
                ListLine([(_INDENT, colours.text), *files], line_counts(item.files, colours))
            )
        return lines

    def detail(self, memory: Memory, item: Turn) -> Turn:
        return item

    def preview(self, detail: Turn, out: PreviewBuilder) -> None:
        out.facts(
            self.full_time(detail.start),
            duration_label(detail.duration_ms),
            counted(detail.calls, "call") if detail.calls else None,
            f"{detail.failed:,} failed" if detail.failed else None,
        )
        for message in filter(None, (detail.prompt, *detail.answers)):
            out.gap()
            out.prompt(message, max(out.height // 4, 2))
        out.files(detail.files, self.session.project if self.session else None, 8)
        out.commits(detail.commits)
        if detail.reply:
            out.heading("How it ended")
            out.reply(detail.reply, 200)

    def target(self, memory: Memory, item: Turn) -> ListTarget:
        if memory.timeline.ref_by_id(item.id) is None:
            raise LmemError("that turn is no longer in the archive")
        return ListTarget(item.id)

    def subject(self, item: Turn) -> ListSubject:
        return ListSubject(self._anchor)

    def copied(self, item: Turn) -> tuple[str, str] | None:
        return (item.prompt.text, "the prompt") if item.prompt else None


def turn_number(turns: Sequence[Turn], ref: MessageRef) -> int:
    """Return the index of the last turn that begins at or before a message."""
    return max(bisect_right(turns, ref.order, key=lambda turn: turn.first.order) - 1, 0)


def prompt_label(turn: Turn) -> str:
    return one_line(turn.prompt.text) if turn.prompt else "(before the first prompt)"


def _files(turn: Turn, colours: Palette, limit: int) -> list[LabelPart]:
    """Return the names of a turn's most changed files."""
    files = sorted(turn.files, key=lambda file: -file.added - file.removed)
    names = [
        one_line(file.path.replace("\\", "/").rpartition("/")[2], 24) for file in files[:limit]
    ]
    label = ", ".join(names)
    if len(files) > limit:
        label = counted(len(files), "file") + (f": {label}" if limit > 1 else "")
    return [(label, colours.primary)] if files else []


def _searched_text(turn: Turn) -> str:
    said = (message.text for message in (turn.prompt, *turn.answers, turn.reply) if message)
    return "\n".join((*said, *(file.path for file in turn.files)))
