"""Every key binding, declared once. The help screen and the command palette are built from these.

An action is either Textual's usual kind, or `controller.method(arguments)` for one of the
screen's controllers.
"""

from textual.binding import Binding

CONTROLLERS = ("lists", "messages", "navigator", "outline", "search", "topics", "view")


def bind(id: str, keys: str, action: str, description: str) -> Binding:
    """Return a binding; an action on a controller goes through `ControllerScreen.action_call`."""
    if action.partition(".")[0] in CONTROLLERS:
        target, _, arguments = action.removesuffix(")").partition("(")
        action = (
            f"screen.call({target!r}, {arguments})" if arguments else f"screen.call({target!r})"
        )
    # Priority bindings run in typing order. Others are queued on the focused widget, so the
    # letters typed right after "/" would run as commands.
    return Binding(keys, action, description, priority=True, show=False, id=id)


_MOVE = [
    bind("next-message", "j,down", "step(True)", "Next message"),
    bind("previous-message", "k,up", "step(False)", "Previous message"),
    bind("page-down", "space,pagedown", "page(1)", "Page down"),
    bind("page-up", "b,pageup", "page(-1)", "Page up"),
    bind("half-page-down", "ctrl+d", "page(0.5)", "Half a page down"),
    bind("half-page-up", "ctrl+u", "page(-0.5)", "Half a page up"),
    bind("next-day", "],right", "day(True)", "Next day"),
    bind("previous-day", "[,left", "day(False)", "Previous day"),
    bind("next-session", "}", "screen.session(True)", "Next session"),
    bind("previous-session", "{", "screen.session(False)", "Previous session"),
    bind("next-prompt", ")", "prompt(True)", "Next prompt"),
    bind("previous-prompt", "(", "prompt(False)", "Previous prompt"),
    bind("oldest", "g,home", "edge(False)", "Oldest message"),
    bind("newest", "G,end", "edge(True)", "Newest, and follow"),
]
_READ_AND_COPY = [
    bind("choose", "enter", "screen.choose", "Open a hit; fold or unfold"),
    bind("close-fold", "z", "close_fold", "Close the fold you are in"),
    bind("raw", "V", "toggle_raw", "Show the stored text"),
    bind("detail", "a", "messages.cycle_detail", "More detail: tools, then meta"),
    bind("start-span", "v", "span", "Start a span"),
    bind("copy", "y", "messages.copy", "Copy the span or message"),
    bind("copy-day", "Y", "messages.copy_day", "Copy the day"),
    bind("copy-bare", "B", "messages.copy_bare", "Copy the code, command or path"),
    bind("export", "e", "messages.export", "Export: span, turn, session, day"),
    bind("resume", "R", "messages.resume", "Resume the session now"),
    bind("open-picture", "P", "messages.open_picture", "Open the picture"),
    bind("copy-resume", "r", "messages.copy_resume_command", "Copy the resume command"),
]
_MARK_AND_FORGET = [
    bind("mark-priority", "!", "messages.mark('priority')", "Mark as priority"),
    bind("mark-done", "x", "messages.mark('done')", "Mark as done"),
    bind("make-fact", "f", "messages.make_fact", "Make it a fact"),
    bind("forget", "D,delete", "messages.forget", "Forget the span for good"),
]
TIMELINE = [*_MOVE, *_READ_AND_COPY, *_MARK_AND_FORGET]

