"""Editing another program's JSON settings file without disturbing the rest of it."""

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

MAX_BYTES = 64 << 20


class SettingsFile:
    """A JSON settings file, with its encoding, indentation and line ends."""

    def __init__(self, path: str) -> None:
        """Read the file; a missing or blank one is empty. Raises LmemError if it is invalid."""
        self.path = path
        self._data = self._read()
        self._encoding = json.detect_encoding(self._data or b"")
        try:
            self._text = (self._data or b"").decode(self._encoding)
            parsed = json.loads(
                self._text.rstrip() or "{}",
                object_pairs_hook=_reject_duplicate_keys,
                parse_float=_parse_finite_float,
            )
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise self.error(f"not valid JSON at {place}: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise self.error(str(error)) from None
        if not isinstance(parsed, dict):
            raise self.error("not a JSON object")
        self.fields: dict[str, Any] = parsed

    def error(self, reason: str) -> LmemError:
        """Return an error that names this file."""
        return LmemError(f"{self.path}: {reason}. Nothing was changed")

    def diff(self, fields: dict[str, Any]) -> list[str]:
        """Return the unified diff that saving these fields would make."""
        before, after = self._text.splitlines(), self._serialize(fields).splitlines()
        return list(difflib.unified_diff(before, after, self.path, self.path, n=2, lineterm=""))

    def save(self, fields: dict[str, Any]) -> str | None:
        """Replace the file atomically, following links. Returns the backup copy's path."""
        if self._read() != self._data:
            raise self.error("changed by another program meanwhile; run the command again")
        target = os.path.realpath(self.path)
        if self._data is not None and not os.access(target, os.W_OK):
            raise self.error("read-only")
        files.make_folder(os.path.dirname(target))
        copy = None if self._data is None else self._write_backup(self._data)
        with files.writing(self.path):
            descriptor, temporary = tempfile.mkstemp(files.TEMPORARY, dir=os.path.dirname(target))
            try:
                with open(descriptor, "wb") as file:
                    file.write(self._serialize(fields).encode(self._encoding, "backslashreplace"))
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

    def _serialize(self, fields: dict[str, Any]) -> str:
        """Format the fields with the file's own indentation and line ends."""
        indent = re.search(r'^[ \t]+(?=")', self._text, re.MULTILINE)
        text = json.dumps(fields, indent=indent[0] if indent else 2, ensure_ascii=False)
        text += "" if self._text.endswith("}") else "\n"
        return text.replace("\n", "\r\n") if "\r\n" in self._text else text

    def _write_backup(self, data: bytes) -> str:
        """Save the old contents under a new name, so the first backup is never overwritten."""
        names = (f"{self.path}.lmem-backup{f'-{n}' if n > 1 else ''}" for n in count(1))
        path = next(name for name in names if not os.path.lexists(name))
        files.replace(path, [data])
        return path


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
