"""Score candidates by embedding similarity, then rerank the top ones by token."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from indexing.embeddings import vector_store
from indexing.embeddings.backfill import count_pending
from indexing.embeddings.model import (
    CHUNK_SIZE,
    Embedder,
    ModelUnavailableError,
    OnnxEmbedder,
    load_embedder,
    model_name,
    normalised,
)
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.ranking.candidates import Candidate, CandidatePool
from indexing.retrieval.selection import ExactSelection

if TYPE_CHECKING:
    from indexing.embeddings.model import Vectors

_NO_VECTORS = "there are no vectors yet; `lmem index --vectors` makes them"
_RERANK_TOKENS = 3000  # most of a question's cost: 0.6 to 1 s of one core
_RERANK_CANDIDATES = 64
_MAX_CACHED_LENGTH = 400  # characters


class SemanticScorer:
    """Compares one query's embedding with the stored vectors."""

    def __init__(
        self, selection: ExactSelection, embedder: Embedder, db: vector_store.VectorDb
    ) -> None:
        from indexing.embeddings.nearest import VectorSearch

        self.embedder = embedder
        self._selection = selection
        self._search = VectorSearch(db, selection.context.catalog.path)
        self._vector = embedder.embed([selection.query.gist])[0]

    def nearest(self, count: int) -> list[int]:
        """Return the keys of the most similar messages in the query's scope."""
        return list(self._search.nearest(self._vector, self._selection.key_range, count))

    def measure(self, pool: CandidatePool) -> None:
        """Set `cosine` and `focus` on each candidate that has a vector."""
        for key, similarity in self._search.similarities(self._vector, pool.lines).items():
            pool.lines[key].cosine, pool.lines[key].focus = similarity.cosine, similarity.span

    def rerank(self, best: list[Candidate]) -> list[Candidate]:
        """Set `token_similarity` on as many top candidates as the budget allows; return them.

        A whole message's vector blurs the one clause that answers; its tokens' vectors do not.
        """
        embedder, query = self.embedder, self._selection.query
        if not isinstance(embedder, OnnxEmbedder):
            return []
        tokens, query_vectors = _token_vectors(embedder, query.gist)
        positions = [
            _token_positions(embedder.tokens(term.text)[1:-1], tokens) for term in query.terms
        ]
        done, spent = [], 0
        for candidate in best[:_RERANK_CANDIDATES]:
            self._selection.context.raise_if_cancelled()
            start, end = candidate.focus or (0, CHUNK_SIZE)
            text = candidate.text or _text(self._selection, candidate)
            own, text_vectors = _token_vectors(embedder, text[start:end])
            if own and tokens:
                closest = (query_vectors @ text_vectors.T).max(axis=1)
                by_word = [float(closest[place].mean()) if place else 0.0 for place in positions]
                candidate.token_similarity = [*by_word, float(closest.mean())]
                if candidate.focus:
                    start += _closest_sentence(
                        embedder, text[start:end], text_vectors @ self._vector
                    )
                    candidate.focus = start, end
            done.append(candidate)
            if (spent := spent + len(own)) > _RERANK_TOKENS:
                break
        return done


@contextmanager
def open_scorer(
    archive: IndexedArchive, selection: ExactSelection, notes: list[str]
) -> Iterator[SemanticScorer | None]:
    """Yield a scorer, or None with a note that says why. Never downloads the model."""
    config, catalog = archive.settings.config, selection.context.catalog
    if not config.embedding.enabled:
        notes.append(unavailable_note("embedding is turned off in the config"))
        yield None
        return
    db = vector_store.open_vectors(archive.layout, model_name(config)) if catalog.path else None
    if db is None:
        notes += [unavailable_note(_NO_VECTORS)] if selection.context.text_index.size else []
        yield None
        return
    with closing(db):
        db.set_progress_handler(selection.context.cancelled, 20_000)
        scorer = None
        try:
            scorer = SemanticScorer(selection, load_embedder(config, download=False), db)
        except ModelUnavailableError as error:
            notes.append(unavailable_note(str(error)))
        if scorer and (waiting := count_pending(catalog, db)):
            notes.append(f"Vectors are incomplete: {waiting:,} still to be embedded.")
        yield scorer


def unavailable_note(reason: str) -> str:
    """Return the note that tells the user why embeddings were not used."""
    return f"Search by meaning is unavailable: {reason}."


def _token_vectors(embedder: OnnxEmbedder, text: str) -> "tuple[list[int], Vectors]":
    compute = _cached_token_vectors if len(text) <= _MAX_CACHED_LENGTH else _compute_token_vectors
    tokens, rows = compute(embedder, text)
    return tokens, rows.astype("float32")


def _compute_token_vectors(embedder: OnnxEmbedder, text: str) -> tuple[list[int], Any]:
    tokens, rows = embedder.token_vectors(text)
    return tokens[1:-1], normalised(rows[1:-1]).astype("float16")


# Related questions rerank the same messages. The cache typically takes 20 MB.
_cached_token_vectors = lru_cache(maxsize=700)(_compute_token_vectors)


def _closest_sentence(embedder: OnnxEmbedder, text: str, by_token: "Vectors") -> int:
    """Return the offset of the best sentence, given each token's similarity to the query."""
    similarities, first = {0: -1.0}, 0
    for sentence in re.finditer(r"\S.*?(?:[.!?](?=\s)|$)", text, re.MULTILINE):
        own = by_token[first : first + len(embedder.tokens(sentence[0])) - 2]
        similarities[sentence.start()] = float(own.sum()) / (len(own) + 2)
        first += len(own)
    return max(similarities, key=similarities.__getitem__)


def _token_positions(part: list[int], tokens: list[int]) -> list[int]:
    """Return the indexes at which `part` first occurs in `tokens`."""
    for start in range(len(tokens)):
        if tokens[start : start + len(part)] == part:
            return list(range(start, start + len(part)))
    return []


def _text(selection: ExactSelection, candidate: Candidate) -> str:
    message = selection.context.catalog.message(candidate.entry)
    return message.text if message else ""
