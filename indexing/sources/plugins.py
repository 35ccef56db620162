"""Load the sources that other packages add through the `lmem.sources` entry point.

A plug-in that fails is noted in `failures`, and costs only its own source.
"""

import os
import re
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from typing import Any

from indexing.sources.filesystem import package_folders
from indexing.sources.spec import Confidence, SourceFile, SourceSpec

GROUP = "lmem.sources"


def _files(found: Any) -> list[SourceFile]:
    return [SourceFile(os.fspath(path), name, int(size), int(ns)) for path, name, size, ns in found]


def _paths(found: Any) -> list[str]:
    return list(map(os.fspath, found))


# The functions that run outside a reader: how to check a result, and the result after a failure.
_GUARDED: dict[str, tuple[Callable[[Any], Any], Any]] = {
    **dict.fromkeys(("discover", "hook_files"), (_files, ())),
    **dict.fromkeys(("roots", "redundant_files", "side_folders"), (_paths, ())),
    **dict.fromkeys(("claims_file", "owns_path", "editor_only"), (bool, False)),
    **dict.fromkeys(
        ("sniff_json", "sniff_database", "sniff_folder", "sniff_text"),
        (lambda rating: Confidence(rating or 0), Confidence.NONE),
    ),
    "expand_folder": (lambda found: None if found is None else _files(found), None),
    "retention": (lambda retention: retention, None),
    "split": (list, ()),
}


class Plugins:
    """The installed plug-ins' specs, and why any of them failed, both by name."""

    def __init__(self, taken: Container[str]) -> None:
        self.specs: dict[str, SourceSpec] = {}
        self.failures: dict[str, str] = {}
        for name, target in sorted(dict(reversed(list(_entry_points()))).items()):
            try:
                if name in taken:
                    raise ValueError("a built-in source has that name")
                self.specs[name] = self._guarded(_load(name, target))
            except (Exception, SystemExit) as error:  # noqa: BLE001
                self._note(name, error)

    def _guarded(self, spec: SourceSpec) -> SourceSpec:
        def guard(field: str, function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any) -> Any:
                # `correct` falls back on the record that it was given.
                check, fallback = _GUARDED.get(field) or (lambda record: record, arguments[0])
                try:
                    return check(function(*arguments))
                except (Exception, SystemExit) as error:  # noqa: BLE001
                    self._note(spec.name, error)
                    return fallback

            return call

        fields = {field: getattr(spec, field) for field in (*_GUARDED, "correct")}
        guarded: dict[str, Any] = {field: guard(field, f) for field, f in fields.items() if f}
        return spec._replace(**guarded)

    def _note(self, name: str, error: BaseException) -> None:
        self.failures.setdefault(name, f"{type(error).__name__}: {error}")


def _load(name: str, target: str) -> SourceSpec:
    module, _, attribute = target.partition("[")[0].partition(":")
    path = (attribute.strip() or "SPEC").split(".")
    spec: object = reduce(getattr, path, import_module(module.strip()))
    if not isinstance(spec, SourceSpec):
        raise TypeError(f"{target} is not a SourceSpec")
    # The name becomes a folder of originals.
    if spec.name != name or not re.fullmatch(r"[a-z0-9][a-z0-9-]*", name):
        raise ValueError("the entry point and the spec need one name, of a-z, 0-9 and -")
    if isinstance(spec.project_files, str):
        raise TypeError("project_files is not a tuple")
    return spec._replace(
        version=int(spec.version),
        project_files=tuple(_paths(spec.project_files)),
        tools={kind: tuple(map(str, names)) for kind, names in spec.tools.items()},
    )


def _entry_points() -> Iterator[tuple[str, str]]:
    """Yield each entry point's name and target. importlib.metadata takes 30 ms to do this."""
    for folder in package_folders():
        try:
            names = [name for name in os.listdir(folder) if name.endswith("-info")]
        except OSError:
            continue
        for name in names:
            path = os.path.join(folder, name, "entry_points.txt")
            with suppress(OSError), open(path, "rb", 0) as file:
                section = file.read().decode("utf-8", "replace").partition(f"[{GROUP}]")[2]
                for line in section.partition("\n[")[0].splitlines():
                    key, equals, target = line.partition("=")
                    if equals and not key.lstrip().startswith("#"):
                        yield key.strip(), target.strip()
