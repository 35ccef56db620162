"""When holding every word is not enough: some of the words, their context, and meaning.

Each hit is marked as what it is, and those with too little behind them are weak or left out.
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
_RELATED, _FAIR, _CLOSE = 0.22, 0.3, 0.38
_MAX_OF_IT = 0.5  # of the query's words, by rarity
_MAX_OF_A_PASTE = 0.7
_MAX_LOOSE, _MAX_IF_ALL_WEAK, _MAX_OUTPUT = 50, 5, 5


class LooseMatches(msgspec.Struct):
    picks: list[RankedRef]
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
    """`exact` is ranked by words. Without `memory`, meaning is not searched."""
    context, query = selection.context, selection.query
    said = [entry for entry in exact if context.message_attrs[entry.attr_id].is_speech]
    output = [
        RankedRef(e, "exact") for e in exact if not context.message_attrs[e.attr_id].is_speech
    ]
    result = LooseMatches([], [])
    if context.said in selection.tables():
        ranking = _ranking(selection, said, archive, near, result.notes)
        result.picks = _speech(ranking, said, max(limit, _MAX_LOOSE))
        result.plausible = _is_plausible(ranking)
    if not exact and not query.question and context.output in selection.tables():
        output = _similar_output(selection)
    result.picks = _merged(result.picks, output, question=query.question)
    if result.picks and not exact and not query.question:
        result.notes.insert(0, "No message has all of these words; these come closest.")
    return result


def _ranking(
    selection: ExactSelection,
    said: list[MessageRef],
    archive: IndexedArchive | None,
    near: ArchiveScope | None,
    notes: list[str],
) -> CandidateScores:
    if archive is not None and not _is_opaque(selection):
        from indexing.embeddings import vector_store
        from indexing.retrieval.ranking.semantic import open_scorer, unavailable

        try:
            with open_scorer(archive, selection, notes) as senses:
                return rank(selection, said, senses, near)
        except vector_store.UNUSABLE:
            without = rank(selection, said, None, near)  # raises if it is the index that is damaged
            vector_store.discard_damaged(archive.layout)
            notes.append(
                unavailable("the vectors were damaged; `lmem index --vectors` remakes them")
            )
            return without
    return rank(selection, said, None, near)


def _is_opaque(selection: ExactSelection) -> bool:
    """A hash, an id or a run of random letters means nothing: it only resembles other noise."""
    tokens = [token for term in selection.query.terms for token in term.tokens]
    if len(selection.query.terms) == 1 and not all(map(str.isalpha, tokens)):
        return True
    unsayable = r"[0-9]|[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]{5}|q[b-df-hjkmnp-tv-z]."
    return all(re.search(unsayable, token) for token in tokens)


def _is_plausible(ranking: CandidateScores) -> bool:
    return any(line.held or (line.cosine or 0) >= _FAIR for line in ranking.scores)


def _speech(ranking: CandidateScores, exact: list[MessageRef], most: int) -> list[RankedRef]:
    overlap, query = ranking.pool.overlap, ranking.pool.selection.query
    exact_keys = {entry.key for entry in exact}

    def strong(line: Candidate) -> bool:
        return overlap.share(line.held) > _MAX_OF_IT or (line.cosine or 0) >= _CLOSE

    def related(line: Candidate) -> bool:
        return bool(line.held) or (line.cosine or 0) >= _RELATED

    # A question's answer may share nothing with it, so its best guesses are offered as weak,
    # provided that something ties it to the archive.
    by_meaning = any(line.cosine is not None for line in ranking.scores)
    anchored = by_meaning and bool(query.phrase or query.speakers)
    guessing = query.question and (anchored or _is_plausible(ranking))
    first, loose = [], {}
    for line in ranking.scores:
        beside = [other for other in line.around(1, 1) if other is not line]
        if line.entry.key in exact_keys:
            first.append(RankedRef(line.entry, "exact"))
        elif any(other.entry.key in exact_keys for other in beside):
            loose[line] = RankedRef(line.entry, "nearby")
        elif related(line) or guessing:
            focus = None if overlap.share(line.held) > _MAX_OF_IT else line.focus
            loose[line] = RankedRef(line.entry, "semantic", weak=not strong(line), focus=focus)
    ranked = {pick.entry.key for pick in first}
    first += [RankedRef(entry, "exact") for entry in exact if entry.key not in ranked]
    if not first and not any(line.held or strong(line) for line in loose):
        most = _MAX_IF_ALL_WEAK * (2 if query.question else 1)
    return first + list(loose.values())[:most]


def _similar_output(selection: ExactSelection) -> list[RankedRef]:
    """An error pasted with another path or number in it still finds the tool's output."""
    query = selection.query
    if len(query.terms) < 3:
        return []
    overlap = TermOverlap(selection, selection.context.output)
    shares = {
        key: max(
            overlap.share(overlap.held[key]), overlap.held[key].bit_count() / len(overlap.terms)
        )
        for key in overlap.best(_MAX_OUTPUT)
    }
    entries = selection.entries([key for key, share in shares.items() if share >= _MAX_OF_A_PASTE])
    entries = selection.holding(entries, [t for t in query.terms if t.required], query.excluded)
    entries.sort(key=lambda entry: (-shares[entry.key], -entry.key))
    return [RankedRef(entry, "semantic") for entry in entries]


def _merged(said: list[RankedRef], output: list[RankedRef], *, question: bool) -> list[RankedRef]:
    """Exact speech leads. Output seldom answers a question, so there it gets every third place."""
    exact = [pick for pick in said if pick.match == "exact"]
    loose = said[len(exact) :]
    if not output or not question:
        return exact + output + loose
    strong = [pick for pick in loose if not pick.weak]
    rows = zip_longest(strong[::2], strong[1::2], output)
    mixed = [pick for row in rows for pick in row if pick]
    return exact + mixed + [pick for pick in loose if pick.weak]