_FIND = [
    bind("search", "/", "search.focus_bar", "Search"),
    bind("next-hit", "n", "search.step_hit(True)", "Next hit"),
    bind("previous-hit", "N", "search.step_hit(False)", "Previous hit"),
    bind("go-to", ":,ctrl+g", "go_to", "Go to a date or time"),
    bind("calendar", "c", "calendar", "Calendar"),
    bind("back", "ctrl+o", "navigator.back", "Back to before the jump"),
    bind("only-session", "s", "navigator.toggle_session_filter", "Only this session"),
    bind("compact", "ctrl+l", "view.action_toggle_compact", "Results: one row or excerpts"),
    bind("as-words", "ctrl+t", "search.toggle_as_words", "Read the query's date as words"),
    bind("by-meaning", "ctrl+s", "search.toggle_by_meaning", "Search by meaning too"),
]
_VIEWS = [
    bind("pick-session", "p", "lists.sessions", "Sessions and projects"),
    bind("outline", "o", "outline.toggle", "Outline of this session"),
    bind("edits", "E", "lists.edits", "Edits, or this file's history"),
    bind("commands", "$", "lists.commands", "Commands that were run"),
    bind("digest", "W", "lists.digest", "Digest of this week"),
]
_GENERAL = [
    bind("topics", "w", "topics.toggle_panel", "Where we are now"),
    bind("add-topic", "t", "topics.add_topic", "Add a topic"),
    bind("facts", "m", "facts", "Memories"),
    bind("chat", "C", "chat", "Chat"),
    bind("toggle-days", "d", "toggle_days", "Show or hide the days"),
    bind("toggle-theme", "T", "app.toggle_dark", "Light or dark"),
    bind("palette", "ctrl+p", "palette", "Command palette"),
    bind("help", "?", "help", "Help"),
    bind("back-out", "escape", "back_out", "Back out one level"),
    bind("copy-or-quit", "ctrl+c", "copy_or_quit", "Copy a selection, or quit"),
    bind("quit", "q", "app.quit", "Quit"),
]
MAIN_SCREEN = [*_VIEWS, *_FIND, *_GENERAL]

