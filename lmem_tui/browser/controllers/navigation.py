"""Going somewhere by a dialog: a time phrase, the calendar, a project or a session."""

from collections import Counter
from typing import TYPE_CHECKING

from indexing.clock import local_day, to_ms
from indexing.errors import LmemError
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from lmem_tui.browser.screens.calendar import CalendarDialog
from lmem_tui.browser.screens.dialogs import InputDialog, PickerDialog
from lmem_tui.browser.screens.timeline_screen import SessionFilter, only_project, only_session
from lmem_tui.formatting import counted, day_label, one_line
from lmem_tui.query_labels import range_label

if TYPE_CHECKING:
    from lmem_tui.browser.screens.main import MainScreen


async def ask_for_time(screen: "MainScreen") -> None:
    memory, settings = screen.memory, screen.memory.settings

    read: dict[str, ArchiveScope] = {}

    async def explain(text: str) -> str:
        # In a lane, because a phrase of another language loads dateparser.
        scope = read[text] = await screen.lane.run(lambda memory: _scope_of(memory, text))
        label = range_label(scope.start, scope.end, settings.zone, settings.now())
        within = screen.timeline.scope.within(scope.start, scope.end)
        empty = memory.catalog.first_or_last_time(within, newest=False) is None
        return f"{label} has no messages; Enter goes to the nearest" if empty else label

    def go(text: str | None) -> None:
        if text:
            scope = read[text]
            first = memory.catalog.entries(scope, limit=1) if scope.sessions else []
            screen.go_to_moment(first[0].at if first else scope.start or 0)

    examples = "last Tuesday evening, 19 July, 3 weeks ago, our first session"
    await screen.app.push_screen(InputDialog("Go to", explain, placeholder=examples), go)


def _scope_of(memory: IndexedArchive, text: str) -> ArchiveScope:
    from indexing.retrieval.query import parse_query

    phrase = text.replace('"', " ")
    query = parse_query(memory, f'on:"{phrase}"')
    if query.scope.start is None and query.scope.end is None:
        raise LmemError(" ".join(query.notes) or "That is no date or time yet")
    return query.scope


async def open_calendar(screen: "MainScreen") -> None:
    settings, cursor = screen.memory.settings, screen.reader.view.cursor
    day = local_day(cursor.item.entry.at if cursor else to_ms(settings.now()), settings.zone)
    calendar = CalendarDialog(screen.activity, day, settings.calendar().week_start)
    await screen.app.push_screen(calendar, lambda day: screen.pick_day(day) if day else None)


async def pick_sessions(screen: "MainScreen") -> None:
    zone = screen.memory.settings.zone
    sessions = sorted(screen.memory.catalog.sessions(), key=lambda s: s.last or 0, reverse=True)
    everything = SessionFilter("Everything", lambda _: ())
    choices = [(everything, "")]
    for path, count in Counter(s.project for s in sessions).items():
        if path:
            choices.append((only_project(path, one_line(path)), counted(count, "session")))
    choices += [(only_session(s), day_label(local_day(s.last, zone))) for s in sessions if s.last]

    def show(only: SessionFilter | None) -> None:
        if only:
            screen.show_only(None if only is everything else only)
            single = len(screen.timeline.scope.sessions or ()) == 1
            screen.reader.jump(screen.reader.timeline.edge(newest=not single))

    listed = [(only.label, aside.ljust(15), only) for only, aside in choices]
    await screen.app.push_screen(PickerDialog("Projects and sessions", listed), show)
