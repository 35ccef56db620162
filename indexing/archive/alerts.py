"""Lasting alerts: what lmem could not archive or found damaged, shown until it is resolved.

Each alert is one small file in alerts/, so any process can raise or clear one without a lock, and
deleting index/ or state/ does not hide it. Alerts name files, and never quote messages.
"""

import os
from contextlib import suppress
from zlib import adler32, crc32

import msgspec

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.records import dumps, loads


class Alert(msgspec.Struct, frozen=True):
    """One unresolved problem. `key` is `kind:subject`; raising it again replaces the alert."""

    key: str
    text: str
    fix: str

    def __str__(self) -> str:
        return f"{self.text} {self.fix}"


def alerts_folder(paths: ArchivePaths) -> str:
    return os.path.join(paths.root, "alerts")


def raise_alert(paths: ArchivePaths, key: str, text: str, fix: str) -> Alert:
    """Record an alert and return it. A full or read-only disk cannot keep it."""
    alert, path = Alert(key, text, fix), _path(paths, key)
    if _read(path) != alert:
        with suppress(files.WriteError):
            files.make_folder(alerts_folder(paths))
            files.replace(path, [dumps(alert), b"\n"])
    return alert


def clear_alert(paths: ArchivePaths, key: str) -> None:
    """Remove an alert, and any copy that a file syncer made of it."""
    stem = _path(paths, key).removesuffix(".json")
    for path in _files(paths):
        if path.startswith(stem):
            with suppress(files.WriteError):
                files.remove(path)


def read_alerts(paths: ArchivePaths, kind: str | None = None) -> list[Alert]:
    """Return the unresolved alerts, or those of one kind, ordered by key."""
    found = {alert.key: alert for alert in map(_read, _files(paths)) if alert}
    return [found[key] for key in sorted(found) if kind in (None, key.partition(":")[0])]


def _files(paths: ArchivePaths) -> list[str]:
    return [path for path in files.listed(alerts_folder(paths)) if path.endswith(".json")]


def _path(paths: ArchivePaths, key: str) -> str:
    name = key.encode("utf-8", "surrogatepass")
    return os.path.join(alerts_folder(paths), f"{crc32(name):08x}{adler32(name):08x}.json")


def _read(path: str) -> Alert | None:
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        fields = loads(file.read())
        return Alert(*(str(dict(fields).get(name, "")) for name in Alert.__struct_fields__))
    return None
