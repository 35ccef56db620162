"""Editing another program's settings file without disturbing the rest of it."""

import difflib
import json
import math
import os
import re
import shutil
import tempfile
from contextlib import suppress
from itertools import count
from typing import Any

from indexing.archive import files
from indexing.errors import LmemError
from lmem_tui.assistant import json_edit

MAX_BYTES = 64 << 20
BACKUP_SUFFIX = ".lmem-backup"


class SettingsFile:
    """A text file with its encoding. A missing one is empty."""

    def __init__(self, path: str) -> None:
        """Read the file. Raises LmemError if that fails."""
        self.path = path
        self._data = self._read()
        self._encoding = json.detect_encoding(self._data or b"")
        try:
            self.text = (self._data or b"").decode(self._encoding)
        except ValueError as error:
            raise self.error(str(error)) from None

    def error(self, reason: str) -> LmemError:
        """Return an error that names this file."""
        return LmemError(f"{self.path}: {reason}. Nothing was changed")

    def diff(self, text: str | None) -> list[str]:
        """Return the unified diff that saving this text would make."""
        before, after = self.text.splitlines(), (text or "").splitlines()
        return list(difflib.unified_diff(before, after, self.path, self.path, n=2, lineterm=""))

    def save(self, text: str | None) -> str | None:
        """Replace the file atomically, following links, or with None delete it.

        Returns the path of the backup copy, if one was made.
        """
        if self._read() != self._data:
            raise self.error("changed by another program meanwhile; run the command again")
        target = os.path.realpath(self.path)
        if self._data is not None and not os.access(target, os.W_OK):
            raise self.error("read-only")
        if text is None:
            with files.writing(self.path):
                os.unlink(self.path)
            return None
        files.make_folder(os.path.dirname(target))
        copy = None if self._data is None else self._write_backup(self._data)
        with files.writing(self.path):
            descriptor, temporary = tempfile.mkstemp(files.TEMPORARY, dir=os.path.dirname(target))
            try:
                with open(descriptor, "wb") as file:
                    file.write(text.encode(self._encoding, "backslashreplace"))
                    file.flush()
                    os.fsync(descriptor)
                if copy:
                    shutil.copymode(target, temporary)
                os.replace(temporary, target)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(temporary)
        return copy

    def _read(self) -> bytes | None:
        try:
            with open(self.path, "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.error(error.strerror or str(error)) from None
        if len(data) > MAX_BYTES:
            raise self.error(f"over {MAX_BYTES >> 20} MB")
        return data

    def _write_backup(self, data: bytes) -> str:
        """Save the old contents under a new name, so the first backup is never overwritten."""
        names = (f"{self.path}{BACKUP_SUFFIX}{f'-{n}' if n > 1 else ''}" for n in count(1))
        path = next(name for name in names if not os.path.lexists(name))
        files.replace(path, [data])
        return path


class JsonSettings(SettingsFile):
    """A JSON object, with comments and trailing commas if its program allows them."""

    def __init__(self, path: str, *, comments: bool = False) -> None:
        """Read and parse the file. Raises LmemError if it is invalid."""
        super().__init__(path)
        try:
            parsed = json.loads(
                (json_edit.without_comments(self.text) if comments else self.text).rstrip() or "{}",
                object_pairs_hook=_reject_duplicate_keys,
                parse_float=_parse_finite_float,
                parse_constant=_reject_constant,
            )
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise self.error(f"not valid JSON at {place}: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise self.error(str(error)) from None
        if not isinstance(parsed, dict):
            raise self.error("not a JSON object")
        self.fields: dict[str, Any] = parsed

    def text_with(self, fields: dict[str, Any]) -> str:
        """Return the file's text, changed to hold these fields."""
        try:
            return self.text if fields == self.fields else json_edit.with_value(self.text, fields)
        except RecursionError:
            raise self.error("nested too deeply") from None


class TomlSettings(SettingsFile):
    """A TOML document."""

    def __init__(self, path: str) -> None:
        """Read and parse the file. Raises LmemError if it is invalid."""
        import tomllib

        super().__init__(path)
        try:
            self.fields: dict[str, Any] = tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise self.error(f"not valid TOML: {error}") from None

    def text_with_table(self, parent: str, name: str, values: dict[str, Any] | None) -> str:
        """Return the file's text with these values set in a table, or with None without it."""
        import tomllib

        import tomlkit

        crlf = "\r\n" in self.text
        text = self.text.replace("\r\n", "\n")
        document: Any = tomlkit.parse(text)
        siblings = dict(self.fields.get(parent, {}))
        old = siblings.pop(name, None)
        if values is None:
            text = _without_table(document, parent, name)
        elif old is not None:
            document[parent][name].update(values)
            text = document.as_string()
        elif isinstance(document.get(parent), tomlkit.items.InlineTable):
            document[parent][name] = values
            text = document.as_string()
        else:  # at the end, where it comes between no comment and the table that it describes
            table = tomlkit.dumps({parent: {name: values}})
            text = text.removesuffix("\n") + "\n\n" + table if text else table
        if values is not None:
            siblings[name] = (old or {}) | values
        with suppress(ValueError):
            if {parent: {}} | tomllib.loads(text) == self.fields | {parent: siblings}:
                return text.replace("\n", "\r\n") if crlf else text
        raise self.error(f"[{parent}.{name}] cannot be changed safely; edit it by hand")


def _without_table(document: Any, parent: str, name: str) -> str:
    """Remove a table but not the comments after it, which tomlkit counts as part of it."""
    header = rf"""(?m)(?:^\n)?^[ \t]*\[ *{parent}\.["']?{name}["']?(?:\.\w+)* *\][ \t]*\n?"""
    if not re.search(header, document.as_string()):
        del document[parent][name]
        return str(document.as_string())
    tables = [document[parent][name]]
    for table in tables:
        for key in list(table):
            if getattr(table[key], "is_table", bool)():
                tables.append(table[key])
            else:
                del table[key]
    return re.sub(header, "", document.as_string())


def _reject_constant(name: str) -> None:
    raise ValueError(f"{name} is not valid JSON")


def _parse_finite_float(number: str) -> float:
    """Parse a float, rejecting overflow: it would be saved as Infinity, which is not JSON."""
    if math.isinf(value := float(number)):
        raise ValueError(f"{number[:40]} is too large a number")
    return value


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object, rejecting duplicate keys: saving would silently drop one value."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f'"{name}" is set twice')
        fields[name] = value
    return fields
