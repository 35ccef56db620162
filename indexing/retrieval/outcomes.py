"""Give each hit its turn and neighbours, so that a failed attempt is not taken for the fix."""

from msgspec.structs import replace

from indexing.index.catalog import MessageCatalog
from indexing.index.search_queries import neighbour_keys, snapshot
from indexing.index.turn_queries import after, final_reply, prompt_from
from indexing.message import Message
from indexing.retrieval.answer import SearchHit, SearchResult
from indexing.sessions.turns import TurnReader
from indexing.sessions.types import Turn

_MAX_HITS = 100  # each turn costs several look-ups, and a limit of 0 can give a million hits


def with_turns(catalog: MessageCatalog, result: SearchResult) -> SearchResult:
    """Return the result with the turn and the session's title on each of its best hits."""
    best = [hit for hit in result.hits if hit.rank <= _MAX_HITS]
    titles = {row.id: row.title for row in catalog.sessions({hit.entry.session for hit in best})}
    reader = TurnReader(catalog)
    latest: dict[int, Turn | None] = {}  # by session; hits come in time order

    def completed(hit: SearchHit) -> SearchHit:
        ref = hit.entry
        turn = latest.get(ref.session)
        if turn is None or ref.order > turn.last.order:
            turn = latest[ref.session] = reader.of(ref)
        next_reply = _next_reply(catalog, hit) if hit.message.is_error else None
        return replace(hit, turn=turn, next_reply=next_reply, title=titles.get(ref.session, ""))

    with snapshot(catalog):  # also saves taking a read lock for each of some 250 queries
        hits = [completed(hit) if hit.rank <= _MAX_HITS else hit for hit in result.hits]
    return replace(result, hits=hits)


def with_context(catalog: MessageCatalog, result: SearchResult, count: int) -> SearchResult:
    """Return the result with each hit's neighbours: speech for speech, and else tools' too."""
    speech, activity = catalog.attr_ids_of_type("text"), catalog.attr_ids_of_type("text", "action")

    def read(keys: list[int]) -> tuple[Message, ...]:
        refs = sorted(catalog.by_keys(keys), key=lambda ref: ref.order)
        return tuple(message for _, message in catalog.read(refs))

    hits = []
    count = min(count, 1 << 31)
    for hit in result.hits:
        attr_ids = speech if hit.message.is_speech else activity
        earlier, later = neighbour_keys(catalog, hit.entry, attr_ids, count, count)
        hits.append(replace(hit, before=read(earlier), after=read(later)))
    return replace(result, hits=hits)


def _next_reply(catalog: MessageCatalog, hit: SearchHit) -> Message | None:
    """Return the final reply of the turn after a hit's."""
    prompt = prompt_from(catalog, hit.entry.session, after(hit.entry))
    reply = prompt and final_reply(catalog, prompt)
    return catalog.message(reply) if reply else None
