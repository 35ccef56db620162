"""The specs of all sources: the `SPEC` of each package in `formats/`. Kept light for start-up."""

import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module

from indexing.sources import formats
from indexing.sources.spec import DuplicateRank, SourceSpec


@cache
def specs() -> Mapping[str, SourceSpec]:
    """Return every source's spec by name, in alphabetical order of their packages."""
    found: dict[str, SourceSpec] = {}
    # Not pkgutil.iter_modules, which imports `inspect`.
    entries = sorted((name, folder) for folder in formats.__path__ for name in os.listdir(folder))
    for package, folder in entries:
        if os.path.isfile(os.path.join(folder, package, "__init__.py")):
            spec: SourceSpec = import_module(f"{formats.__name__}.{package}").SPEC
            if found.setdefault(spec.name, spec) is not spec:
                raise ValueError(f"two sources are named {spec.name!r}")
    return found


def spec_for(name: str | None) -> SourceSpec:
    """Return a source's spec, or one with the defaults if the name is unknown.

    Records from a backup or a newer lmem can name a source that is not registered here.
    """
    return specs().get(name or "") or SourceSpec(name or "", assistant=None, reader="")


def format_names() -> list[str]:
    """Return the values that `--format` accepts."""
    return list(specs())


@cache
def source_rank(name: str) -> DuplicateRank:
    """Return the duplicate rank of a source's records."""
    return spec_for(name).rank


def assistant_names(*, discovered: bool) -> list[str]:
    """Return the display names of the assistants that sync finds, or of those that need import."""
    found = {spec.assistant for spec in specs().values() if spec.discover or spec.project_files}
    names = dict.fromkeys(spec.assistant for spec in specs().values() if spec.assistant)
    return [name for name in names if (name in found) == discovered]
