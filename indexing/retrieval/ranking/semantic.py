"""Evidence by meaning: stored vectors for every candidate, and a closer look at the best."""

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
_TOKENS_REREAD = 3000  # most of a question's cost: 0.6 to 1 s of one core
_LINES_REREAD = 64
_LONGEST_REMEMBERED = 400  # characters


class SemanticScorer:
    def __init__(
        self, selection: ExactSelection, embedder: Embedder, db: vector_store.VectorDb
    ) -> None:
        from indexing.embeddings.nearest import VectorSearch

        self.embedder = embedder
        self._selection = selection
        self._search = VectorSearch(db, selection.context.catalog.path)
        self._vector = embedder.embed([selection.query.gist])[0]

    def nearest(self, count: int) -> list[int]:
        return list(self._search.nearest(self._vector, self._selection.area, count))

    def measure(self, pool: CandidatePool) -> None:
        for key, closeness in self._search.closeness(self._vector, pool.lines).items():
            pool.lines[key].cosine, pool.lines[key].focus = closeness.cosine, closeness.span

    def rerank(self, best: list[Candidate]) -> list[Candidate]:
        """Compare the query with the first of these lines token by token, and return those.

        A whole message's vector blurs the one clause that answers; its tokens' vectors do not.
        """
        embedder, query = self.embedder, self._selection.query
        if not isinstance(embedder, OnnxEmbedder):
            return []
        tokens, asked = _token_vectors(embedder, query.gist)
        places = [_place(embedder.tokens(term.text)[1:-1], tokens) for term in query.terms]
        done, spent = [], 0
        for line in best[:_LINES_REREAD]:
            self._selection.context.raise_if_cancelled()
            start, end = line.focus or (0, CHUNK_SIZE)
            text = line.text or _text(self._selection, line)
            own, said = _token_vectors(embedder, text[start:end])
            if own and tokens:
                closest = (asked @ said.T).max(axis=1)
                by_word = [float(closest[place].mean()) if place else 0.0 for place in places]
                line.likeness = [*by_word, float(closest.mean())]
                if line.focus:
                    start += _closest_sentence(embedder, text[start:end], said @ self._vector)
                    line.focus = start, end
            done.append(line)
            if (spent := spent + len(own)) > _TOKENS_REREAD:
                break
        return done


@contextmanager
def open_scorer(
    archive: IndexedArchive, selection: ExactSelection, notes: list[str]
) -> Iterator[SemanticScorer | None]:
    """None, with a note that says why, when meaning cannot be searched. It downloads nothing."""
    config, catalog = archive.settings.config, selection.context.catalog
    if not config.embedding.enabled:
        notes.append(unavailable("embedding is turned off in the config"))
        yield None
        return
    db = vector_store.open_vectors(archive.layout, model_name(config)) if catalog.path else None
    if db is None:
        notes += [unavailable(_NO_VECTORS)] if selection.context.said.size else []
        yield None
        return
    with closing(db):
        db.set_progress_handler(selection.context.cancelled, 20_000)
        senses = None
        try:
            senses = SemanticScorer(selection, load_embedder(config, download=False), db)
        except ModelUnavailableError as error:
            notes.append(unavailable(str(error)))
        if senses and (waiting := count_pending(catalog, db)):
            notes.append(f"Vectors are incomplete: {waiting:,} still to be embedded.")
        yield senses


def unavailable(reason: str) -> str:
    return f"Search by meaning is unavailable: {reason}."


def _token_vectors(embedder: OnnxEmbedder, text: str) -> "tuple[list[int], Vectors]":
    compute = _remembered if len(text) <= _LONGEST_REMEMBERED else _computed
    tokens, rows = compute(embedder, text)
    return tokens, rows.astype("float32")


def _computed(embedder: OnnxEmbedder, text: str) -> tuple[list[int], Any]:
    tokens, rows = embedder.token_vectors(text)
    return tokens[1:-1], normalised(rows[1:-1]).astype("float16")


# Related questions bring up the same lines. This holds 20 MB as a rule.
_remembered = lru_cache(maxsize=700)(_computed)


def _closest_sentence(embedder: OnnxEmbedder, text: str, by_token: "Vectors") -> int:
    """Where it starts. `by_token` is each token's closeness to the query."""
    closeness, first = {0: -1.0}, 0
    for sentence in re.finditer(r"\S.*?(?:[.!?](?=\s)|$)", text, re.MULTILINE):
        own = by_token[first : first + len(embedder.tokens(sentence[0])) - 2]
        closeness[sentence.start()] = float(own.sum()) / (len(own) + 2)
        first += len(own)
    return max(closeness, key=closeness.__getitem__)


def _place(part: list[int], tokens: list[int]) -> list[int]:
    for start in range(len(tokens)):
        if tokens[start : start + len(part)] == part:
            return list(range(start, start + len(part)))
    return []


def _text(selection: ExactSelection, line: Candidate) -> str:
    message = selection.context.catalog.message(line.entry)
    return message.text if message else ""
