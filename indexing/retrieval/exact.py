"""Ranking the messages that hold every word, and those of a query with no words."""

import msgspec
from msgspec.structs import replace

from indexing.index.catalog import MessageAttrs, MessageRef
from indexing.index.database import FTS_TEXT
from indexing.index.fts import FtsTable
from indexing.index.search_queries import count_up_to, newest_keys
from indexing.index.terms import SearchTerm, tokens_of
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.languages import LANGUAGES
from indexing.retrieval.selection import ExactSelection
from indexing.text.normalize import fold

_TYPED, _SUBAGENT, _META, _IN_A_ROW = 1.15, 0.7, 0.8, 2.0
_PASTED_TOKENS = 4


class ExactMatches(msgspec.Struct):
    """Best first."""

    entries: list[MessageRef]
    total: int
    more: bool = False
    pasted: bool = False
    """The whole query stands in a message word for word, as a pasted error does."""
    unranked: bool = False


def exact_matches(selection: ExactSelection, limit: int) -> ExactMatches:
    if not selection.indexed:
        return _by_reading(selection, limit)
    found = ExactMatches([], 0)
    ranked: list[tuple[bool, bool, float, int, MessageRef]] = []
    tokens = _as_typed(selection.query)
    pasted = len(tokens) >= _PASTED_TOKENS
    for table in selection.tables():
        in_a_row = _in_a_row(selection, table, tokens, limit)
        for entry, score in _table_matches(selection, table, in_a_row, limit, found):
            whole = entry.key in in_a_row
            found.pasted |= whole and pasted
            score *= (
                _weight(selection.context.message_attrs[entry.attr_id], entry) * _IN_A_ROW**whole
            )
            ranked.append((whole and pasted, table.name == FTS_TEXT, score, entry.key, entry))
    ranked.sort(reverse=True)
    found.entries = [row[-1] for row in ranked]
    return found


def range_messages(selection: ExactSelection, limit: int) -> ExactMatches:
    """A range from its start, or else the newest messages. What was said is the last to be cut."""
    context, query = selection.context, selection.query
    shown = context.attr_ids_of(query.scope, lambda voice: not voice.forgotten)
    shown_scope = replace(query.scope, attr_ids=shown)
    plain = context.attr_ids_of(shown_scope, lambda voice: voice.type != "meta")
    asked_for_meta = query.only is not None or any(
        one.lower().startswith(("type:", "role:system")) for one in query.filters
    )
    scope = replace(query.scope, attr_ids=shown if asked_for_meta or not plain else plain)
    if selection.needs_text or query.only is not None:
        return _by_reading(ExactSelection(context, replace(query, scope=scope)), limit)

    def preference(voice: MessageAttrs) -> tuple[bool, bool]:
        other_speaker = bool(query.speakers) and fold(voice.actor) not in query.speakers
        return not voice.is_speech, other_speaker

    groups: dict[tuple[bool, bool], list[int]] = {}
    for number in scope.attr_ids or ():
        groups.setdefault(preference(context.message_attrs[number]), []).append(number)
    newest = scope.start is None
    entries: list[MessageRef] = []
    for _, attr_ids in sorted(groups.items()):
        if (room := limit - len(entries)) > 0 or not limit:
            part = replace(scope, attr_ids=tuple(attr_ids))
            some = context.catalog.entries(part, limit=room if limit else -1, newest=newest)
            entries += some[::-1] if newest else some
    if len(entries) < limit or not limit:
        return ExactMatches(entries, len(entries))
    most = context.effort.counted
    total = count_up_to(context.catalog, scope, most)
    return ExactMatches(entries, max(total, len(entries)), total == most)


def _table_matches(
    selection: ExactSelection, table: FtsTable, in_a_row: set[int], limit: int, found: ExactMatches
) -> list[tuple[MessageRef, float]]:
    """A table's newest matches with their scores. Adds the table's count to `found`."""
    expression, area = selection.expression(table), selection.area
    effort = selection.context.effort
    step = max(effort.ranked, limit) if limit else -1
    scores: dict[int, float] = {}
    entries: list[MessageRef] = []
    while True:
        page = table.scores(selection.indexed, expression, area, step)
        scores |= page
        entries += selection.confirmed(selection.context.catalog.by_keys(page))
        exhausted = len(page) != step
        if exhausted or len(entries) >= limit or len(scores) >= effort.read:
            break
        area = area.before(min(page))
    if not exhausted:
        older = [key for key in in_a_row if key not in scores]
        entries += selection.confirmed(selection.context.catalog.by_keys(older))
    if exhausted or selection.needs_text:
        found.total += len(entries)
        found.more |= not exhausted
    else:
        most = max(effort.counted // (5 if area.is_filtered else 1), len(entries))
        count = table.count(expression, selection.area, most)
        found.total += count
        found.more |= count == most
    found.unranked |= not exhausted
    usual = sum(scores.values()) / max(len(scores), 1)
    return [(entry, scores.get(entry.key, usual)) for entry in entries]


def _as_typed(query: ParsedQuery) -> tuple[str, ...]:
    """None for a plain question: where it was asked before is not where it is answered."""
    text = query.text
    for part in (*query.filters, query.phrase):
        text = text.replace(part, " ") if part else text
    tokens = tokens_of(text)
    opens = any(language.opening.intersection(tokens[:1]) for language in LANGUAGES)
    return () if query.question and opens else tokens


def _in_a_row(
    selection: ExactSelection, table: FtsTable, tokens: tuple[str, ...], limit: int
) -> set[int]:
    """The matches that hold the query as it was typed, small words and all."""
    if len(tokens) < 2 or (len(selection.indexed) == 1 and tokens == selection.indexed[0].tokens):
        return set()
    if not selection.expression(table):
        return set()
    # FTS5 walks a phrase's rarest word to its end, however few rows are asked for.
    if min(map(table.frequency, selection.indexed)) > selection.context.effort.counted // 3:
        return set()
    terms = [*selection.indexed, SearchTerm("", "phrase", tokens)]
    return set(table.keys(selection.expression(table, terms), selection.area, limit or -1))


def _weight(voice: MessageAttrs, entry: MessageRef) -> float:
    if entry.agent:
        return _SUBAGENT
    return _TYPED if voice.typed else _META if voice.type == "meta" else 1


def _by_reading(selection: ExactSelection, limit: int) -> ExactMatches:
    """Where the index cannot help, read the scope's messages, newest first."""
    catalog, voices = selection.context.catalog, selection.context.message_attrs
    effort = selection.context.effort
    keys = newest_keys(catalog, selection.area, effort.read + 1 if limit else -1)
    entries: list[MessageRef] = []
    more = bool(limit) and len(keys) > effort.read
    for start in range(0, len(keys), effort.ranked):
        if limit and len(entries) >= limit and selection.needs_text:
            more = True
            break
        entries += selection.confirmed(catalog.by_keys(keys[start : start + effort.ranked]))
    entries.sort(key=lambda e: (voices[e.attr_id].is_speech, e.order), reverse=True)
    return ExactMatches(entries, len(entries), more)
