"""Navigation that starts with a dialog: go to a time, and the calendar."""

from collections.abc import Callable
from datetime import date

from indexing.clock import local_day, to_ms
from indexing.errors import LmemError
from indexing.facade.timeline import ArchiveScope, DayActivity
from indexing.memory import Memory, Settings
from lmem_tui.browser.controllers.navigation import Navigator
from lmem_tui.browser.dialogs.calendar import CalendarDialog
from lmem_tui.browser.dialogs.generic import InputDialog
from lmem_tui.browser.widgets.timeline_view import TimelineView
from lmem_tui.browser.workers import TaskRunner
from lmem_tui.query_labels import range_label


async def ask_for_time(
    memory: Memory, tasks: TaskRunner, navigator: Navigator, day: date | None
) -> None:
    """Ask for a time phrase, previewing how it is parsed, and jump there. `day` is on screen."""
    settings = memory.settings
    parsed: dict[str, ArchiveScope] = {}

    async def explain(text: str) -> str:
        # On the worker, because a phrase in another language loads dateparser.
        scope = parsed[text] = await tasks.database.run(lambda m: _parse_time(m, text, day))
        label = range_label(scope.start, scope.end, settings.zone, now=None)
        empty = memory.timeline.is_empty(navigator.timeline.scope.within(scope.start, scope.end))
        return f"{label} has no messages; Enter goes to the nearest" if empty else label

    def go(text: str) -> None:
        scope = parsed[text]
        first = memory.timeline.first_ref(scope) if scope.sessions else None
        navigator.go_to_time(first.at if first else scope.start or 0)

    examples = "last Tuesday evening, 19 July, 3 weeks ago, our first session"
    await tasks.open(InputDialog("Go to", explain, placeholder=examples), go)


def _parse_time(memory: Memory, text: str, day: date | None) -> ArchiveScope:
    if day and (near := memory.search.time_near(text, day)):
        return ArchiveScope(start=near[0], end=near[1])
    phrase = text.replace('"', " ")
    query = memory.search.parse(f'on:"{phrase}"')
    if query.scope.start is None and query.scope.end is None:
        raise LmemError(" ".join(query.notes) or "That is not a date or time yet")
    return query.scope


async def open_calendar(
    settings: Settings,
    tasks: TaskRunner,
    view: TimelineView,
    activity: DayActivity,
    on_pick: Callable[[date], None],
) -> None:
    """Open the calendar at the cursor's day."""
    item = view.current_item
    day = local_day(item.ref.at if item else to_ms(settings.now()), settings.zone)
    await tasks.open(CalendarDialog(activity, day, settings.calendar().week_start), on_pick)
