"""Changing someone else's JSON settings file, keeping everything else in it."""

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
    def __init__(self, path: str) -> None:
        """Reads the file, or refuses it. A missing or blank one holds no settings."""
        self.path = path
        self._data = self._read()
        self._encoding = json.detect_encoding(self._data or b"")
        try:
            self._text = (self._data or b"").decode(self._encoding)
            parsed = json.loads(
                self._text.rstrip() or "{}", object_pairs_hook=_once, parse_float=_finite
            )
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise self.refusal(f"not valid JSON at {place}: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise self.refusal(str(error)) from None
        if not isinstance(parsed, dict):
            raise self.refusal("not a JSON object")
        self.fields: dict[str, Any] = parsed

    def refusal(self, reason: str) -> LmemError:
        return LmemError(f"{self.path}: {reason}. Nothing was changed")

    def diff(self, fields: dict[str, Any]) -> list[str]:
        before, after = self._text.splitlines(), self._rendered(fields).splitlines()
        return list(difflib.unified_diff(before, after, self.path, self.path, n=2, lineterm=""))

    def save(self, fields: dict[str, Any]) -> str | None:
        """Replace the file in one step, through any link. Gives the path of the old one's copy."""
        if self._read() != self._data:
            raise self.refusal("changed by another program meanwhile; run the command again")
        target = os.path.realpath(self.path)
        if self._data is not None and not os.access(target, os.W_OK):
            raise self.refusal("read-only")
        files.make_folder(os.path.dirname(target))
        copy = None if self._data is None else self._keep_copy(self._data)
        with files.writing(self.path):
            descriptor, temporary = tempfile.mkstemp(files.TEMPORARY, dir=os.path.dirname(target))
            try:
                with open(descriptor, "wb") as file:
                    file.write(self._rendered(fields).encode(self._encoding, "backslashreplace"))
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
            raise self.refusal(error.strerror or str(error)) from None
        if len(data) > MAX_BYTES:
            raise self.refusal(f"over {MAX_BYTES >> 20} MB")
        return data

    def _rendered(self, fields: dict[str, Any]) -> str:
        """With the file's own indentation and line ends."""
        indent = re.search(r'^[ \t]+(?=")', self._text, re.MULTILINE)
        text = json.dumps(fields, indent=indent[0] if indent else 2, ensure_ascii=False)
        text += "" if self._text.endswith("}") else "\n"
        return text.replace("\n", "\r\n") if "\r\n" in self._text else text

    def _keep_copy(self, data: bytes) -> str:
        """An earlier copy is never overwritten: the first is the file as it was before lmem."""
        names = (f"{self.path}.lmem-backup{f'-{n}' if n > 1 else ''}" for n in count(1))
        path = next(name for name in names if not os.path.lexists(name))
        files.replace(path, [data])
        return path


def _finite(number: str) -> float:
    """Saving would write Infinity, which is not JSON."""
    if math.isinf(value := float(number)):
        raise ValueError(f"{number[:40]} is too large a number")
    return value


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Saving would silently drop one of two values under the same name."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f'"{name}" is set twice')
        fields[name] = value
    return fields
