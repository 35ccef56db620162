"""Rank records of every kind together: speech, tool calls, their results and thinking.

A record is judged by its best passage, so that a long output gains nothing from its length.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import log1p
from typing import TYPE_CHECKING

import msgspec

from indexing.index.catalog import ArchiveScope, MessageAttrs, MessageRef
from indexing.message import THINKING, TOOL_CALL
from indexing.retrieval.ranking.features import Features, time_proximity
from indexing.retrieval.ranking.loose_terms import LooseTerms
from indexing.retrieval.ranking.passages import MAX_READ_BYTES, Passage, best_passage
from indexing.retrieval.selection import ExactSelection

if TYPE_CHECKING:
    from indexing.retrieval.ranking.semantic import SemanticScorer

_INSTRUCTIONS = "context"  # the kind of system prompts and reminders, which touch every subject
_RERANKED = 36
_MOST_WORDS = 0.5  # of the terms' weight
# The sum of a passage's two similarities and a quarter of its share of the words. Subjects that
# were never discussed reach about 0.75, and paraphrases start near 0.9.
_CONVINCING = 0.92
_UNKNOWN_NAME_PENALTY = 0.2
_NAMED_TIME_BONUS = 0.12  # among few messages, a chance likeness is rarer
_PASSAGE_LENGTH = 400  # characters given to the model

# Round numbers, chosen and not fitted. docs/recall.md gives the reason for each feature.
WEIGHTS: dict[str, float] = {
    "words": 1.0,
    "words together": 2.0,
    "words in order": 1.0,
    "one name": 1.0,
    "session": 1.0,
    "conversation": 0.1,
    "length": -0.05,
    "speech": 0.3,
    "thinking": 0.2,
    "call": 0.2,
    "failure": 0.3,
    "instructions": -0.5,
    "near in time": 3.0,
    "meaning": 3.0,
    "tokens": 3.0,
    "meaning in session": 1.0,
}


class Record(msgspec.Struct, eq=False):
    """A candidate of any kind, with the evidence gathered about it."""

    entry: MessageRef
    attrs: MessageAttrs
    text: str = ""
    passage: Passage = Passage()
    cosine: float | None = None
    focus: tuple[int, int] | None = None
    similarities: list[float] | None = None
    """For each term, the similarity of the passage's closest tokens."""
    features: Features = {}
    copies: list[MessageRef] = []
    """The earlier records with the same output."""

    @property
    def score(self) -> float:
        return sum([WEIGHTS[name] * value for name, value in self.features.items()])


