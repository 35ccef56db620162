"""Embeddings of facts, cached beside the index."""

from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np

from indexing.errors import LmemError
from indexing.facts.cache_files import read_checksummed, write_checksummed
from indexing.indexed_archive import IndexedArchive

if TYPE_CHECKING:
    from indexing.embeddings.model import Embedder

_KEY_BYTES = 12


class FactVectors:
    """Compares a text with facts by embedding, and embeds each fact only once."""

    def __init__(self, archive: IndexedArchive, embedder: "Embedder") -> None:
        self._embedder = embedder
        self._model = archive.settings.config.embedding.model
        self._path = archive.layout.journal_cache("vectors")
        self._known: dict[bytes, np.ndarray] = {}

    def cosines(self, text: str, facts: Sequence[str]) -> list[float]:
        """Return the text's similarity to each fact. Pass all facts: others leave the cache."""
        wanted = self._embedder.embed([text])[0]
        keys = [self._key(fact) for fact in facts]
        row = np.dtype([("key", f"V{_KEY_BYTES}"), ("vector", "<f4", wanted.shape)])
        self._known = self._known or self._load(row)
        missing = {k: fact for k, fact in zip(keys, facts, strict=True) if k not in self._known}
        if missing:
            vectors = self._embedder.embed(list(missing.values()))
            self._known.update(zip(missing, vectors, strict=True))
            body = b"".join(key + self._known[key].astype("<f4").tobytes() for key in keys)
            with suppress(LmemError):
                write_checksummed(self._path, body)
        return [float(cosine) for cosine in np.array([self._known[key] for key in keys]) @ wanted]

    def _key(self, text: str) -> bytes:
        named = f"{self._model}\0{text}".encode("utf-8", "replace")
        return blake2b(named, digest_size=_KEY_BYTES).digest()

    def _load(self, row: np.dtype[np.void]) -> dict[bytes, np.ndarray]:
        if body := read_checksummed(self._path):
            with suppress(ValueError):
                return {item["key"].tobytes(): item["vector"] for item in np.frombuffer(body, row)}
        return {}


def open_vectors(archive: IndexedArchive) -> FactVectors | None:
    """Return None if the embedding model is not installed. Facts never trigger its download."""
    from indexing.embeddings.model import ModelUnavailableError, load_embedder

    try:
        return FactVectors(archive, load_embedder(archive.settings.config, download=False))
    except ModelUnavailableError:
        return None
