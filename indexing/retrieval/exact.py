"""Rank the messages that contain every term, and list those of a query without terms."""

import msgspec
from msgspec.structs import replace

from indexing.index.catalog import MessageAttrs, MessageRef
from indexing.index.fts import FtsTable
from indexing.index.schema import FTS_TEXT
from indexing.index.search_queries import count_up_to, newest_keys
from indexing.index.terms import SearchTerm, tokens_of
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.languages import LANGUAGES
from indexing.retrieval.selection import INTERACTIVE_LIMITS, ExactSelection
from indexing.text.normalize import fold, identifier_parts

_TYPED_BOOST, _SUBAGENT_BOOST, _META_BOOST, _PHRASE_BOOST = 1.15, 0.7, 0.8, 2.0
_PASTED_TOKENS = 4
_MOST_RANKED, _RANKED_PER_KEYSTROKE = 50_000, 1500
# Among more matches of one word, BM25 can only prefer the shortest, at a microsecond each.
_MOST_RANKED_FOR_ONE_WORD = 10_000


class ExactMatches(msgspec.Struct):
    """Matching messages, best first. With `more`, `total` is a lower bound."""

    refs: list[MessageRef]
    total: int
    more: bool = False
    pasted: bool = False
    """A message contains the whole query word for word, as with a pasted error."""
    unranked: bool = False
    """Older matches exist that were not ranked."""
    overview: bool = False
    """The refs are prompts and endings from across the time range, and not its start."""
    scattered: bool = False
    """No match has the terms close together, so it may hold them by chance."""


def exact_matches(selection: ExactSelection, limit: int) -> ExactMatches:
    """Rank exact matches: pasted text first, then speech before tool output, then by BM25."""
    if not selection.indexed:
        return _scan_matches(selection, limit)
    found = ExactMatches([], 0)
    ranked: list[tuple[bool, bool, float, int, MessageRef]] = []
    tokens = _phrase_tokens(selection.query)
    pasted = len(tokens) >= _PASTED_TOKENS
    name = _whole_name(selection)
    for table in selection.tables():
        if name:
            phrase_keys = set(
                table.keys(selection.expression(table, [name]), selection.key_range, limit or -1)
            )
        else:
            phrase_keys = _phrase_matches(selection, table, tokens, limit)
        for ref, score in _table_matches(selection, table, phrase_keys, limit, found):
            whole = ref.key in phrase_keys
            found.pasted |= whole and pasted
            score *= (
                _source_boost(selection.context.message_attrs[ref.attr_id], ref)
                * _PHRASE_BOOST**whole
            )
            ranked.append(
                (whole and (pasted or bool(name)), table.name == FTS_TEXT, score, ref.key, ref)
            )
    ranked.sort(reverse=True)
    found.refs = [row[-1] for row in ranked]
    if (
        len(selection.indexed) > 1
        and found.refs
        and not found.pasted
        and has_tool_activity(selection)
    ):
        _order_by_passage(selection, found)
    return found


def has_tool_activity(selection: ExactSelection) -> bool:
    """Return whether the filters allow tool calls or results, and the archive has some."""
    scope = selection.query.scope
    return bool(selection.context.attr_ids_of(scope, lambda attrs: attrs.type == "action"))


def _order_by_passage(selection: ExactSelection, found: ExactMatches) -> None:
    """Reorder the best matches of each table by how close together their terms stand."""
    from indexing.retrieval.ranking.records import RecordRanker

    attrs_by_id, count = selection.context.message_attrs, selection.context.limits.ranked // 12
    speech = [ref for ref in found.refs if attrs_by_id[ref.attr_id].is_speech]
    output = {ref.digest: ref for ref in found.refs if not attrs_by_id[ref.attr_id].is_speech}
    ranker = RecordRanker(selection)
    records = ranker.order(speech[:count] + list(output.values())[:count])
    found.scattered = not any(ranker.has_every_term(record) for record in records)
    found.refs = list(dict.fromkeys([*(record.entry for record in records), *found.refs]))


def range_messages(selection: ExactSelection, limit: int) -> ExactMatches:
    """List a time range from its start, or else the newest messages, preferring speech."""
    context, query = selection.context, selection.query
    shown = context.attr_ids_of(query.scope, lambda attrs: not attrs.forgotten)
    shown_scope = replace(query.scope, attr_ids=shown)
    plain = context.attr_ids_of(shown_scope, lambda attrs: attrs.type != "meta")
    asked_for_meta = query.only is not None or any(
        one.lower().startswith(("type:", "role:system")) for one in query.filters
    )
    scope = replace(query.scope, attr_ids=shown if asked_for_meta or not plain else plain)
    if selection.needs_text or query.only is not None:
        return _scan_matches(ExactSelection(context, replace(query, scope=scope)), limit)

    def preference(attrs: MessageAttrs) -> tuple[bool, bool]:
        other_speaker = bool(query.speakers) and fold(attrs.actor) not in query.speakers
        return not attrs.is_speech, other_speaker

    groups: dict[tuple[bool, bool], list[int]] = {}
    for number in scope.attr_ids or ():
        groups.setdefault(preference(context.message_attrs[number]), []).append(number)
    newest = scope.start is None
    refs: list[MessageRef] = []
    for _, attr_ids in sorted(groups.items()):
        if (room := limit - len(refs)) > 0 or not limit:
            part = replace(scope, attr_ids=tuple(attr_ids))
            some = context.catalog.entries(part, limit=room if limit else -1, newest=newest)
            refs += some[::-1] if newest else some
    if len(refs) < limit or not limit:
        return ExactMatches(refs, len(refs))
    cap = context.limits.counted
    total = count_up_to(context.catalog, scope, cap)
    if total > limit and query.question and not (newest or query.speakers):
        from indexing.retrieval.overview import period_overview

        if overview := period_overview(context, scope, limit):
            refs = list(dict.fromkeys([*overview, *refs]))[:limit]
            return ExactMatches(refs, total, total == cap, overview=True)
    return ExactMatches(refs, max(total, len(refs)), total == cap)


