"""Find what a filter's value names in the archive: attributes, sessions, paths and origins."""

import os
import re
from collections.abc import Mapping
from fnmatch import translate
from typing import TypeVar

from indexing.index.catalog import MessageAttrs, MessageCatalog
from indexing.index.filter_queries import projects_of_moved_sessions
from indexing.index.session_queries import SessionsByProject, sessions_with_prefix
from indexing.indexed_archive import IndexedArchive
from indexing.text.normalize import fold

_Key = TypeVar("_Key")

SHORTEST_ID_START = 6


def named(names: Mapping[_Key, str | None], value: str) -> set[_Key]:
    """Return the keys whose name equals the value, or failing that, contains it."""
    folded, wanted = {key: fold(name or "") for key, name in names.items()}, fold(value)
    same = {key for key, name in folded.items() if name == wanted}
    return same or {key for key, name in folded.items() if wanted in name}


def attrs_with_tool(attrs_by_id: dict[int, MessageAttrs], value: str) -> set[int]:
    """Return the attribute ids of a kind of tool ("edit"), or of a tool's own name ("Edit")."""
    from indexing.tool_calls.kinds import tool_kind

    tools = {n: attrs.tool for n, attrs in attrs_by_id.items() if attrs.tool}
    kinds = {n: tool_kind(attrs_by_id[n].source, tool) for n, tool in tools.items()}
    same = {n for n, tool in tools.items() if fold(tool) == fold(value)}
    if same and not value.islower():
        return same
    return same | {n for n, kind in kinds.items() if kind == value.lower()} or named(tools, value)


def origin_names(archive: IndexedArchive, field: str) -> dict[int, str | None]:
    """Return each origin's branch or machine. A message that names no machine is this one's."""
    from indexing.index.call_queries import origins

    if field == "branch":
        return {origin.id: origin.branch for origin in origins(archive.catalog)}
    here = archive.settings.config.exchange.machine_name
    return {0: here, **{origin.id: origin.machine or here for origin in origins(archive.catalog)}}


def paths_matching(paths: Mapping[_Key, str], value: str) -> set[_Key]:
    """Return the keys of the paths that end in a value, lie under it, fit it or contain it.

    The first of these that finds anything wins. `cart.py` is never `test_cart.py`.
    """
    value = re.sub(r"(?::\d+){1,2}$", "", value) or value  # as in cart.py:12
    comparable = {key: _comparable_path("/" + path.lstrip("/")) for key, path in paths.items()}
    for spelling in dict.fromkeys((_absolute(value), value.removeprefix("./"))):
        wanted = _comparable_path("/" + spelling.lstrip("/"))
        found = {key for key, path in comparable.items() if path.endswith(wanted)}
        found = found or {key for key, path in comparable.items() if wanted in path}
        if not found and not {*"*?["}.isdisjoint(wanted):
            globs = [part if part == "**" else translate(part) for part in wanted[1:-1].split("/")]
            found = {key for key, path in comparable.items() if _fits(path, globs)}
        if found:
            return found
    if re.fullmatch(r"[^\W_].*\.\w+", value):
        return set()  # a whole name is not the end of another
    piece = _comparable_path(value)[:-1]
    suffixed = {key for key, path in comparable.items() if path.endswith(piece + "/")}
    return suffixed or {key for key, path in comparable.items() if piece in path}


def _fits(path: str, globs: list[str]) -> bool:
    """Return whether a path's last components fit the globs, of which `**` takes any number."""
    parts = path.strip("/").split("/")
    ends = {len(parts)}
    for glob in reversed(globs):
        if glob == "**":
            ends = set(range(max(ends) + 1))
        elif not (ends := {end - 1 for end in ends if end and re.match(glob, parts[end - 1])}):
            return False
    return True


def sessions_in_project(
    archive: IndexedArchive, value: str
) -> tuple[set[int], set[tuple[int, int]]]:
    """Return the ids of sessions matched by path prefix, else folder name, else substring.

    A project's other folders, such as its worktrees, are included. The second set has (session,
    origin) for the parts of those sessions that were in another project.
    """
    from indexing.projects import ProjectMap

    value = _absolute(value)
    wanted = _comparable_path(value)
    sessions, projects = SessionsByProject(archive.catalog), ProjectMap(archive.layout)
    moved = projects_of_moved_sessions(archive.catalog)
    folders = (*sessions.folders, *(project for _, _, project in moved))
    paths = {project: _comparable_path(project) for project in folders if project}
    found = {project for project, path in paths.items() if path.startswith(wanted)}
    if os.path.isabs(value):
        found.update(filter(projects.same_as(value), paths))
    found = (
        found
        or {project for project, path in paths.items() if f"/{wanted}" in path}
        or {project for project, path in paths.items() if wanted[:-1] in path}
    )
    found = projects.with_related(found, paths)
    ids = sessions.ids(found.__contains__) | {one for one, _, project in moved if project in found}
    return ids, {(one, n) for one, n, project in moved if one in ids and project not in found}


def sessions_named(catalog: MessageCatalog, value: str) -> set[int]:
    """Return the ids of sessions matched by name, else name prefix, else part of the title.

    Failing those, the id of a message, or its unique start, names that message's session.
    """
    by_name = sessions_with_prefix(catalog, value)
    if value in by_name:
        return {by_name[value]}
    if value.startswith("log-"):
        from indexing.sessions.summaries import stored_name

        if row := catalog.session_named(stored_name(value)):
            return {row.id}
    wanted = fold(value)
    found = set(by_name.values()) or {s.id for s in catalog.sessions() if wanted in fold(s.title)}
    return found or _session_of_message(catalog, value)


def _session_of_message(catalog: MessageCatalog, value: str) -> set[int]:
    if whole := catalog.by_id(value):
        return {whole.session}
    is_start = len(value) >= SHORTEST_ID_START and not value.strip("0123456789abcdef")
    refs = catalog.by_id_start(value) if is_start else []
    return {refs[0].session} if len(refs) == 1 else set()


def _absolute(value: str) -> str:
    """Resolve a path that starts at the current or the home folder. Leave any other as it is."""
    if value in (".", "..") or value.startswith(("~", "./", "../")):
        return os.path.abspath(os.path.expanduser(value))
    return value


def _comparable_path(path: str) -> str:
    return fold(path).replace("\\", "/").rstrip("/") + "/"
