"""Format search hits for a model as verbatim, timestamped excerpts."""

from msgspec.structs import replace

from indexing.llm_context.quoting import ContextFormatter, quoted, size
from indexing.retrieval.answer import ParsedQuery, SearchHit, SearchResult
from indexing.retrieval.excerpts import excerpt

_SHORTEST = 120
_FOOTER_SIZE = 90
_HITS_WITH_OUTCOME = 5


def describe_query(query: ParsedQuery, formatter: ContextFormatter) -> str:
    """Describe how a query was parsed: its words, filters and time range."""
    parts = [formatter.label(" ".join(query.words + query.filters), 100)]
    if query.phrase:
        edges = (query.scope.start, query.scope.end)
        start, end = ("…" if ms is None else formatter.time(ms) for ms in edges)
        span = f" = {start} to {end}" if edges != (None, None) else ""
        parts.append(f'"{formatter.label(query.phrase, 40)}"{span}')
    return "; ".join(filter(None, parts)) or "everything"


def excerpt_lines(
    answer: SearchResult,
    formatter: ContextFormatter,
    remaining: int,
    *,
    longest: int,
    with_project: bool,
    with_session: bool = False,
) -> list[str]:
    """Return the best hits that fit, in time order, and a line that counts the rest."""
    remaining -= _FOOTER_SIZE
    kept: list[tuple[SearchHit, str]] = []
    mentioned = {hit.message.id for hit in answer.hits}
    for hit in sorted(answer.hits, key=lambda hit: hit.rank):
        session = hit.message.session
        heading = formatter.heading(
            hit.entry.ts,
            hit.message,
            f"session {formatter.label(session)}" if with_session and session else "",
            formatter.folder(hit.message.project) if with_project else "",
            "outside the time asked for" if hit.outside else "",
            "weak match" if hit.weak else "",
            f"last of {hit.repeats:,} times" if hit.repeats > 1 else "",
        )
        outcome = _outcome(hit, formatter, mentioned)
        length = min(longest, remaining - len(heading) - len(outcome) - 4)
        if length < min(_SHORTEST, len(hit.message.text)):
            break
        kept.append((hit, f"{heading}\n{_excerpt(answer.query, hit, formatter, length)}{outcome}"))
        remaining -= size([kept[-1][1]])
    kept.sort(key=lambda pair: pair[0].entry.order)
    lines = [text for _, text in kept]
    if (more := answer.total - sum(hit.repeats for hit, _ in kept)) > 0:
        least = "At least " * answer.more
        lines.append(f"{least}{more:,} more left out; a narrower `recall` in lmem finds them.")
    return lines


def _outcome(hit: SearchHit, formatter: ContextFormatter, mentioned: set[str]) -> str:
    """Return lines on how a top hit's turn ended and what came next, each only once."""
    if hit.turn is None or hit.match == "time" or hit.weak or hit.rank > _HITS_WITH_OUTCOME:
        return ""
    lines = ""
    for label, message in (("turn ended", hit.turn.reply), ("said next", hit.turn.next_prompt)):
        if message and message.id not in mentioned:
            mentioned.add(message.id)
            lines += f"\n({label}: {formatter.label(message.text, _SHORTEST)})"
    return lines


def _excerpt(query: ParsedQuery, hit: SearchHit, formatter: ContextFormatter, length: int) -> str:
    # Masked first: a cut through a key would leave a part that no longer looks like one.
    text = formatter.mask(hit.message.text)
    if len(text) <= length:
        return quoted(text)
    if text != hit.message.text:
        focus = hit.focus and tuple(len(formatter.mask(hit.message.text[:n])) for n in hit.focus)
        moved = (focus[0], focus[1]) if focus else None
        hit = replace(hit, message=replace(hit.message, text=text), focus=moved)
    start, end = excerpt(query, hit, length)
    end = min(end, start + length)
    return "…" * (start > 0) + quoted(text[start:end]) + "…" * (end < len(text))