def _table_matches(
    selection: ExactSelection,
    table: FtsTable,
    phrase_keys: set[int],
    limit: int,
    found: ExactMatches,
) -> list[tuple[MessageRef, float]]:
    """Return a table's newest and best matches with their scores, and add its count to `found`."""
    expression, key_range = selection.expression(table), selection.key_range
    limits = selection.context.limits
    step = max(limits.ranked, limit) if limit else -1
    scores: dict[int, float] = {}
    refs: list[MessageRef] = []
    while True:
        page = table.scores(selection.indexed, expression, key_range, step)
        scores |= page
        refs += selection.confirmed(selection.context.catalog.by_keys(page))
        if exhausted := len(page) != step:
            break
        key_range = key_range.before(min(page))
        if len(refs) >= limit or len(scores) >= limits.read:
            break
    if exhausted:
        found.total += len(refs)
    else:
        cap = max(limits.counted // (5 if key_range.is_filtered else 1), len(refs))
        count = table.count(expression, selection.key_range, cap)
        if count < cap and _can_rank_all(selection, table, count):
            best = table.best_keys(expression, key_range, max(limit, limits.ranked // 3))
            scores |= table.scores(selection.indexed, expression, key_range, -1, among=best)
        else:
            best, found.unranked = [], True
        older = [key for key in {*best, *phrase_keys} if key <= key_range.high]
        refs += selection.confirmed(selection.context.catalog.by_keys(older))
        found.total += len(refs) if selection.needs_text else count
        found.more |= selection.needs_text or count == cap
    mean = sum(scores.values()) / max(len(scores), 1)
    return [(ref, scores.get(ref.key, mean)) for ref in refs]


def _can_rank_all(selection: ExactSelection, table: FtsTable, count: int) -> bool:
    """Return whether FTS5 has time to rank every match, for which it reads each term's postings."""
    is_interactive = selection.context.limits == INTERACTIVE_LIMITS
    most = _RANKED_PER_KEYSTROKE if is_interactive else _MOST_RANKED
    one_word = sum(len(term.tokens) for term in selection.indexed) == 1 and not selection.needs_text
    if count > most or (one_word and count > _MOST_RANKED_FOR_ONE_WORD):
        return False
    return sum(map(table.frequency, selection.indexed)) <= 10 * most


def _whole_name(selection: ExactSelection) -> SearchTerm | None:
    """Return a term for a lone camelCase name as one word, which outranks its parts in a row."""
    term, *others = selection.indexed
    if others or term.kind != "word" or not identifier_parts(term.text):
        return None
    return SearchTerm(term.text, "phrase", term.tokens)


def _phrase_tokens(query: ParsedQuery) -> tuple[str, ...]:
    """Return the tokens for phrase matching; empty for a plain question.

    A phrase match on a question would find where it was asked before, not its answer.
    """
    text = query.text
    for part in (*query.filters, query.phrase):
        text = text.replace(part, " ") if part else text
    tokens = tokens_of(text)
    opens = any(language.opening.intersection(tokens[:1]) for language in LANGUAGES)
    return () if query.question and opens else tokens


def _phrase_matches(
    selection: ExactSelection, table: FtsTable, tokens: tuple[str, ...], limit: int
) -> set[int]:
    """Return the keys of matches that contain the query as a phrase, stop words included."""
    if len(tokens) < 2 or (len(selection.indexed) == 1 and tokens == selection.indexed[0].tokens):
        return set()
    if not selection.expression(table):
        return set()
    # FTS5 walks a phrase's rarest word to its end, however few rows are asked for.
    if min(map(table.frequency, selection.indexed)) > selection.context.limits.counted // 3:
        return set()
    terms = [*selection.indexed, SearchTerm("", "phrase", tokens)]
    return set(table.keys(selection.expression(table, terms), selection.key_range, limit or -1))


def _source_boost(attrs: MessageAttrs, ref: MessageRef) -> float:
    if ref.agent:
        return _SUBAGENT_BOOST
    return _TYPED_BOOST if attrs.typed else _META_BOOST if attrs.type == "meta" else 1


def _scan_matches(selection: ExactSelection, limit: int) -> ExactMatches:
    """Find matches by reading the scope's messages, newest first, when no term is indexed."""
    catalog, attrs_by_id = selection.context.catalog, selection.context.message_attrs
    limits = selection.context.limits
    keys = newest_keys(catalog, selection.key_range, limits.read + 1 if limit else -1)
    refs: list[MessageRef] = []
    more = bool(limit) and len(keys) > limits.read
    for start in range(0, len(keys), limits.ranked):
        if limit and len(refs) >= limit and selection.needs_text:
            more = True
            break
        refs += selection.confirmed(catalog.by_keys(keys[start : start + limits.ranked]))
    refs.sort(key=lambda e: (attrs_by_id[e.attr_id].is_speech, e.order), reverse=True)
    return ExactMatches(refs, len(refs), more)
