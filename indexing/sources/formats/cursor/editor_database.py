"""Load chats from the databases of Cursor's editor.

They can be tens of gigabytes and hold login tokens, so every query names a key or a range of keys.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from heapq import nlargest
from pathlib import Path
from typing import Any

import apsw
import msgspec

from indexing.message import make_id
from indexing.records import dumps
from indexing.sources.events import ReadProblem, SourceCursor
from indexing.sources.formats.cursor import EDITOR_DATABASE
from indexing.sources.formats.cursor.bubbles import EditorChat
from indexing.sources.formats.cursor.messages import without_keys
from indexing.sources.formats.editor_chats import objects_in, workspace_project
from indexing.sources.formats.editor_folders import path_of_uri
from indexing.sources.inputs import children
from indexing.sources.readers.json_lines import parse_object
from indexing.sources.readers.json_values import as_list, as_object, as_string
from indexing.sources.readers.sqlite import open_database, read_schema

Fields = dict[str, Any]

_CHATS, _ITEMS = "cursorDiskKV", "ItemTable"
_CHAT = "composerData:"
_HEADERS = "composer.composerHeaders"
_WORKSPACE_CHATS = "composer.composerData"
_PANEL_CHATS = "workbench.panel.aichat.view.aichat.chatdata"
_IN_RANGE = f"FROM {_CHATS} WHERE key >= ?1 || ':' AND key < ?1 || ';'"
# A message can grow without its chat's row changing, so this many recent chats are checked fully.
_RECENT_CHATS = 10


class _ChatState(msgspec.Struct, array_like=True):
    """What the cursor remembers of one chat."""

    row: str
    """The number and size of its own row."""
    content: str = ""
    active: float = 0
    parent: str | None = None


class EditorDatabase:
    """The global database, or a workspace's, within one read transaction."""

    def __init__(self, connection: apsw.Connection, path: str) -> None:
        self._connection, self._path = connection, path
        self._folder = Path(path).absolute().parent
        self._schema = read_schema(connection)
        self._parents: dict[str, str] = {}
        self._current: EditorChat | None = None
        self.is_readable = _CHATS in self._schema or _ITEMS in self._schema

    def changed_chats(
        self, cursor: bytes | None
    ) -> Iterator[EditorChat | ReadProblem | SourceCursor]:
        """Yield the chats that changed since the cursor, the latest written first."""
        known: dict[str, _ChatState] = {}
        with suppress(msgspec.DecodeError):
            known = msgspec.json.decode(cursor or b"{}", type=dict[str, _ChatState])
        self._parents = {id: state.parent for id, state in known.items() if state.parent}
        recent = nlargest(_RECENT_CHATS, known, key=lambda id: known[id].active)
        changed = []
        for id, row in self._chat_rows():
            state = known.get(id)
            if state and state.row == row and (id not in recent or state.content == self._sum(id)):
                continue
            changed.append(id)
            known[id] = _ChatState(row, self._sum(id))
            for child in as_list(self._object(_CHATS, _CHAT + id).get("subagentComposerIds")):
                if as_string(child) and child != id:
                    self._parents[child] = id
        for id in changed:
            self._current = chat = self._chat(id)
            active = chat.fields.get("lastUpdatedAt") or chat.fields.get("createdAt")
            known[id].active = active if isinstance(active, int) and 0 < active < 1 << 53 else 0
            yield from chat.problems
            yield chat
        for id, tab in self._tabs.items():
            if known.get(id) != (state := _ChatState(make_id(tab))):
                known[id] = state
                yield self._panel_chat(id)
        for child, parent in self._parents.items():
            known.setdefault(child, _ChatState("")).parent = parent
        with suppress(UnicodeError):
            yield SourceCursor(msgspec.json.encode(known))

    def rows(self, id: str) -> Iterator[tuple[str, Fields]]:
        """Yield a chat's rows, with a header that says what other databases knew of it."""
        if id in self._tabs:
            chat = self._panel_chat(id)
            yield _row(_ITEMS, _PANEL_CHATS, {"tabs": [self._tabs[id]]})
        else:
            chat = self._current if self._current and self._current.id == id else self._chat(id)
            if not (chat.fields or chat.bubbles):
                return
            yield from (_row(_CHATS, f"bubbleId:{id}:{k}", v) for k, v in chat.bubbles.items())
            yield from ((_CHATS, {"key": k, "value": v}) for k, v in chat.contents.items())
            yield _row(_CHATS, _CHAT + id, chat.fields)
        header = {
            "composerId": id,
            "name": chat.title,
            "workspaceIdentifier": {"uri": {"fsPath": chat.project}},
            "subagentInfo": {"parentComposerId": chat.parent},
        }
        yield _row(_ITEMS, _HEADERS, {"allComposers": [header]})

    def _chat_rows(self) -> list[tuple[str, str]]:
        if _CHATS not in self._schema:
            return []
        # octet_length reads only a row's header.
        sql = f"SELECT key, rowid, octet_length(value) {_IN_RANGE} ORDER BY +rowid DESC"
        found = self._connection.execute(sql, (_CHAT[:-1],))
        return [(str(key).removeprefix(_CHAT), f"{n}:{size}") for key, n, size in found if size]

    def _sum(self, id: str) -> str:
        """Return a fingerprint of a chat's row, and of the numbers and sizes of its messages'."""
        sql = f"SELECT count(*), total(rowid), total(octet_length(value)) {_IN_RANGE}"
        sizes = self._connection.execute(sql, (f"bubbleId:{id}",)).get
        return make_id(zlib.crc32(self._value(_CHATS, _CHAT + id) or b""), sizes)[:12]

    def _chat(self, id: str) -> EditorChat:
        chat = EditorChat(id, self._object(_CHATS, _CHAT + id))
        if _CHATS not in self._schema:
            return chat
        sql = f"SELECT rowid, key, CAST(value AS BLOB) {_IN_RANGE} ORDER BY +rowid"
        found: Iterator[Any] = self._connection.execute(sql, (f"bubbleId:{id}",))
        for number, key, value in found:
            if not value or value == b"null":
                continue
            try:
                chat.bubbles[key.rpartition(":")[2]] = without_keys(parse_object(value))
            except ValueError as error:
                chat.problems.append(ReadProblem(self._path, number, f"row {key}: {error}"))
        for bubble in chat.bubbles.values():
            result = as_string(as_object(bubble.get("toolFormerData")).get("result")) or ""
            for key in re.findall(r'"(composer\.content\.\w+)"', result):
                if (content := self._value(_CHATS, key)) is not None:
                    chat.contents[key] = content.decode("utf-8", "surrogateescape")
        if chat.bubbles or chat.fields.get("conversation") or chat.fields.get("conversationMap"):
            self._describe(chat)
        return chat

    def _panel_chat(self, id: str) -> EditorChat:
        """Return a chat of 2024's panel in the shape of a later one."""
        tab = self._tabs[id]
        fields = {"name": tab.get("chatTitle"), "createdAt": tab.get("lastSendTime")}
        chat = EditorChat(id, fields | {"conversation": tab.get("bubbles")})
        self._describe(chat)
        return chat

    def _describe(self, chat: EditorChat) -> None:
        """Set a chat's title, parent and project from wherever this version keeps them."""
        header = self._headers.get(chat.id, {})
        if {"composerId", "value"} <= self._schema.get("composerHeaders", set()):
            sql = "SELECT CAST(value AS BLOB) FROM composerHeaders WHERE composerId = ? LIMIT 1"
            header = header | _parsed(self._connection.execute(sql, (chat.id,)).get)
            if "workspaceId" in self._schema["composerHeaders"]:
                sql = "SELECT workspaceId FROM composerHeaders WHERE composerId = ? LIMIT 1"
                header["workspaceId"] = self._connection.execute(sql, (chat.id,)).get
        workspace_id = header.get("workspaceId")
        for fields in (chat.fields, header):
            workspace = as_object(fields.get("workspaceIdentifier"))
            workspace_id = workspace_id or workspace.get("id")
            parent = as_string(as_object(fields.get("subagentInfo")).get("parentComposerId"))
            chat.title = chat.title or as_string(fields.get("name"))
            chat.parent = chat.parent or parent or self._parents.get(chat.id)
            chat.project = chat.project or path_of_uri(workspace.get("uri"))
        if chat.project:
            return
        if self._folder.name != "globalStorage":
            chat.project = workspace_project(self._folder)
        elif isinstance(workspace_id, str) and re.fullmatch(r"[\w-]+", workspace_id):
            chat.project = workspace_project(self._workspaces / workspace_id)
        else:
            listed = self._projects_by_chat
            chat.project = listed.get(chat.id) or listed.get(chat.parent or "")

    @property
    def _workspaces(self) -> Path:
        return self._folder.parent / "workspaceStorage"

    @cached_property
    def _projects_by_chat(self) -> dict[str, str | None]:
        projects: dict[str, str | None] = {}
        for folder in children(self._workspaces):
            path = str(folder / EDITOR_DATABASE)
            with suppress(OSError), open_database(path) as connection:
                listed = EditorDatabase(connection, path)._object(_ITEMS, _WORKSPACE_CHATS)
                ids = [head.get("composerId") for head in objects_in(listed.get("allComposers"))]
                if ids := [*filter(as_string, ids + as_list(listed.get("selectedComposerIds")))]:
                    projects |= dict.fromkeys(map(str, ids), workspace_project(folder))
        return projects

    @cached_property
    def _headers(self) -> dict[str, Fields]:
        heads = objects_in(self._object(_ITEMS, _HEADERS).get("allComposers"))
        return {str(head.get("composerId")): head for head in heads}

    @cached_property
    def _tabs(self) -> dict[str, Fields]:
        tabs = objects_in(self._object(_ITEMS, _PANEL_CHATS).get("tabs"))
        return {as_string(tab.get("tabId")) or make_id(tab): tab for tab in tabs}

    def _object(self, table: str, key: str) -> Fields:
        return _parsed(self._value(table, key))

    def _value(self, table: str, key: str) -> bytes | None:
        if table not in self._schema:
            return None
        sql = f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = CAST(? AS TEXT) LIMIT 1"
        value: bytes | None = self._connection.execute(sql, (key.encode(errors="replace"),)).get
        return value


@lru_cache(maxsize=1)
def editor_database(connection: apsw.Connection, path: str) -> EditorDatabase:
    """Return the database of a transaction, so that its reader and its originals share lookups."""
    return EditorDatabase(connection, path)


def _parsed(value: bytes | None) -> Fields:
    with suppress(ValueError):
        return dict(without_keys(parse_object(value or b"{}")))
    return {}


def _row(table: str, key: str, value: Fields) -> tuple[str, Fields]:
    return table, {"key": key, "value": dumps(value).decode()}
