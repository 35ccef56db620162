"""When all the words are not enough: messages with some of them."""

from collections import Counter

from indexing.recall.answer import Pick


def blend(selection, found, memory, limit, near):  # type: ignore[no-untyped-def]
    table, scores = selection.archive.said, Counter()  # type: ignore[var-annotated]
    for term in selection.indexed:
        for key in table.keys(table.any_of([term]), selection.area, 2000):
            scores[key] += table.rarity(term)
    exact = {entry.key for entry in found.entries}
    entries = selection.entries([key for key, _ in scores.most_common(50) if key not in exact])
    query = selection.query
    entries = selection.holding(entries, [t for t in query.terms if t.required], query.excluded)
    entries.sort(key=lambda entry: -scores[entry.key])
    return [Pick(e, "exact") for e in found.entries] + [Pick(e, "semantic") for e in entries], []
