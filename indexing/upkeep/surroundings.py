"""Checking what lies around the archive: the sources, their expiry, and the model."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from indexing.archive.files import WriteError
from indexing.archive.lock import locked
from indexing.config import DEFAULT_MODEL
from indexing.errors import BusyError
from indexing.index import database
from indexing.ingest import sources
from indexing.memory import Memory
from indexing.records import loads
from indexing.upkeep.findings import Finding, shortened
from indexing.upkeep.watching import WATCH_LOCK

_USUAL_DAYS = 30
_AS_GOOD_AS_KEPT = 3650


def check_sources(memory: Memory, *, hooked: bool) -> list[Finding]:
    """`hooked` says that Claude Code's hooks archive its sessions."""
    settings = memory.settings
    known = list(sources.known_sources(settings))
    formats = Counter(format or "configured" for _, format, _, _ in known)
    if known:
        text = "Files: " + ", ".join(f"{count:,} {name}" for name, count in formats.items())
        with suppress(*database.SUSPECT):  # the index has findings of its own
            text += f"; {len(sources.changed(memory.catalog.db, known)):,} with something to sync"
        found = [Finding("sources", "ok", text + ".")]
    else:
        mend = f"Use `lmem import`, or list paths under sources.paths in {settings.config_path}."
        found = [Finding("sources", "warning", "No assistant's logs were found.", mend)]
    for path in sources.configured_paths(settings):
        if not os.path.exists(path):
            mend = f"Correct sources.paths in {settings.config_path}."
            found.append(Finding("sources", "warning", f"{path} does not exist.", mend))
    for path, *_ in known:
        if not os.access(path, os.R_OK):
            found.append(
                Finding("sources", "warning", f"{path} is not readable.", "Mend its mode.")
            )
    if _is_watched(memory):
        found.append(Finding("sources", "ok", "`lmem watch` is following them."))
        return shortened(found)
    if formats["claude-code"] and not hooked:
        found += _claude_expiry()
    if formats["gemini"]:
        found += _gemini_expiry()
    return shortened(found)


def check_model(memory: Memory) -> list[Finding]:
    """It neither downloads nor loads the model."""
    from indexing.meaning import model_files
    from indexing.meaning.embedding import pending_count
    from indexing.meaning.model import model_name

    config = memory.settings.config
    name, embed = model_name(config), "Run `lmem index --vectors`."
    if not config.embedding.enabled:
        return [Finding("model", "ok", "Search by meaning is turned off in the config.")]
    if name == DEFAULT_MODEL and not model_files.cached_files():
        text = f"{name} is not downloaded, so searches go by words alone."
        return [Finding("model", "warning", text, embed)]
    if name != DEFAULT_MODEL and not find_spec("sentence_transformers"):
        mend = "Install the extra: `pip install 'lmem-tui[models]'`."
        return [Finding("model", "warning", f"{name} needs sentence-transformers.", mend)]
    with suppress(*database.SUSPECT):
        if pending := pending_count(memory):
            text = f"{name}: {pending:,} of the messages have no vector yet."
            return [Finding("model", "warning", text, embed)]
    return [Finding("model", "ok", f"{name}.")]


def _is_watched(memory: Memory) -> bool:
    try:
        with suppress(WriteError), locked(memory.layout, WATCH_LOCK):
            pass
    except BusyError:
        return True
    return False


def _claude_expiry() -> Iterator[Finding]:
    path = os.path.join(_home("CLAUDE_CONFIG_DIR", "~/.claude"), "settings.json")
    days = _setting(path, "cleanupPeriodDays")
    days = days if isinstance(days, int | float) else _USUAL_DAYS
    if days < _AS_GOOD_AS_KEPT:
        yield Finding(
            "sources",
            "warning",
            f"Claude Code deletes transcripts after {days} days, and nothing is syncing them.",
            f"Run `lmem setup claude-code` or `lmem watch`, or raise cleanupPeriodDays in {path}.",
        )


def _gemini_expiry() -> Iterator[Finding]:
    path = os.path.join(_home("GEMINI_CLI_HOME", "~"), ".gemini", "settings.json")
    if _setting(path, "general", "sessionRetention", "enabled") is not False:
        age = _setting(path, "general", "sessionRetention", "maxAge") or f"{_USUAL_DAYS}d"
        yield Finding(
            "sources",
            "warning",
            f"Gemini CLI deletes sessions after {age}, and nothing is syncing them.",
            f"Run `lmem watch`, or set general.sessionRetention.enabled to false in {path}.",
        )


def _home(variable: str, default: str) -> str:
    return os.path.expanduser(os.environ.get(variable) or default)


def _setting(path: str, *names: str) -> Any:
    """A value of another program's settings; None where its default holds, or may."""
    with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
        value = loads(file.read())
        for name in names:
            value = value[name]
        return value
    return None
