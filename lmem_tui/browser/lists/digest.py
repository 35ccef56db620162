"""The digest of a week (`W`): a chart of active time by project and day, above its sessions."""

from collections import deque
from collections.abc import Hashable, Sequence
from datetime import date, timedelta

import msgspec
from rich.style import Style
from textual.strip import Strip

from indexing.clock import local_day
from indexing.facade.timeline import ProjectDigest, Session, Turn
from indexing.memory import Memory, Settings
from lmem_tui.browser.lists.model import ListModel, ListPage, ListSubject, ListTarget
from lmem_tui.browser.lists.outline import prompt_label
from lmem_tui.browser.lists.preview import PreviewBuilder, line_counts
from lmem_tui.browser.lists.sessions import SessionDetail, preview_session
from lmem_tui.browser.rendering.rows import LabelPart
from lmem_tui.browser.theme import Palette
from lmem_tui.browser.widgets.row_list import ListLine, paint_line
from lmem_tui.formatting import clock_label, counted, day_label, one_line, project_label
from lmem_tui.session_labels import duration_label, tokens_label

_TIME_WIDTH = 8
_EIGHTHS = " ▏▎▍▌▋▊▉"
_TURNS_A_DAY = 40


class DigestRow(msgspec.Struct, frozen=True):
    """A project, or one of its sessions, with its turns in the week."""

    week: date
    project: ProjectDigest
    session: Session | None
    turns: Sequence[Turn]


