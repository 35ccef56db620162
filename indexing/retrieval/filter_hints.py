"""Help with typing filters: hints for near misses, and completion of names and values."""

import os
import re

import msgspec

from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.filters import CHOICES, FILTERS, TIME_FILTERS
from indexing.text.normalize import fold

_NAMES = (*FILTERS, "not", "re")
_OTHER_NAMES = {
    "project": "repo repository dir directory folder cwd workspace in",
    "file": "path filename ext extension",
    "from": "author by user speaker who",
    "on": "date day when during",
    "until": "to till",
    "machine": "host hostname computer",
    "source": "agent assistant app",
    "tool": "cmd command",
    "is": "has status",
    "re": "regex regexp pattern",
    "not": "exclude without",
    "session": "chat conversation thread title",
}
_MEANT = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}
_TIMES = ("today", "yesterday", "this week", "last week", "this month", "last month")


class QueryCompletion(msgspec.Struct, frozen=True):
    """A way to finish a query: replace its text from `start` on with `text`."""

    start: int
    text: str
    detail: str = ""
    """What to show beside it, such as a session's title."""


def filter_hints(text: str) -> list[tuple[str, str]]:
    """Return the words that look like mistyped filters, each with a hint."""
    hints = []
    for found in re.finditer(r"(?<!\S)([-!]?)([A-Za-z]+)(:|: |=)([^\s:/=]\S*|/[^\s/]\S*)", text):
        minus, name, separator, value = found.groups()
        name = name.lower()
        if separator == ":" and name not in _NAMES:
            meant = _MEANT.get(name) or _similar_name(name)
        elif separator == ":":
            meant = name if minus else None
        else:  # "error on: x" is prose
            meant = name if name in FILTERS and name not in (*TIME_FILTERS, "is", "from") else None
        if meant:
            better = f"{'not:' if minus else ''}{meant}:{value}"
            hints.append((found[0], f'"{found[0]}" was searched for as text; try {better}'))
    return hints


def _similar_name(name: str) -> str | None:
    from difflib import get_close_matches

    same_start = [other for other in FILTERS if other[0] == name[0] and len(name) > 2]
    begun = (other for other in same_start if len(name) > 3 and other.startswith(name))
    return next(begun, None) or next(iter(get_close_matches(name, same_start, 1, 0.75)), None)


def complete_query(archive: IndexedArchive, text: str, limit: int = 20) -> list[QueryCompletion]:
    """Return completions of the filter name or value at the end of a query, best first."""
    found = re.search(r'(?<!\S)(?:not:)?(?P<word>(?P<name>[a-z]+):"[^"]*|[^\s"]*)\Z', text)
    if found is None:
        return []
    start = found.start("word")
    name, colon, typed = found["word"].partition(":")
    if not colon:
        names = [other for other in _NAMES if other.startswith(name.lower())]
        return [QueryCompletion(start, f"{other}:") for other in names[:limit]]
    wanted, values = fold(typed.lstrip('"')), _values(archive, name.lower())
    fitting = [value for value in values if wanted in fold(f"{value} {values[value]}")]
    fitting.sort(key=lambda v: not any(fold(s).startswith(wanted) for s in (v, v.split("/")[-1])))
    return [
        QueryCompletion(start, f'{name}:"{v}"' if " " in v else f"{name}:{v}", values[v])
        for v in fitting[:limit]
    ]


def _values(archive: IndexedArchive, name: str) -> dict[str, str]:
    """Return a filter's values with their details, the most recent first where that is known."""
    from indexing.index.call_queries import called_paths
    from indexing.index.catalog import NO_SESSION
    from indexing.index.session_queries import projects_by_recency
    from indexing.projects import ProjectMap
    from indexing.retrieval.filter_values import origin_names
    from indexing.tool_calls.kinds import tool_kind

    catalog = archive.catalog
    attrs = list(catalog.message_attrs().values())[::-1]
    values: list[str | None] = [*CHOICES.get(name, _TIMES if name in TIME_FILTERS else ())]
    if name == "session":
        return {s.name: s.title for s in catalog.sessions()[::-1] if s.name[:1] != NO_SESSION}
    if name == "project":
        roots = dict.fromkeys(map(ProjectMap(archive.layout).root, projects_by_recency(catalog)))
        names = [os.path.basename(root) for root in roots]
        return {n if n and names.count(n) == 1 else r: r for n, r in zip(names, roots, strict=True)}
    if name == "file":
        values += [path for _, path in sorted(called_paths(catalog).items(), reverse=True)]
    elif name in ("branch", "machine"):
        values += [value for _, value in sorted(origin_names(archive, name).items(), reverse=True)]
    elif name == "tool":
        values += sorted({tool_kind(one.source, one.tool) for one in attrs if one.tool})
        values += [one.tool for one in attrs]
    elif name == "from":
        values += ["me", "assistant", *(one.actor for one in attrs if one.is_speech)]
    elif name in ("actor", "model", "source"):
        values += [getattr(one, name) for one in attrs]
    return {value: "" for value in values if value}
