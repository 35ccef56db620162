"""Loose matching: find messages by some of the terms, by their context and by meaning.

Each hit is labelled with its kind of match. Those with little evidence are weak or dropped.
"""

import re
from itertools import zip_longest

import msgspec

from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import RankedRef
from indexing.retrieval.ranking.candidates import Candidate, TermOverlap
from indexing.retrieval.ranking.scoring import CandidateScores, rank
from indexing.retrieval.selection import ExactSelection

# Unrelated sentences stay under a cosine of about 0.25, and paraphrases start near 0.4.
_RELATED_COSINE, _FAIR_COSINE, _CLOSE_COSINE = 0.22, 0.3, 0.38
_STRONG_SHARE = 0.5  # of the query's total IDF
_PASTE_SHARE = 0.7
_MAX_LOOSE, _MAX_IF_ALL_WEAK, _MAX_OUTPUT = 50, 5, 5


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
    context, query = selection.context, selection.query
    speech = [ref for ref in exact if context.message_attrs[ref.attr_id].is_speech]
    output = [
        RankedRef(e, "exact") for e in exact if not context.message_attrs[e.attr_id].is_speech
    ]
    result = LooseMatches([], [])
    if context.text_index in selection.tables():
        ranking = _ranking(selection, speech, archive, near, result.notes)
        result.ranked = _speech_hits(ranking, speech, max(limit, _MAX_LOOSE))
        result.plausible = _is_plausible(ranking)
    if not exact and not query.question and context.tool_index in selection.tables():
        output = _similar_output(selection)
    result.ranked = _merged(result.ranked, output, question=query.question)
    if result.ranked and not exact and not query.question:
        result.notes.insert(0, "No message has all of these words; these come closest.")
    return result


def _ranking(
    selection: ExactSelection,
    speech: list[MessageRef],
    archive: IndexedArchive | None,
    near: ArchiveScope | None,
    notes: list[str],
) -> CandidateScores:
    """Score the candidates, with embeddings if they are available and the query has meaning."""
    if archive is not None and not _is_gibberish(selection):
        from indexing.embeddings import vector_store
        from indexing.retrieval.ranking.semantic import open_scorer, unavailable_note

        try:
            with open_scorer(archive, selection, notes) as scorer:
                return rank(selection, speech, scorer, near)
        except vector_store.UNUSABLE:
            without = rank(
                selection, speech, None, near
            )  # raises if it is the index that is damaged
            vector_store.discard_damaged(archive.layout)
            notes.append(
                unavailable_note("the vectors were damaged; `lmem index --vectors` remakes them")
            )
            return without
    return rank(selection, speech, None, near)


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


def _similar_output(selection: ExactSelection) -> list[RankedRef]:
    """Find tool output with most of the terms, such as a pasted error with another path."""
    query = selection.query
    if len(query.terms) < 3:
        return []
    overlap = TermOverlap(selection, selection.context.tool_index)
    shares = {
        key: max(
            overlap.share(overlap.term_mask[key]),
            overlap.term_mask[key].bit_count() / len(overlap.terms),
        )
        for key in overlap.best(_MAX_OUTPUT)
    }
    refs = selection.refs([key for key, share in shares.items() if share >= _PASTE_SHARE])
    refs = selection.filter_by_text(refs, [t for t in query.terms if t.required], query.excluded)
    refs.sort(key=lambda ref: (-shares[ref.key], -ref.key))
    return [RankedRef(ref, "semantic") for ref in refs]


def _merged(speech: list[RankedRef], output: list[RankedRef], *, question: bool) -> list[RankedRef]:
    """Merge the two lists, exact speech first. For a question, output takes every third place."""
    exact = [hit for hit in speech if hit.match == "exact"]
    loose = speech[len(exact) :]
    if not output or not question:
        return exact + output + loose
    strong = [hit for hit in loose if not hit.weak]
    rows = zip_longest(strong[::2], strong[1::2], output)
    mixed = [hit for row in rows for hit in row if hit]
    return exact + mixed + [hit for hit in loose if hit.weak]
