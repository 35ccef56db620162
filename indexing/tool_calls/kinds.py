"""Map a source's tool names to kinds."""

from functools import cache

from indexing.sources.registry import spec_for, specs
from indexing.sources.spec import ToolKind


@cache
def tool_kind(source: str, tool: str | None) -> ToolKind:
    """Return a tool's kind by its source's table, or else by what other sources mean by it."""
    kind = spec_for(source).tool_kind(tool)
    if kind != "other" or not tool or tool.startswith("mcp__"):  # spares importing every spec
        return kind
    return _usual_kinds().get(tool.lower(), kind)


@cache
def _usual_kinds() -> dict[str, ToolKind]:
    tables = (spec.tools.items() for spec in specs().values())
    return {name.lower(): kind for table in tables for kind, names in table for name in names}
