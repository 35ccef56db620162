"""Embeddings of facts, kept beside the index."""

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np

from indexing.archive import files
from indexing.errors import LmemError
from indexing.indexed_archive import IndexedArchive

if TYPE_CHECKING:
    from indexing.embeddings.model import Embedder

_KEY_BYTES = 12


class FactVectors:
    def __init__(self, archive: IndexedArchive, embedder: "Embedder") -> None:
        self._embedder = embedder
        self._model = archive.settings.config.embedding.model
        self._path = os.path.join(archive.layout.index, "facts.vectors")
        self._known: dict[bytes, np.ndarray] = {}

    def cosines(self, text: str, facts: Sequence[str]) -> list[float]:
        """How close a text is to each of these, which are all the facts worth keeping."""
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
                files.replace(self._path, [crc32(body).to_bytes(4), body])
        return [float(cosine) for cosine in np.array([self._known[key] for key in keys]) @ wanted]

    def _key(self, text: str) -> bytes:
        named = f"{self._model}\0{text}".encode("utf-8", "replace")
        return blake2b(named, digest_size=_KEY_BYTES).digest()

    def _load(self, row: np.dtype[np.void]) -> dict[bytes, np.ndarray]:
        with suppress(OSError, ValueError), open(self._path, "rb") as file:
            checksum, body = file.read(4), file.read()
            if crc32(body).to_bytes(4) == checksum:
                return {item["key"].tobytes(): item["vector"] for item in np.frombuffer(body, row)}
        return {}


def open_vectors(archive: IndexedArchive) -> FactVectors | None:
    """None without the embedding model: facts never start its download."""
    from indexing.embeddings.model import ModelUnavailableError, load_embedder

    try:
        return FactVectors(archive, load_embedder(archive.settings.config, download=False))
    except ModelUnavailableError:
        return None
