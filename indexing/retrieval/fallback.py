"""Loose matching: find messages by some of the terms, by their context and by meaning.

Each hit is labelled with its kind of match. Those with little evidence are weak or dropped.
"""

import re
from typing import TYPE_CHECKING

import msgspec

from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import RankedRef
from indexing.retrieval.exact import has_tool_activity
from indexing.retrieval.ranking.candidates import Candidate
from indexing.retrieval.ranking.records import Record, RecordRanker
from indexing.retrieval.ranking.scoring import CandidateScores, rank
from indexing.retrieval.selection import INTERACTIVE_LIMITS, ExactSelection

if TYPE_CHECKING:
    from indexing.retrieval.ranking.semantic import SemanticScorer

# Unrelated sentences stay under a cosine of about 0.25, and paraphrases start near 0.4.
_RELATED_COSINE, _FAIR_COSINE, _CLOSE_COSINE = 0.22, 0.3, 0.38
_STRONG_SHARE = 0.5  # of the query's total IDF
_MAX_LOOSE, _MAX_IF_ALL_WEAK = 50, 5


class LooseMatches(msgspec.Struct):
    """Exact and loose hits, best first, with notes for the user."""

    ranked: list[RankedRef]
    notes: list[str]
    plausible: bool = False
    """Some hit, even if weak, shares a word with the query or a fair part of its meaning."""


def loose_matches(
    selection: ExactSelection,
    exact: list[MessageRef],
    archive: IndexedArchive | None,
    limit: int,
    near: ArchiveScope | None,
) -> LooseMatches:
    """Extend the ranked `exact` matches with loose ones. Without `archive`, use no embeddings."""
    notes: list[str] = []
    if archive is not None and not _is_gibberish(selection):
        from indexing.embeddings import vector_store
        from indexing.retrieval.ranking.semantic import open_scorer, unavailable_note

        try:
            with open_scorer(archive, selection, notes) as scorer:
                return _matches(selection, exact, scorer, limit, near, notes)
        except vector_store.UNUSABLE:
            # This raises if it is the index that is damaged.
            without = _matches(selection, exact, None, limit, near, notes)
            vector_store.discard_damaged(archive.layout)
            reason = "the vectors were damaged; `lmem index --vectors` remakes them"
            without.notes.append(unavailable_note(reason))
            return without
    return _matches(selection, exact, None, limit, near, notes)


def _matches(
    selection: ExactSelection,
    exact: list[MessageRef],
    scorer: "SemanticScorer | None",
    limit: int,
    near: ArchiveScope | None,
    notes: list[str],
) -> LooseMatches:
    """Rank speech as a conversation, and then with all other records where tools were used."""
    context, query = selection.context, selection.query
    speech = [ref for ref in exact if context.message_attrs[ref.attr_id].is_speech]
    cap = max(limit, _MAX_LOOSE)
    if _is_conversation(selection):
        ranking = rank(selection, speech, scorer, near)
        ranked, plausible = _speech_hits(ranking, speech, cap), _is_plausible(ranking)
        ranked += [
            RankedRef(ref, "exact")
            for ref in exact
            if not context.message_attrs[ref.attr_id].is_speech
        ]
    else:
        scores = {}
        # A keystroke has time for only one of the two rankings.
        if context.text_index in selection.tables() and context.limits != INTERACTIVE_LIMITS:
            ranking = rank(selection, speech, scorer, near, rerank=False)
            scores = {candidate.entry.key: score for candidate, score in ranking.scores.items()}
        ranker = RecordRanker(selection, near)
        records = ranker.search(exact, scores, scorer)
        ranked = _record_hits(ranker, records, exact, cap)
        plausible = any(r.passage.anywhere or (r.cosine or 0) >= _FAIR_COSINE for r in records)
    if ranked and not exact and not query.question:
        notes = ["No message has all of these words; these come closest.", *notes]
    return LooseMatches(ranked, list(notes), plausible)