QUERY_BAR = [
    bind("query.next", "down,ctrl+n", "move(True)", "Next result"),
    bind("query.previous", "up", "move(False)", "Previous result or query"),
    bind("query.history", "ctrl+r", "search.pick_past_query", "Past queries"),
    bind("query.leave", "tab", "search.complete_or_leave", "Complete, or go to the results"),
]
TOPICS_PANEL = [
    bind("topics.next", "j", "cursor_down", "Next"),
    bind("topics.previous", "k", "cursor_up", "Previous"),
    bind("topics.priority", "!", "mark('priority')", "Mark as priority"),
    bind("topics.done", "x", "mark('done')", "Mark as done"),
]
_IN_LISTS = [
    bind("list.choose", "enter", "choose", "Go there; Ctrl+O comes back"),
    bind("list.search", "/", "focus_bar", "Narrow by words or a query"),
    bind("list.switch", "tab", "switch", "Between the bar and the list"),
    bind("list.preview-down", "space,pagedown", "scroll_preview(1)", "Scroll the preview down"),
    bind("list.preview-up", "b,pageup", "scroll_preview(-1)", "Scroll the preview up"),
    bind("list.copy", "y,B", "copy", "Copy the command, diff or id"),
    bind("list.outline", "o", "related('outline')", "Outline of its session"),
    bind("list.edits", "E", "related('edits')", "Edits of its file or session"),
    bind("list.commands", "$", "related('commands')", "Commands of its session"),
    bind("list.resume", "R", "choose(True)", "Resume its session"),
    bind("list.next-week", "],right", "period(True)", "Next week with messages"),
    bind("list.previous-week", "[,left", "period(False)", "Previous week with messages"),
]
LIST_SCREEN = [
    *_IN_LISTS,
    bind("list.next", "down,ctrl+n", "move(1)", "Next"),
    bind("list.previous", "up,ctrl+p", "move(-1)", "Previous"),
    bind("list.help", "?", "help", "Help"),
    bind("list.back-out", "escape,ctrl+o", "back_out", "Back out one level"),
    bind("list.close", "q,ctrl+c", "close", "Close"),
]
ROW_LIST = [
    bind("rows.next", "j,down,)", "step(1)", "Next"),
    bind("rows.previous", "k,up,(", "step(-1)", "Previous"),
    bind("rows.half-page-down", "ctrl+d", "page(0.5)", "Half a page down"),
    bind("rows.half-page-up", "ctrl+u", "page(-0.5)", "Half a page up"),
    bind("rows.first", "g,home", "edge(False)", "First"),
    bind("rows.last", "G,end", "edge(True)", "Last"),
]
OUTLINE_PANE = [
    bind("outline.choose", "enter,tab", "outline.choose", "Go to the turn"),
    bind("outline.page-down", "space,pagedown", "page(1)", "Page down"),
    bind("outline.page-up", "b,pageup", "page(-1)", "Page up"),
]
CHAT = [
    bind("chat.back-out", "escape,ctrl+c", "back_out", "Stop the reply, or leave"),
    bind("chat.new-session", "ctrl+n", "new_session", "New session"),
    bind("chat.next-pane", "tab", "app.focus_next", "Next pane"),
]
DIALOG = [bind("dialog.close", "escape,ctrl+c", "cancel", "Close")]
PICKER = [
    bind("picker.next", "down,ctrl+n", "move('cursor_down')", "Next"),
    bind("picker.previous", "up,ctrl+p", "move('cursor_up')", "Previous"),
    bind("picker.page-down", "pagedown", "move('page_down')", "Page down"),
    bind("picker.page-up", "pageup", "move('page_up')", "Page up"),
]
CALENDAR = [
    bind("calendar.previous-day", "left,h", "days(-1)", "Previous day"),
    bind("calendar.next-day", "right,l", "days(1)", "Next day"),
    bind("calendar.previous-week", "up,k", "days(-7)", "Previous week"),
    bind("calendar.next-week", "down,j", "days(7)", "Next week"),
    bind("calendar.previous-month", "pageup,b", "months(-1)", "Previous month"),
    bind("calendar.next-month", "pagedown,space", "months(1)", "Next month"),
    bind("calendar.previous-active", "[", "active(False)", "Previous day with messages"),
    bind("calendar.next-active", "]", "active(True)", "Next day with messages"),
    bind("calendar.pick", "enter", "pick", "Go to the day"),
    bind("calendar.close", "c,q", "cancel", "Close"),
]
FACTS = [
    bind("facts.next", "j", "move(True)", "Next"),
    bind("facts.previous", "k", "move(False)", "Previous"),
    bind("facts.add", "n", "add", "New fact"),
    bind("facts.edit", "e", "edit", "Edit"),
    bind("facts.pin", "p", "pin", "Pin or unpin"),
    bind("facts.remove", "d,delete", "remove_fact", "Remove"),
    bind("facts.restore", "r", "restore", "Restore"),
    bind("facts.settle", "s", "settle", "Settle a conflict"),
    bind("facts.history", "h", "history", "Show replaced and archived facts"),
    bind("facts.later", ">,right", "preview(1)", "A month later"),
    bind("facts.earlier", "<,left", "preview(-1)", "A month earlier"),
    bind("facts.close", "m,q", "cancel", "Close"),
]
HELP = [
    bind("help.close", "q,?", "cancel", "Close"),
    bind("help.down", "j", "scroll(1)", "Down"),
    bind("help.up", "k", "scroll(-1)", "Up"),
    bind("help.page-down", "space", "scroll(15)", "Page down"),
    bind("help.page-up", "b", "scroll(-15)", "Page up"),
]

LIST_SECTION = "In a list"
HELP_SECTIONS = {
    "Move": _MOVE,
    "Lists": _VIEWS,
    "Find": _FIND,
    "In the query bar": QUERY_BAR,
    "Read and copy": _READ_AND_COPY,
    LIST_SECTION: _IN_LISTS,
    "Mark and forget": _MARK_AND_FORGET,
    "Everywhere": _GENERAL,
}
_KEY_NAMES = {
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "pagedown": "PgDn",
    "pageup": "PgUp",
    "escape": "Esc",
    "delete": "Del",
}


def key_label(binding: Binding) -> str:
    """Return a binding's keys as the help screen shows them."""
    keys = binding.key.split(",")
    return " ".join(_KEY_NAMES.get(key, key.title() if len(key) > 1 else key) for key in keys)
