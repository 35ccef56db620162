"""Every key, declared once for the bindings, the help screen and the command palette."""

from textual.binding import Binding


def key(keys: str, action: str, description: str) -> Binding:
    # Priority bindings run in the order of typing. Others queue on the focused widget, so the
    # letters after a quick "/" would be taken as commands.
    return Binding(keys, action, description, priority=True, show=False)


MOVING = [
    key("j,down", "step(True)", "Next message"),
    key("k,up", "step(False)", "Previous message"),
    key("space,pagedown", "page(1)", "Page down"),
    key("b,pageup", "page(-1)", "Page up"),
    key("ctrl+d", "page(0.5)", "Half a page down"),
    key("ctrl+u", "page(-0.5)", "Half a page up"),
    key("],right", "day(True)", "Next day"),
    key("[,left", "day(False)", "Previous day"),
    key("}", "screen.session(True)", "Next session"),
    key("{", "screen.session(False)", "Previous session"),
    key("g,home", "edge(False)", "Oldest message"),
    key("G,end", "edge(True)", "Newest, and follow"),
]
UNFOLDING = [
    key("enter", "screen.choose", "Open a hit; fold or unfold"),
    key("a", "screen.detail", "More detail: tools, then meta"),
]
COPYING = [
    key("v", "span", "Start a span"),
    key("y", "screen.copy", "Copy the span or message"),
    key("Y", "screen.copy_day", "Copy the day"),
    key("e", "screen.export", "Export the span to a file"),
    key("r", "screen.resume", "Copy the command that resumes"),
]
KEEPING = [
    key("!", "screen.mark('priority')", "Mark as priority"),
    key("x", "screen.mark('done')", "Mark as done"),
    key("f", "screen.fact", "Make it a fact"),
    key("D,delete", "screen.forget", "Forget the span for good"),
]
READING = [*MOVING, *UNFOLDING, *COPYING, *KEEPING]

FINDING = [
    key("/", "query", "Search"),
    key("n", "hit(True)", "Next hit"),
    key("N", "hit(False)", "Previous hit"),
    key(":,ctrl+g", "go_to", "Go to a date or time"),
    key("c", "calendar", "Calendar"),
    key("ctrl+o", "back", "Back to before the jump"),
    key("s", "only_session", "Only this session"),
    key("p", "pick", "Pick a project or session"),
    key("ctrl+t", "as_words", "Read the query's date as words"),
    key("ctrl+s", "by_meaning", "Search by meaning too"),
]
PANELS = [
    key("w", "now", "Where we are now"),
    key("t", "topic", "Add a topic"),
    key("m", "memories", "Memories"),
    key("C", "chat", "Chat"),
    key("d", "days", "Show or hide the days"),
    key("T", "app.toggle_dark", "Light or dark"),
    key("ctrl+p", "palette", "Command palette"),
    key("?", "help", "Help"),
    key("escape", "back_out", "Back out one level"),
    key("ctrl+c", "copy_or_quit", "Copy a selection, or quit"),
    key("q", "app.quit", "Quit"),
]
BROWSING = [*FINDING, *PANELS]

QUERY_BAR = [
    key("down,ctrl+n", "move(True)", "Next result"),
    key("up", "move(False)", "Previous result or query"),
    key("ctrl+r", "screen.past_queries", "Past queries"),
    key("tab", "screen.to_reader", "Go to the results"),
]

GROUPS = {
    "Move": MOVING,
    "Find": FINDING,
    "In the query bar": QUERY_BAR,
    "Read and copy": [*UNFOLDING, *COPYING],
    "Keep": KEEPING,
    "Everywhere": PANELS,
}
_NAMES = {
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
    names = binding.key.split(",")
    return " ".join(_NAMES.get(name, name.title() if len(name) > 1 else name) for name in names)
