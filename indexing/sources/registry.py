"""The specs of all sources: the packages in `formats/`, then plug-ins. Kept light for start-up."""

import os
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from indexing.sources import formats
from indexing.sources.spec import DuplicateRank, SourceSpec

if TYPE_CHECKING:
    from indexing.sources.plugins import Plugins


class SourceRegistry(Mapping[str, SourceSpec]):
    """Specs by name. Looking one up imports only its package, which has the same name."""

    def __init__(self) -> None:
        self._loaded: dict[str, SourceSpec] = {}

    def __getitem__(self, name: str) -> SourceSpec:
        if name not in self._loaded:
            if name in self._built_in:
                self._loaded[name] = import_module(self._built_in[name]).SPEC
            else:
                self._loaded[name] = self.plugins.specs[name]
        return self._loaded[name]

    def __setitem__(self, name: str, spec: SourceSpec) -> None:
        """Replace a registered source's spec, as tests do to stand in for a newer reader."""
        self._loaded[name] = spec

    def __iter__(self) -> Iterator[str]:
        yield from self._built_in
        yield from self.plugins.specs

    def __len__(self) -> int:
        return len(self._built_in) + len(self.plugins.specs)

    @cached_property
    def plugins(self) -> "Plugins":
        """The sources that other packages add."""
        from indexing.sources.plugins import Plugins

        return Plugins(taken=self._built_in)

    @cached_property
    def _built_in(self) -> dict[str, str]:
        # Not pkgutil.iter_modules, which imports `inspect`.
        entries = sorted((name, path) for path in formats.__path__ for name in os.listdir(path))
        return {
            package.replace("_", "-"): f"{formats.__name__}.{package}"
            for package, path in entries
            if "." not in package and os.access(f"{path}/{package}/__init__.py", os.F_OK)
        }


@cache
def specs() -> SourceRegistry:
    """Return every source's spec by name, in alphabetical order of their packages."""
    return SourceRegistry()


def spec_for(name: str | None) -> SourceSpec:
    """Return a source's spec, or one with the defaults if the name is unknown.

    Records from a backup or a newer lmem can name a source that is not registered here.
    """
    return (specs().get(name) if name else None) or SourceSpec(name or "", None, reader="")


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
