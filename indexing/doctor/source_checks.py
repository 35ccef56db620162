"""Checks of the sources, their retention settings, and the embedding model."""

import os
from collections import Counter
from contextlib import suppress
from importlib.util import find_spec

from indexing.archive.files import WriteError
from indexing.archive.lock import locked
from indexing.config import DEFAULT_MODEL
from indexing.doctor.findings import DoctorFinding, collapse_repeats
from indexing.errors import BusyError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from indexing.ingest import source_changes
from indexing.sources import registry
from indexing.watch import WATCH_LOCK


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
    for spec in registry.specs().values():
        at_risk = formats[spec.name] and not (hooked and spec.hook_files)
        if at_risk and spec.retention and (retention := spec.retention()):
            text = (
                f"{spec.assistant} deletes transcripts after {retention.period}, "
                "and nothing is syncing them."
            )
            found.append(DoctorFinding("sources", "warning", text, retention.fix))
    return collapse_repeats(found)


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
