"""Giving a vector to everything that was said: newest first, and resumable at any point."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any

import apsw

from indexing.archive.lock import FOREVER, locked
from indexing.embeddings import vector_store
from indexing.embeddings.chunks import chunk_spans
from indexing.embeddings.model import Embedder, ModelUnavailableError, load_embedder, model_name
from indexing.errors import BusyError, LmemError
from indexing.index.catalog import MessageCatalog, sql_int_list
from indexing.index.database import transaction
from indexing.index.keys import make_key, text_digest
from indexing.indexed_archive import IndexedArchive
from indexing.message import RECALLED, SHARED
from indexing.report import Progress, no_progress

__all__ = ["ModelUnavailableError", "embed_pending", "pending_count"]

WORK = "Embedding"
_MESSAGES_PER_COMMIT = 32
_CHUNKS_PER_CHECK = 8
DayStamp = tuple[int, int, int]


def embed_pending(
    archive: IndexedArchive,
    *,
    progress: Progress = no_progress,
    wait: bool = False,
    stop: Callable[[], bool] | None = None,
) -> int:
    """Embed what has no vector yet, and return how many messages that was.

    While another process is embedding, this waits for it or returns 0, as `wait` says.
    """
    archive.refresh()
    config, layout = archive.settings.config, archive.layout
    if config.embedding.enabled and not pending_count(archive):
        return 0
    embedder = load_embedder(config, download=True)
    with ExitStack() as held:
        try:
            held.enter_context(locked(layout, vector_store.LOCK, FOREVER if wait else 0))
        except BusyError:
            return 0
        run = _Run(archive, embedder, progress, stop or (lambda: False))
        try:
            with suppress(*vector_store.UNUSABLE):
                if db := vector_store.open_vectors(layout, embedder.name):
                    return run.fill(db)
            archive.catalog.db.execute("SELECT count(*) FROM messages").fetchall()  # not its fault
            return run.fill(vector_store.start_over(layout, embedder.name))
        except (apsw.FullError, apsw.IOError, apsw.BusyError, apsw.ReadOnlyError) as error:
            raise LmemError(f"cannot write {vector_store.vectors_path(layout)}: {error}") from None


def pending_count(archive: IndexedArchive) -> int:
    """How many messages are waiting for a vector. Only days that changed are looked into."""
    if not archive.settings.config.embedding.enabled:
        return 0
    with suppress(*vector_store.UNUSABLE):
        if db := vector_store.open_vectors(archive.layout, model_name(archive.settings.config)):
            with closing(db):
                return count_pending(archive.catalog, db)
    sql = f"SELECT count(*) FROM messages WHERE attr_id IN {_spoken(archive.catalog)}"
    return int(archive.catalog.db.execute(sql).get)


def count_pending(catalog: MessageCatalog, db: apsw.Connection) -> int:
    spoken, count = _spoken(catalog), 0
    for day, _, _ in _unfinished(catalog, db):
        if done := _embedded(db, day):
            count += len(_wanted(catalog, spoken, day) - done)
        else:
            sql = f"SELECT count(*) FROM messages WHERE {_on(day)} AND attr_id IN {spoken}"
            count += catalog.db.execute(sql).get
    return count


class _Run:
    def __init__(
        self,
        archive: IndexedArchive,
        embedder: Embedder,
        progress: Progress,
        stop: Callable[[], bool],
    ) -> None:
        self._archive = archive
        self._embedder = embedder
        self._progress = progress
        self._stop = stop
        self._done = self._total = 0

    def fill(self, db: apsw.Connection) -> int:
        with closing(db):
            self._done, self._total = 0, count_pending(self._archive.catalog, db)
            self._progress(WORK, 0, self._total)
            for stamp in _unfinished(self._archive.catalog, db):
                while not self._stop() and not self._fill_day(db, stamp):
                    self._archive.refresh()
        return self._done

    def _fill_day(self, db: apsw.Connection, stamp: DayStamp) -> bool:
        """False if it was stopped, or something was forgotten meanwhile."""
        catalog, day = self._archive.catalog, stamp[0]
        purges = _purges(db)
        wanted, done = _wanted(catalog, _spoken(catalog), day), _embedded(db, day)
        if stale := done - wanted:
            with transaction(db):
                vector_store.delete(db, [key for key, _ in stale])
        keys = sorted((key for key, _ in wanted - done), reverse=True)
        for start in range(0, len(keys), _MESSAGES_PER_COMMIT):
            read = catalog.read(catalog.by_keys(keys[start : start + _MESSAGES_PER_COMMIT]))
            # A text that differs from the catalog's is about to be indexed again.
            texts = {(e.key, e.digest): m.text for e, m in read if text_digest(m.text) == e.digest}
            rows = list(self._rows(texts))
            with transaction(db):
                if self._stop() or _purges(db) != purges:
                    return False
                db.executemany("INSERT OR REPLACE INTO embedded VALUES (?, ?)", texts)
                insert_chunks(db, rows)
            self._done += len(texts)
            self._progress(WORK, self._done, max(self._total, self._done))
        with transaction(db):
            if _purges(db) == purges and _embedded(db, day) == wanted:
                db.execute("INSERT OR REPLACE INTO finished VALUES (?, ?, ?)", stamp)
        return True

    def _rows(self, texts: dict[tuple[int, int], str]) -> Iterator[tuple[int, int, int, Any]]:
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
            for chunk, vector in zip(some, self._embedder.embed([c[3] for c in some]), strict=True):
                yield *chunk[:3], vector


def insert_chunks(db: apsw.Connection, rows: list[tuple[int, int, int, Any]]) -> None:
    """Each row is a chunk's id, its start and end in the text, and its vector."""
    from indexing.embeddings.nearest import as_bits, as_int8

    signs = [(row[0], as_bits(row[3])) for row in rows]
    db.executemany("INSERT OR REPLACE INTO signs VALUES (?, ?)", signs)
    chunks = [(*row[:3], as_int8(row[3])) for row in rows]
    db.executemany("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?, ?)", chunks)


def _purges(db: apsw.Connection) -> int:
    return int(db.execute("SELECT purges FROM about").get)


def _spoken(catalog: MessageCatalog) -> str:
    return sql_int_list(
        number
        for number, voice in catalog.message_attrs().items()
        if voice.type == "text" and not voice.forgotten and voice.kind not in (RECALLED, SHARED)
    )


def _unfinished(catalog: MessageCatalog, db: apsw.Connection) -> list[DayStamp]:
    """The days whose file has changed since all of it was embedded, newest first."""
    days = set(catalog.db.execute("SELECT day, size, crc FROM days"))
    return sorted(days.difference(db.execute("SELECT * FROM finished")), reverse=True)


def _wanted(catalog: MessageCatalog, spoken: str, day: int) -> set[tuple[int, int]]:
    sql = f"SELECT key, digest FROM messages WHERE {_on(day)} AND attr_id IN {spoken}"
    return set(catalog.db.execute(sql))


def _embedded(db: apsw.Connection, day: int) -> set[tuple[int, int]]:
    return set(db.execute(f"SELECT key, digest FROM embedded WHERE {_on(day)}"))


def _on(day: int) -> str:
    return f"key BETWEEN {make_key(day, 0)} AND {make_key(day + 1, 0) - 1}"