class RecordRanker:
    """Collects the candidates of one query and orders them."""

    def __init__(self, selection: ExactSelection, near: ArchiveScope | None = None) -> None:
        self.terms = LooseTerms(selection)
        self._selection = selection
        self._near = near
        self._has_similarities = False
        self._seeds = selection.context.limits.ranked // 10

    def order(self, refs: list[MessageRef]) -> list[Record]:
        """Return these messages by the evidence of their words, best first."""
        records = self._read(refs, defaultdict(lambda: self.terms.full_mask))
        self._add_word_features(records)
        return _best_first(records)

    def search(
        self,
        exact: list[MessageRef],
        conversation: dict[int, float],
        scorer: "SemanticScorer | None",
    ) -> list[Record]:
        """Return the best records by words and by meaning, best first.

        `conversation` has the scores of speech that was ranked with its neighbours, best first.
        """
        selection = self._selection
        keys = {ref.key for ref in exact[: self._seeds]} | set(
            list(conversation)[: self._seeds // 2]
        )
        masks: dict[int, int] = defaultdict(int)
        for table in selection.tables():
            best, table_masks = self.terms.matches(table, self._seeds)
            keys.update(best)
            masks |= table_masks
        keys.update(scorer.nearest(self._seeds) if scorer else ())
        required = [term for term in selection.query.terms if term.required]
        refs = selection.filter_by_text(
            selection.refs(list(keys)), required, selection.query.excluded
        )
        records = self._read(refs, masks)
        self._add_word_features(records)
        best_score = max(conversation.values(), default=0)
        for record in records:
            behind = best_score - conversation.get(record.entry.key, -99)
            record.features["conversation"] = max(4 - behind, 0)
        if scorer is None:
            return _best_first(records)
        return self._by_meaning(records, scorer)

    def has_every_term(self, record: Record) -> bool:
        """Return whether an exact match is one for a reader too: output has the terms together."""
        unread = not record.text
        return record.attrs.is_speech or unread or record.passage.together == self.terms.full_mask

    def is_convincing(self, record: Record) -> bool:
        """Return whether a record is more than a guess: it has most of the words or the sense."""
        terms = self.terms
        share = terms.weight(record.passage.together) / (terms.weight(terms.full_mask) or 1)
        if "tokens" not in record.features:
            return share > _MOST_WORDS and not self._has_similarities
        evidence = record.features["meaning"] + record.features["tokens"] + share / 4
        if self._selection.query.phrase and not self._near:
            evidence += _NAMED_TIME_BONUS
        return evidence - _UNKNOWN_NAME_PENALTY * terms.has_unknown_name >= _CONVINCING

    def _read(self, refs: Iterable[MessageRef], masks: dict[int, int]) -> list[Record]:
        """Load the records and find their passages. Repeats of one output are read once."""
        context, terms = self._selection.context, self.terms
        distinct: dict[tuple[int, int], Record] = {}
        for ref in sorted(refs, key=lambda ref: ref.key):
            attrs = context.message_attrs[ref.attr_id]
            if not attrs.forgotten:
                identity = ref.digest, ref.key if attrs.is_speech else 0
                earlier = distinct.get(identity)
                copies = [*earlier.copies, earlier.entry] if earlier else []
                passage = Passage(masks[ref.key])
                distinct[identity] = Record(ref, attrs, passage=passage, copies=copies)
        records = {record.entry.key: record for record in distinct.values()}
        readable = [r.entry for r in records.values() if r.entry.length <= MAX_READ_BYTES]
        for ref, message in context.catalog.read(sorted(readable, key=lambda ref: ref.key)):
            context.raise_if_cancelled()
            records[ref.key].text = message.text
            records[ref.key].passage = best_passage(message.text, terms.terms, terms.weights)
        return [record for record in records.values() if not record.text.isspace()]

    def _add_word_features(self, records: list[Record]) -> None:
        terms = self.terms
        in_session: dict[int, int] = defaultdict(int)
        for record in records:
            in_session[record.entry.session] |= record.passage.together
        for record in records:
            passage, attrs = record.passage, record.attrs
            length = len(record.text) or record.entry.length
            record.features = {
                "words": terms.share(passage.anywhere) / (1 + length / 5000),
                "words together": terms.share(passage.together),
                "words in order": passage.adjacent.bit_count() / max(len(terms.terms) - 1, 1),
                "one name": 0 < passage.joined == terms.full_mask - 1,
                "session": terms.share(in_session[record.entry.session]),
                "length": log1p(length / 200),
                "speech": attrs.is_speech,
                "thinking": attrs.kind == THINKING,
                "call": attrs.kind == TOOL_CALL,
                "failure": attrs.is_error,
                "instructions": attrs.kind == _INSTRUCTIONS,
                "near in time": time_proximity(record.entry.ts, self._near) if self._near else 0,
            }

    def _by_meaning(self, records: list[Record], scorer: "SemanticScorer") -> list[Record]:
        """Add stored similarities, then run the model on the best passages, whatever their kind."""
        self._has_similarities = True
        stored = scorer.similarities(record.entry.key for record in records)
        cosines = sorted(cosine for cosine, _ in stored.values())
        for record in records:
            if found := stored.get(record.entry.key):
                record.cosine, record.focus = found
            typical = cosines[len(cosines) // 2] if cosines else 0
            record.features["meaning"] = typical if record.cosine is None else record.cosine
        records = _best_first(records)
        best = [record for record in records[:_RERANKED] if record.text]
        weights = self.terms.weights
        for record in best:
            self._selection.context.raise_if_cancelled()
            start, end = self._span_to_read(record)
            cosine, record.similarities = scorer.compare(record.text[start:end], self.terms.terms)
            record.cosine = record.features["meaning"] = max(cosine, record.cosine or 0)
            weighted = sum(w * s for w, s in zip(weights, record.similarities, strict=False))
            record.features["tokens"] = weighted / (sum(weights) or 1)
        in_session: dict[int, float] = defaultdict(float)
        for record in records:
            session = record.entry.session
            in_session[session] = max(in_session[session], record.cosine or 0)
        for record in best:
            record.features["meaning in session"] = in_session[record.entry.session]
        return _best_first(best) + [record for record in records if record.similarities is None]

    def _span_to_read(self, record: Record) -> tuple[int, int]:
        """Return the passage with its surroundings, or the chunk that is closest in meaning."""
        start, end = record.passage.span
        if record.focus and self.terms.share(record.passage.together) < _MOST_WORDS:
            return record.focus
        start = max(
            min((start + end - _PASSAGE_LENGTH) // 2, len(record.text) - _PASSAGE_LENGTH), 0
        )
        return start, max(start + _PASSAGE_LENGTH, end)


def _best_first(records: list[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (-record.score, -record.entry.key))
