"""Checks of the sources, their retention settings, and the embedding model."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from importlib.util import find_spec

from msgspec.structs import replace

from indexing.archive.files import WriteError
from indexing.archive.lock import locked
from indexing.config import DEFAULT_MODEL
from indexing.doctor.findings import DoctorFinding, collapse_repeats
from indexing.errors import BusyError
from indexing.index import database
from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageCatalog
from indexing.indexed_archive import IndexedArchive
from indexing.ingest import source_changes
from indexing.sources import builder, registry
from indexing.watch import WATCH_LOCK

# Assistants write lines of unknown kinds in every session, up to about a third of them.
_RECENT_RECORDS = 300
_MIN_UNKNOWN = 10
_MAX_UNKNOWN_SHARE = 0.5


def check_sources(archive: IndexedArchive, *, hooked: Collection[str]) -> list[DoctorFinding]:
    """Return the findings for the `sources` area. `hooked` names the sources that hooks archive."""
    settings = archive.settings
    known = list(source_changes.known_sources(settings))
    formats = Counter(format or "configured" for _, format, _, _ in known)
    if known:
        text = f"Files: {len(known):,}"
        with suppress(*database.SUSPECT):  # the index has findings of its own
            changed = source_changes.changed_sources(archive.catalog, known)
            text += f"; {len(changed):,} with something to sync"
        found = [DoctorFinding("sources", "ok", text + ".")]
    else:
        fix = f"Use `lmem import`, or list paths under sources.paths in {settings.config_path}."
        found = [DoctorFinding("sources", "warning", "No assistant's logs were found.", fix)]
    with suppress(*database.SUSPECT):
        found += _describe_sources(archive, formats)
    for name, reason in registry.specs().plugins.failures.items():
        text = f"The source plug-in {name} failed: {reason}"
        found.append(DoctorFinding("sources", "warning", text, "Upgrade or uninstall its package."))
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
        return _collapse_warnings(found)
    for spec in registry.specs().values():
        at_risk = formats[spec.name] and spec.name not in hooked
        if at_risk and spec.retention and (retention := spec.retention()):
            text = (
                f"{spec.assistant} deletes transcripts after {retention.period}, "
                "and nothing is syncing them."
            )
            found.append(DoctorFinding("sources", "warning", text, retention.fix))
    return _collapse_warnings(found)


def _collapse_warnings(found: list[DoctorFinding]) -> list[DoctorFinding]:
    """Collapse repeated warnings, but list every source."""
    warnings = [finding for finding in found if finding.level != "ok"]
    return [finding for finding in found if finding.level == "ok"] + collapse_repeats(warnings)


def _describe_sources(archive: IndexedArchive, files: Counter[str]) -> Iterator[DoctorFinding]:
    """Yield each source's sessions and last message, and a warning if its format has changed."""
    catalog = archive.catalog
    attrs = catalog.message_attrs()
    sessions = Counter(row.source for row in catalog.sessions() if row.last is not None)
    for name in sorted({*files, *(one.source for one in attrs.values())} - {"configured"}):
        own = {id: one for id, one in attrs.items() if one.source == name}
        spoken = ArchiveScope(attr_ids=tuple(id for id, one in own.items() if one.is_speech))
        last = catalog.first_or_last_time(spoken, newest=True) if spoken.attr_ids else None
        if last is None:
            held = "no messages yet"
        else:
            when = datetime.fromtimestamp(last / 1000, archive.settings.zone)
            held = f"{_counted(sessions[name], 'session')}, last message {when:%Y-%m-%d %H:%M}"
        found = f"{_counted(files[name], 'file')}, " if files[name] else ""
        yield DoctorFinding("sources", "ok", f"{name}: {found}{held}.")
        if registry.spec_for(name).assistant and (text := _unknown_lines(catalog, own)):
            fix = "Upgrade lmem. The lines are kept, and a newer reader will correct them."
            yield DoctorFinding("sources", "warning", f"{name}: {text}", fix)


def _unknown_lines(catalog: MessageCatalog, attrs: dict[int, MessageAttrs]) -> str | None:
    """Describe a source's newest records, if its reader understood too few of them."""
    unknown = tuple(id for id, a in attrs.items() if builder.is_unknown(a.role, a.type, a.kind))
    if not unknown:
        return None
    everything = ArchiveScope(attr_ids=tuple(attrs), placed=True)
    start = catalog.first_or_last_time(everything, newest=True, skip=_RECENT_RECORDS - 1)
    recent = everything.within(start, None)
    total, count = catalog.count(recent), catalog.count(replace(recent, attr_ids=unknown))
    if count < max(_MIN_UNKNOWN, total * _MAX_UNKNOWN_SHARE):
        return None
    return (
        f"{count:,} of its newest {total:,} records are lines of unknown kinds, "
        "so its format may have changed."
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_model(archive: IndexedArchive) -> list[DoctorFinding]:
    """Return the findings for the `model` area, without downloading or loading the model."""
    from indexing.embeddings import model_files
    from indexing.embeddings.backfill import pending_count
    from indexing.embeddings.model import missing_library, model_name
    from indexing.embeddings.spec import MULTILINGUAL_MODEL, model_spec
    from indexing.retrieval.translation import foreign_prompt_share

    config = archive.settings.config
    name, embed = model_name(config), "Run `lmem index --vectors`."
    if not config.embedding.enabled:
        return [DoctorFinding("model", "ok", "Search by meaning is turned off in the config.")]
    if reason := missing_library(config):
        text = f"Search by meaning is off: {reason}. Everything else works."
        return [DoctorFinding("model", "warning", text, "Install that, if your platform has it.")]
    spec, extra = model_spec(name), "`pip install 'lmem-tui[models]'`"
    found = DoctorFinding("model", "ok", f"{name}.")
    advice = []
    with suppress(*database.SUSPECT):
        if pending := pending_count(archive):
            text = f"{name}: {pending:,} of the messages have no vector yet."
            found = DoctorFinding("model", "warning", text, embed)
        if name == DEFAULT_MODEL and (share := foreign_prompt_share(archive.catalog)) >= 0.25:
            text = f"{share:.0%} of your recent prompts are not in English, which is all it reads."
            fix = f'Set `embedding.model` to "{MULTILINGUAL_MODEL}", after {extra}.'
            advice.append(DoctorFinding("model", "warning", text, fix))
    if not model_files.cached_files(spec):
        if name == DEFAULT_MODEL:
            text = f"{name} is not downloaded, so searches match words only."
            found = DoctorFinding("model", "warning", text, embed)
        elif not find_spec("sentence_transformers"):
            text = f"{name} needs sentence-transformers, unless it has an ONNX file to download."
            fix = f"{embed} If that finds none, install the extra: {extra}."
            found = DoctorFinding("model", "warning", text, fix)
    return [found, *advice]


def _is_watched(archive: IndexedArchive) -> bool:
    try:
        with suppress(WriteError), locked(archive.layout, WATCH_LOCK):
            pass
    except BusyError:
        return True
    return False
