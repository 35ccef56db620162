"""When holding every word is not enough: some of the words, their context, and meaning.

Each hit is marked as what it is, and those with too little behind them are weak or left out.
"""

import re
from collections import defaultdict
from itertools import zip_longest
from math import exp, log

import msgspec

from indexing.index.catalog import Entry, Scope
from indexing.memory import Memory
from indexing.recall.answer import Pick
from indexing.recall.pool import Line, Overlap
from indexing.recall.ranking import Ranking, rank
from indexing.recall.selection import Selection

# Unrelated sentences stay under a cosine of about 0.25, and paraphrases start near 0.4.
_RELATED, _CLOSE = 0.22, 0.38
_MOST_OF_IT = 0.5  # of the query's words, by rarity
_MOST_OF_A_PASTE = 0.7
_MOST_LOOSE, _MOST_IF_ALL_WEAK, _MOST_OUTPUT = 50, 5, 5
_UNMIXED = 10


class Blend(msgspec.Struct):
    picks: list[Pick]
    notes: list[str]
    promise: float = 0
    """The best line's score, for comparing searches of one query in different scopes."""


def blend(
    selection: Selection, exact: list[Entry], memory: Memory | None, limit: int, near: Scope | None
) -> Blend:
    """`exact` is ranked by words. Without `memory`, meaning is not searched."""
    archive, query = selection.archive, selection.query
    said = [entry for entry in exact if archive.voices[entry.voice].type == "text"]
    output = [Pick(e, "exact") for e in exact if archive.voices[e.voice].type != "text"]
    result = Blend([], [])
    if archive.said in selection.tables():
        ranking = _ranking(selection, said, memory, near, result.notes)
        result.picks = _speech(ranking, said, max(limit, _MOST_LOOSE))
        result.promise = max(ranking.scores.values(), default=0)
    if not exact and not query.question and archive.output in selection.tables():
        output = _similar_output(selection)
    result.picks = _merged(result.picks, output, question=query.question)
    if result.picks and not exact and not query.question:
        result.notes.insert(0, "No message has all of these words; these come closest.")
    return result


def _ranking(
    selection: Selection,
    said: list[Entry],
    memory: Memory | None,
    near: Scope | None,
    notes: list[str],
) -> Ranking:
    if memory is not None and not _is_opaque(selection):
        from indexing.meaning import vectors
        from indexing.recall.senses import sensing, unavailable

        try:
            with sensing(memory, selection, notes) as senses:
                return rank(selection, said, senses, near)
        except vectors.UNUSABLE:
            without = rank(selection, said, None, near)  # raises if it is the index that is damaged
            vectors.discard_damaged(memory.layout)
            notes.append(
                unavailable("the vectors were damaged; `lmem index --vectors` remakes them")
            )
            return without
    return rank(selection, said, None, near)


def _is_opaque(selection: Selection) -> bool:
    """A hash, an id or a run of random letters means nothing: it only resembles other noise."""
    tokens = [token for term in selection.query.terms for token in term.tokens]
    if len(selection.query.terms) == 1 and not all(map(str.isalpha, tokens)):
        return True
    unsayable = r"[0-9]|[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]{5}|q[b-df-hjkmnp-tv-z]."
    return all(re.search(unsayable, token) for token in tokens)


def _speech(ranking: Ranking, exact: list[Entry], most: int) -> list[Pick]:
    overlap, question = ranking.pool.overlap, ranking.pool.selection.query.question
    exact_keys = {entry.key for entry in exact}

    def strong(line: Line) -> bool:
        return overlap.share(line.held) > _MOST_OF_IT or (line.cosine or 0) >= _CLOSE

    def related(line: Line) -> bool:
        return bool(line.held) or (line.cosine or 0) >= _RELATED

    first, loose = [], {}
    for line in ranking.scores:
        beside = [other for other in line.around(1, 1) if other is not line]
        if line.entry.key in exact_keys:
            first.append(Pick(line.entry, "exact"))
        elif any(other.entry.key in exact_keys for other in beside):
            loose[line] = Pick(line.entry, "nearby")
        elif related(line) or (question and any(map(related, line.around(2, 1)))):
            focus = None if overlap.share(line.held) > _MOST_OF_IT else line.focus
            loose[line] = Pick(line.entry, "semantic", weak=not strong(line), focus=focus)
    ranked = {pick.entry.key for pick in first}
    first += [Pick(entry, "exact") for entry in exact if entry.key not in ranked]
    if not first and not any(line.held or strong(line) for line in loose):
        most = _MOST_IF_ALL_WEAK if not question else _UNMIXED
    order = _across_sessions(ranking, list(loose), first)
    return first + [loose[line] for line in order[:most]]


def _across_sessions(ranking: Ranking, lines: list[Line], shown: list[Pick]) -> list[Line]:
    """Past the first ten, a line from another likely session is worth more than one more from the same."""
    head, tail = lines[: max(_UNMIXED - len(shown), 0)], lines[max(_UNMIXED - len(shown), 0) :]
    seen = {pick.entry.session for pick in shown} | {line.entry.session for line in head}
    odds: dict[int, float] = defaultdict(float)
    best: dict[int, Line] = {}
    for line in tail:
        if (session := line.entry.session) not in seen:
            odds[session] += exp(ranking.scores[line] - ranking.scores[tail[0]])
            best.setdefault(session, line)
    lifted = {
        line: ranking.scores[tail[0]] + log(odds[session] + 1e-30) + 1
        for session, line in best.items()
    }
    return head + sorted(tail, key=lambda line: -lifted.get(line, ranking.scores[line]))


def _similar_output(selection: Selection) -> list[Pick]:
    """An error pasted with another path or number in it still finds the tool's output."""
    query = selection.query
    if len(query.terms) < 3:
        return []
    overlap = Overlap(selection, selection.archive.output)
    shares = {
        key: max(
            overlap.share(overlap.held[key]), overlap.held[key].bit_count() / len(overlap.terms)
        )
        for key in overlap.best(_MOST_OUTPUT)
    }
    entries = selection.entries([key for key, share in shares.items() if share >= _MOST_OF_A_PASTE])
    entries = selection.holding(entries, [t for t in query.terms if t.required], query.excluded)
    entries.sort(key=lambda entry: (-shares[entry.key], -entry.key))
    return [Pick(entry, "semantic") for entry in entries]


def _merged(said: list[Pick], output: list[Pick], *, question: bool) -> list[Pick]:
    """Exact speech leads. A question's answer is seldom in output, so there it takes every third place."""
    exact = [pick for pick in said if pick.match == "exact"]
    loose = said[len(exact) :]
    if not output or not question:
        return exact + output + loose
    strong = [pick for pick in loose if not pick.weak]
    rows = zip_longest(strong[::2], strong[1::2], output)
    mixed = [pick for row in rows for pick in row if pick]
    return exact + mixed + [pick for pick in loose if pick.weak]
