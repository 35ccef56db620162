"""Checks of the sources, their retention settings, and the embedding model."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from indexing.archive.files import WriteError
from indexing.archive.lock import locked
from indexing.config import DEFAULT_MODEL
from indexing.doctor.findings import DoctorFinding, collapse_repeats
from indexing.errors import BusyError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from indexing.ingest import source_changes
from indexing.records import loads
from indexing.watch import WATCH_LOCK

_USUAL_DAYS = 30
_AS_GOOD_AS_KEPT = 3650


def check_sources(archive: IndexedArchive, *, hooked: bool) -> list[DoctorFinding]:
    """Return the findings for the `sources` area. `hooked` says that hooks are installed."""
    settings = archive.settings
    known = list(source_changes.known_sources(settings))
    formats = Counter(format or "configured" for _, format, _, _ in known)
    if known:
        text = "Files: " + ", ".join(f"{count:,} {name}" for name, count in formats.items())
        with suppress(*database.SUSPECT):  # the index has findings of its own
            changed = source_changes.changed_sources(archive.catalog, known)
            text += f"; {len(changed):,} with something to sync"
        found = [DoctorFinding("sources", "ok", text + ".")]
    else:
        fix = f"Use `lmem import`, or list paths under sources.paths in {settings.config_path}."
        found = [DoctorFinding("sources", "warning", "No assistant's logs were found.", fix)]
    for path in source_changes.configured_paths(settings):
        if not os.path.exists(path):
            fix = f"Correct sources.paths in {settings.config_path}."
            found.append(DoctorFinding("sources", "warning", f"{path} does not exist.", fix))
    for path, *_ in known:
        if not os.access(path, os.R_OK):
            found.append(
                DoctorFinding(
                    "sources", "warning", f"{path} is not readable.", "Fix its permissions."
                )
            )
    if _is_watched(archive):
        found.append(DoctorFinding("sources", "ok", "`lmem watch` is following them."))
        return collapse_repeats(found)
    if formats["claude-code"] and not hooked:
        found += _claude_expiry()
    if formats["gemini"]:
        found += _gemini_expiry()
    return collapse_repeats(found)


def check_model(archive: IndexedArchive) -> list[DoctorFinding]:
    """Return the findings for the `model` area, without downloading or loading the model."""
    from indexing.embeddings import model_files
    from indexing.embeddings.backfill import pending_count
    from indexing.embeddings.model import model_name

    config = archive.settings.config
    name, embed = model_name(config), "Run `lmem index --vectors`."
    if not config.embedding.enabled:
        return [DoctorFinding("model", "ok", "Search by meaning is turned off in the config.")]
    if name == DEFAULT_MODEL and not model_files.cached_files():
        text = f"{name} is not downloaded, so searches match words only."
        return [DoctorFinding("model", "warning", text, embed)]
    if name != DEFAULT_MODEL and not find_spec("sentence_transformers"):
        fix = "Install the extra: `pip install 'lmem-tui[models]'`."
        return [DoctorFinding("model", "warning", f"{name} needs sentence-transformers.", fix)]
    with suppress(*database.SUSPECT):
        if pending := pending_count(archive):
            text = f"{name}: {pending:,} of the messages have no vector yet."
            return [DoctorFinding("model", "warning", text, embed)]
    return [DoctorFinding("model", "ok", f"{name}.")]


def _is_watched(archive: IndexedArchive) -> bool:
    try:
        with suppress(WriteError), locked(archive.layout, WATCH_LOCK):
            pass
    except BusyError:
        return True
    return False


def _claude_expiry() -> Iterator[DoctorFinding]:
    path = os.path.join(_home("CLAUDE_CONFIG_DIR", "~/.claude"), "settings.json")
    days = _setting(path, "cleanupPeriodDays")
    days = days if isinstance(days, int | float) else _USUAL_DAYS
    if days < _AS_GOOD_AS_KEPT:
        yield DoctorFinding(
            "sources",
            "warning",
            f"Claude Code deletes transcripts after {days} days, and nothing is syncing them.",
            f"Run `lmem setup claude-code` or `lmem watch`, or raise cleanupPeriodDays in {path}.",
        )


def _gemini_expiry() -> Iterator[DoctorFinding]:
    path = os.path.join(_home("GEMINI_CLI_HOME", "~"), ".gemini", "settings.json")
    if _setting(path, "general", "sessionRetention", "enabled") is not False:
        age = _setting(path, "general", "sessionRetention", "maxAge") or f"{_USUAL_DAYS}d"
        yield DoctorFinding(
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
