"""Score candidates by embedding similarity, then rerank the top ones by token."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache

from indexing.embeddings import vector_store
from indexing.embeddings.backfill import count_pending
from indexing.embeddings.model import (
    CHUNK_SIZE,
    Embedder,
    Encoding,
    ModelUnavailableError,
    load_embedder,
    missing_library,
    model_name,
)
from indexing.embeddings.spec import REFERENCE
from indexing.index.terms import SearchTerm
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.highlight import Span
from indexing.retrieval.ranking.candidates import Candidate, CandidatePool
from indexing.retrieval.ranking.tracebacks import parse_trace
from indexing.retrieval.selection import ExactSelection

_NO_VECTORS = "there are no vectors yet; `lmem index --vectors` makes them"
_RERANK_TOKENS = 3000  # most of a question's cost: 0.6 to 1 s of one core
_RERANK_CANDIDATES = 64
_NEAREST = 100


class SemanticScorer:
    """Compares one query with stored vectors and with passages, on the reference scale."""

    def __init__(
        self, selection: ExactSelection, embedder: Embedder, db: vector_store.VectorDb
    ) -> None:
        from indexing.embeddings.nearest import VectorSearch

        self.embedder = embedder
        self._selection = selection
        self._search = VectorSearch(db, selection.context.catalog.path)
        trace = parse_trace(selection.query.text)
        self._query = embedder.encode(trace.error if trace else selection.query.gist, query=True)
        self._nearest: list[int] | None = None
        self._positions: dict[str, list[int]] = {}

    def nearest(self, count: int) -> list[int]:
        """Return the keys of the most similar messages in the query's scope."""
        if self._nearest is None:
            key_range = self._selection.key_range
            self._nearest = list(self._search.nearest(self._query.vector, key_range, _NEAREST))
        return self._nearest[:count]

    def similarities(self, keys: Iterable[int]) -> dict[int, tuple[float, Span]]:
        """Return the cosine and the closest chunk of each of these messages that has a vector."""
        found = self._search.similarities(self._query.vector, keys)
        return {key: (self._scaled(one.cosine), one.span) for key, one in found.items()}

    def compare(self, text: str, terms: Sequence[SearchTerm]) -> tuple[float, list[float]]:
        """Run the model on a passage, and return its cosine and its token similarities.

        Those are each term's to its closest tokens, and then the whole query's.
        """
        passage = _encoded(self.embedder, text)
        if not (passage.tokens and self._query.tokens):
            return 0, [0.0] * (len(terms) + 1)
        closest = self._query.closest_in(passage)
        scale = self.embedder.calibration.tokens
        places = [*map(self._place, terms), []]
        means = (float((closest[place] if place else closest).mean()) for place in places)
        cosine = self._scaled(float(passage.vector @ self._query.vector))
        return cosine, [scale.to(REFERENCE.tokens, mean) for mean in means]

    def measure(self, pool: CandidatePool) -> None:
        """Set `cosine` and `focus` on each candidate that has a vector."""
        for key, (cosine, span) in self.similarities(pool.lines).items():
            pool.lines[key].cosine, pool.lines[key].focus = cosine, span

    def rerank(self, best: list[Candidate]) -> list[Candidate]:
        """Set `token_similarity` on as many top candidates as the budget allows; return them.

        A whole message's vector blurs the one clause that answers; its tokens' vectors do not.
        """
        done, spent = [], 0
        for candidate in best[:_RERANK_CANDIDATES]:
            self._selection.context.raise_if_cancelled()
            start, end = candidate.focus or (0, CHUNK_SIZE)
            text = (candidate.text or _text(self._selection, candidate))[start:end]
            _, candidate.token_similarity = self.compare(text, self._selection.query.terms)
            if candidate.focus:
                candidate.focus = start + self.closest_sentence(text), end
            done.append(candidate)
            if (spent := spent + len(self.embedder.tokens(text))) > _RERANK_TOKENS:
                break
        return done

    def closest_sentence(self, text: str) -> int:
        """Return the offset of the sentence whose tokens are most similar to the query."""
        by_token = _encoded(self.embedder, text).rows.astype("float32") @ self._query.vector
        similarities, first = {0: -1.0}, 0
        for sentence in re.finditer(r"\S.*?(?:[.!?](?=\s)|$)", text, re.MULTILINE):
            own = by_token[first : first + len(self.embedder.tokens(sentence[0]))]
            similarities[sentence.start()] = float(own.sum()) / (len(own) + 2)
            first += len(own)
        return max(similarities, key=similarities.__getitem__)

    def _scaled(self, cosine: float) -> float:
        return self.embedder.calibration.texts.to(REFERENCE.texts, cosine)

    def _place(self, term: SearchTerm) -> list[int]:
        """Return the indexes of a term's first occurrence among the query's tokens."""
        if term.text not in self._positions:
            part, tokens = self.embedder.tokens(term.text), self._query.tokens
            starts = (n for n in range(len(tokens)) if tokens[n : n + len(part)] == part)
            start = next(starts, None)
            self._positions[term.text] = [] if start is None else [*range(start, start + len(part))]
        return self._positions[term.text]


@contextmanager
def open_scorer(
    archive: IndexedArchive, selection: ExactSelection, notes: list[str]
) -> Iterator[SemanticScorer | None]:
    """Yield a scorer, or None with a note that says why. Never downloads the model."""
    config, catalog = archive.settings.config, selection.context.catalog
    enabled = config.embedding.enabled
    if reason := missing_library(config) if enabled else "embedding is turned off in the config":
        notes.append(unavailable_note(reason))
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


# Related questions rerank the same messages. The cache typically takes 30 MB.
@lru_cache(maxsize=700)
def _encoded(embedder: Embedder, text: str) -> Encoding:
    return embedder.encode(text)


def _text(selection: ExactSelection, candidate: Candidate) -> str:
    message = selection.context.catalog.message(candidate.entry)
    return message.text if message else ""