def _is_conversation(selection: ExactSelection) -> bool:
    """Return True if the query is about people, or its scope has no tool activity."""
    context, query = selection.context, selection.query
    if context.text_index not in selection.tables():
        return False
    return bool(query.speakers) or not has_tool_activity(selection)


def _record_hits(
    ranker: RecordRanker, records: list[Record], exact: list[MessageRef], cap: int
) -> list[RankedRef]:
    """Label ranked records, keeping at most `cap` loose ones and then the other exact ones."""
    terms, exact_keys = ranker.terms, {ref.key for ref in exact}
    hits = []
    for record in records:
        together, repeats = record.passage.together, 1 + len(record.copies)
        if record.entry.key in exact_keys and ranker.has_every_term(record):
            hits.append(RankedRef(record.entry, "exact", repeats=repeats))
        elif together or (record.cosine or 0) >= _RELATED_COSINE:
            focus = None if terms.share(together) > _STRONG_SHARE else record.focus
            weak = not ranker.is_convincing(record)
            hits.append(
                RankedRef(record.entry, "semantic", weak=weak, focus=focus, repeats=repeats)
            )
    if all(hit.weak for hit in hits):
        return hits[: 2 * _MAX_IF_ALL_WEAK]
    judged = {ref.key for record in records for ref in (record.entry, *record.copies)}
    return hits[:cap] + [RankedRef(ref, "exact") for ref in exact if ref.key not in judged]


def _is_gibberish(selection: ExactSelection) -> bool:
    """Return True for a hash, an id or random letters, whose embedding only matches noise."""
    tokens = [token for term in selection.query.terms for token in term.tokens]
    if len(selection.query.terms) == 1 and not all(map(str.isalpha, tokens)):
        return True
    unpronounceable = r"[0-9]|[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]{5}|q[b-df-hjkmnp-tv-z]."
    return all(re.search(unpronounceable, token) for token in tokens)


def _is_plausible(ranking: CandidateScores) -> bool:
    return any(
        candidate.term_mask or (candidate.cosine or 0) >= _FAIR_COSINE
        for candidate in ranking.scores
    )


def _speech_hits(ranking: CandidateScores, exact: list[MessageRef], cap: int) -> list[RankedRef]:
    """Label scored candidates as exact, nearby or semantic, keeping at most `cap` loose ones."""
    overlap, query = ranking.pool.overlap, ranking.pool.selection.query
    exact_keys = {ref.key for ref in exact}

    def strong(candidate: Candidate) -> bool:
        return (
            overlap.share(candidate.term_mask) > _STRONG_SHARE
            or (candidate.cosine or 0) >= _CLOSE_COSINE
        )

    def related(candidate: Candidate) -> bool:
        return bool(candidate.term_mask) or (candidate.cosine or 0) >= _RELATED_COSINE

    # A question's answer may share nothing with it, so its best guesses are offered as weak,
    # provided that a word, a time or a speaker links the question to the archive.
    by_meaning = any(candidate.cosine is not None for candidate in ranking.scores)
    anchored = by_meaning and bool(query.phrase or query.speakers)
    guessing = query.question and (anchored or _is_plausible(ranking))
    first, loose = [], {}
    for candidate in ranking.scores:
        beside = [other for other in candidate.around(1, 1) if other is not candidate]
        if candidate.entry.key in exact_keys:
            first.append(RankedRef(candidate.entry, "exact"))
        elif any(other.entry.key in exact_keys for other in beside):
            loose[candidate] = RankedRef(candidate.entry, "nearby")
        elif related(candidate) or guessing:
            focus = None if overlap.share(candidate.term_mask) > _STRONG_SHARE else candidate.focus
            loose[candidate] = RankedRef(
                candidate.entry, "semantic", weak=not strong(candidate), focus=focus
            )
    ranked = {hit.entry.key for hit in first}
    first += [RankedRef(ref, "exact") for ref in exact if ref.key not in ranked]
    if not first and not any(candidate.term_mask or strong(candidate) for candidate in loose):
        cap = _MAX_IF_ALL_WEAK * (2 if query.question else 1)
    return first + list(loose.values())[:cap]