class DigestList(ListModel[DigestRow, DigestRow | SessionDetail]):
    """A week's projects, the most active first, each followed by its sessions."""

    title = "Week"
    placeholder = "Narrow to sessions with words, or by filters: project:shop, source:codex"
    hints = ("[] week", "o outline")
    beside_from = 76

    def __init__(self, settings: Settings, day: date, query: str = "") -> None:
        super().__init__(settings, query)
        self._first_day = self._week_of(day)
        self._steps: deque[bool] = deque()

    def step(self, forward: bool) -> bool:
        self._steps.append(forward)
        return True

    def load(self, memory: Memory, query: str, *, thorough: bool) -> ListPage[DigestRow]:
        while self._steps:  # weeks without a message are skipped, like such days in the timeline
            later = self._steps.popleft()
            edge = self._first_day + timedelta(days=6 * later)
            if day := memory.timeline.by_day().activity().neighbour(edge, later=later):
                self._first_day = self._week_of(day)
        first, last = self._first_day, self._first_day + timedelta(days=6)
        digest = memory.sessions.digest(f"since:{first} until:{last} {query}")
        rows = []
        for project in digest.projects:
            turns = [turn for day in project.days for turn in day.turns]
            rows.append(DigestRow(first, project, None, turns))
            for session in project.sessions:
                own = [turn for turn in turns if turn.first.session == session.number]
                rows.append(DigestRow(first, project, session, own))
        facts = [f"{day_label(first, year=False)} to {day_label(last)}"]
        if rows:
            sessions = counted(len(rows) - len(digest.projects), "session")
            facts += [f"{duration_label(digest.active_ms)} active", sessions]
        return ListPage(rows, " · ".join(facts), digest.notes)

    def key(self, item: DigestRow) -> Hashable:
        return item.project.project, item.session and item.session.id

    def row(self, item: DigestRow, colours: Palette, width: int, *, short: bool) -> list[ListLine]:
        if item.session is None:
            name = _name(item.project)
            time = [(duration_label(item.project.active_ms), colours.muted)]
            return [ListLine([(name, colours.session(name) + colours.strong)], time)]
        start = item.turns[0].start if item.turns else item.session.start
        day = (f" {local_day(start, self.settings.zone):%a} ", colours.muted)
        counts = line_counts([file for turn in item.turns for file in turn.files], colours)
        title = (one_line(item.session.title), colours.text)
        return [ListLine([day, title], counts if width > 45 else [])]

    def banner(self, colours: Palette, width: int, height: int) -> list[Strip]:
        rows = self.page.items if self.page else ()
        projects = [row.project for row in rows if row.session is None and row.project.days]
        chart = _chart(projects, rows[0].week, colours, width, height - 1) if projects else []
        return [*chart, Strip([])] if chart else []

    def detail(self, memory: Memory, item: DigestRow) -> DigestRow | SessionDetail:
        if item.session is None:
            return item
        return SessionDetail(item.session, memory.sessions.turns(item.session, tail=100))

    def preview(self, detail: DigestRow | SessionDetail, out: PreviewBuilder) -> None:
        if isinstance(detail, SessionDetail):
            preview_session(detail, self.full_time(detail.session.start), self.settings, out)
            return
        project, colours = detail.project, out.colours
        tokens = tokens_label(project.total_usage)
        out.line((_name(project), colours.strong), right=line_counts(project.files, colours))
        counts = counted(len(project.sessions), "session"), counted(len(detail.turns), "turn")
        out.facts(f"{duration_label(project.active_ms)} active", *counts)
        if tokens:
            out.text(f"Tokens: {tokens}", 2, colours.muted)
        out.commits(project.commits)
        out.files(project.files, project.project, max(out.height // 5, 3))
        for day in project.days:
            out.heading(day_label(day.day, year=False), duration_label(day.active_ms))
            for turn in day.turns[:_TURNS_A_DAY]:
                time = (f"{clock_label(turn.start, self.settings.zone)} ", colours.muted)
                changed = line_counts(turn.files, colours)
                out.line(time, (prompt_label(turn), colours.text), right=changed)
            out.more(len(day.turns) - _TURNS_A_DAY)

    def target(self, memory: Memory, item: DigestRow) -> ListTarget:
        read = memory.timeline.read([turn.first for turn in item.turns[:1]])
        return ListTarget(read[0][1].id if read else None)

    def subject(self, item: DigestRow) -> ListSubject:
        return ListSubject(item.session.id if item.session else None, item.project.project)

    def copied(self, item: DigestRow) -> tuple[str, str] | None:
        prompts = [turn.prompt.text for turn in item.turns if turn.prompt]
        return ("\n\n".join(prompts), counted(len(prompts), "prompt")) if prompts else None

    def _week_of(self, day: date) -> date:
        return day - timedelta(days=(day.weekday() - self.settings.calendar().week_start) % 7)


def _name(project: ProjectDigest) -> str:
    return project_label(project.project) or "No project"


def _chart(
    projects: Sequence[ProjectDigest], first: date, colours: Palette, width: int, height: int
) -> list[Strip]:
    """Return a row for each project with a bar for each day, all on one scale."""
    days = [first + timedelta(days=number) for number in range(7)]
    series = []
    for project in projects:
        active = {day.day: max(day.active_ms, 1) for day in project.days}
        series.append((_name(project), [active.get(day, 0) for day in days]))
    if len(series) >= height:
        rest = series[max(height - 2, 0) :]
        totals = [sum(column) for column in zip(*(times for _, times in rest), strict=True)]
        series[-len(rest) :] = [(counted(len(rest), "other"), totals)]
    name_width = min(max(len(name) for name, _ in series), width // 5) + 1
    cell = (width - name_width - _TIME_WIDTH) // 7
    if cell < 3 or height < 2:
        return []
    longest = max(time for _, times in series for time in times) or 1

    def line(name: LabelPart, cells: Sequence[LabelPart], total: str) -> Strip:
        rest = ListLine(cells, [(total, colours.muted)])
        label = paint_line(ListLine([name], [(" ", colours.text)]), name_width + 1, colours.page)
        return label + paint_line(rest, width - name_width - 1, colours.page)

    names = (f"{day:%a} {day.day}" if cell > 6 else f"{day:%a}"[: cell - 1] for day in days)
    lines = [line(("", colours.muted), [(name.ljust(cell), colours.muted) for name in names], "")]
    for name, times in series:
        ink = colours.session(name)
        cells = [part for time in times for part in _bar(time, longest, cell, ink, colours)]
        lines.append(line((name, ink), cells, duration_label(sum(times))))
    return lines


def _bar(time: int, longest: int, cell: int, ink: Style, colours: Palette) -> list[LabelPart]:
    """Return a day's bar, followed by its time if the cell is wide enough."""
    if not time:
        return [("·".ljust(cell), colours.faint)]
    labelled = cell >= _TIME_WIDTH + 5
    eighths = max(round(time / longest * 8 * (cell - 1 - _TIME_WIDTH * labelled)), 2)
    bar = ("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip()
    label = f" {duration_label(time)}" if labelled else ""
    return [(bar, ink), (label.ljust(cell - len(bar)), colours.muted)]
