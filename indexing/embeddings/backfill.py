"""Embed the messages that have no vector yet: newest first, at low priority, resumably."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Protocol

from indexing.archive.lock import FOREVER, locked
from indexing.archive.paths import ArchivePaths
from indexing.embeddings import vector_store
from indexing.embeddings.model import (
    ModelUnavailableError,
    chunk_spans,
    load_embedder,
    model_name,
)
from indexing.embeddings.vector_store import (
    ChunkRow,
    VectorDb,
    embedded_on_day,
    insert_chunks,
    purge_count,
    unfinished_days,
)
from indexing.errors import BusyError, LmemError
from indexing.index.catalog import MessageCatalog
from indexing.index.database import transaction
from indexing.index.embeddable import DayVersion, EmbeddableMessages, TextVersion, day_versions
from indexing.index.keys import text_digest
from indexing.report import Progress, no_progress
from indexing.settings import Settings

if TYPE_CHECKING:
    from indexing.embeddings.model import Vectors

__all__ = ["ModelUnavailableError", "embed_pending", "pending_count"]

PROGRESS_LABEL = "Embedding"
_MESSAGES_PER_COMMIT = 32
_CHUNKS_PER_CHECK = 8
_WORK_LENGTH = 800  # characters embedded of a command or of thinking, which says its point early


class EmbeddableArchive(Protocol):
    """The part of IndexedArchive used here. That class imports this package, not the reverse."""

    @property
    def settings(self) -> Settings: ...

    @property
    def layout(self) -> ArchivePaths: ...

    @property
    def catalog(self) -> MessageCatalog: ...

    def refresh(self) -> object: ...


def embed_pending(
    archive: EmbeddableArchive,
    *,
    progress: Progress = no_progress,
    wait: bool = False,
    stop: Callable[[], bool] | None = None,
) -> int:
    """Embed the messages that have no vector yet, and return their number.

    While another process is embedding, this waits for it if `wait` is set, and else returns 0.
    """
    archive.refresh()
    config, paths = archive.settings.config, archive.layout
    if config.embedding.enabled and not pending_count(archive):
        return 0
    from indexing.embeddings.priority import low_priority_worker

    embedder = load_embedder(config, download=True)
    with ExitStack() as held:
        try:
            held.enter_context(locked(paths, vector_store.LOCK, FOREVER if wait else 0))
        except BusyError:
            return 0
        worker = held.enter_context(low_priority_worker())
        run = _BackfillRun(
            archive,
            lambda texts: worker.submit(embedder.embed, texts).result(),
            progress,
            stop or (lambda: False),
        )
        try:
            with suppress(*vector_store.UNUSABLE):
                if db := vector_store.open_vectors(paths, embedder.name):
                    return run.fill(db)
            # If the error came from the index, raise it now and keep the vectors.
            archive.catalog.raise_if_unreadable()
            return run.fill(vector_store.start_over(paths, embedder.name))
        except vector_store.UNWRITABLE as error:
            raise LmemError(f"cannot write {vector_store.vectors_path(paths)}: {error}") from None


def pending_count(archive: EmbeddableArchive) -> int:
    """Count the messages that have no vector yet. Only changed days are examined."""
    if not archive.settings.config.embedding.enabled:
        return 0
    with suppress(*vector_store.UNUSABLE):
        if db := vector_store.open_vectors(archive.layout, model_name(archive.settings.config)):
            with closing(db):
                return count_pending(archive.catalog, db)
    return EmbeddableMessages(archive.catalog).count()


def count_pending(catalog: MessageCatalog, db: VectorDb) -> int:
    """Count the messages that have no current vector in an open vector file."""
    embeddable, count = EmbeddableMessages(catalog), 0
    for day, _, _ in unfinished_days(db, day_versions(catalog)):
        if done := embedded_on_day(db, day):
            count += len(embeddable.on_day(day) - done)
        else:
            count += embeddable.count(day)
    return count


class _BackfillRun:
    def __init__(
        self,
        archive: EmbeddableArchive,
        embed: "Callable[[list[str]], Vectors]",
        progress: Progress,
        stop: Callable[[], bool],
    ) -> None:
        self._archive = archive
        self._embed = embed
        self._progress = progress
        self._stop = stop
        self._done = self._total = 0

    def fill(self, db: VectorDb) -> int:
        """Embed every unfinished day, close `db`, and return the number of messages embedded."""
        with closing(db):
            self._done, self._total = 0, count_pending(self._archive.catalog, db)
            self._progress(PROGRESS_LABEL, 0, self._total)
            for version in unfinished_days(db, day_versions(self._archive.catalog)):
                while not self._stop() and not self._fill_day(db, version):
                    self._archive.refresh()
        return self._done

    def _fill_day(self, db: VectorDb, version: DayVersion) -> bool:
        """Embed one day. Return False if stopped, or if a purge happened meanwhile."""
        catalog, day = self._archive.catalog, version.day
        purges = purge_count(db)
        wanted, done = EmbeddableMessages(catalog).on_day(day), embedded_on_day(db, day)
        if stale := done - wanted:
            with transaction(db):
                vector_store.delete(db, [key for key, _ in stale])
        keys = sorted((key for key, _ in wanted - done), reverse=True)
        for start in range(0, len(keys), _MESSAGES_PER_COMMIT):
            read = catalog.read(catalog.by_keys(keys[start : start + _MESSAGES_PER_COMMIT]))
            # A text that differs from the catalog's is about to be indexed again.
            texts = {
                (ref.key, ref.digest): message.text[: None if message.is_speech else _WORK_LENGTH]
                for ref, message in read
                if text_digest(message.text) == ref.digest
            }
            rows = list(self._rows(texts))
            with transaction(db):
                if self._stop() or purge_count(db) != purges:
                    return False
                vector_store.record_embedded(db, texts)
                insert_chunks(db, rows)
            self._done += len(texts)
            self._progress(PROGRESS_LABEL, self._done, max(self._total, self._done))
        with transaction(db):
            if purge_count(db) == purges and embedded_on_day(db, day) == wanted:
                vector_store.record_finished(db, version)
        return True

    def _rows(self, texts: dict[TextVersion, str]) -> Iterator[ChunkRow]:
        chunks = [
            (key << vector_store.CHUNK_BITS | number, start, end, text[start:end])
            for (key, _), text in texts.items()
            for number, (start, end) in enumerate(chunk_spans(text))
        ]
        for first in range(0, len(chunks), _CHUNKS_PER_CHECK):
            if self._stop():
                self._stop = lambda: True  # so that half a batch is never stored
                return
            some = chunks[first : first + _CHUNKS_PER_CHECK]
            for chunk, vector in zip(some, self._embed([c[3] for c in some]), strict=True):
                yield *chunk[:3], vector
