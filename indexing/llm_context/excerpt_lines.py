"""What a search found, as verbatim, timestamped excerpts."""

from msgspec.structs import replace

from indexing.llm_context.quoting import ContextFormatter, quoted, size
from indexing.retrieval.answer import ParsedQuery, SearchHit, SearchResult
from indexing.retrieval.excerpts import excerpt

_SHORTEST = 120
_FOOTER_ROOM = 90


def how_read(query: ParsedQuery, quoter: ContextFormatter) -> str:
    """The words and the range that a query was taken to mean."""
    parts = [quoter.label(" ".join(query.words + query.filters), 100)]
    if query.phrase:
        edges = (query.scope.start, query.scope.end)
        start, end = ("…" if ms is None else quoter.time(ms) for ms in edges)
        span = f" = {start} to {end}" if edges != (None, None) else ""
        parts.append(f'"{quoter.label(query.phrase, 40)}"{span}')
    return "; ".join(filter(None, parts)) or "everything"


def excerpt_lines(
    answer: SearchResult, quoter: ContextFormatter, room: int, *, longest: int, with_project: bool
) -> list[str]:
    """The best hits that fit, in time order, and how many more there are."""
    room -= _FOOTER_ROOM
    kept: list[tuple[SearchHit, str]] = []
    for hit in sorted(answer.hits, key=lambda hit: hit.rank):
        heading = quoter.heading(
            hit.entry.ts,
            hit.message,
            quoter.folder(hit.message.project) if with_project else "",
            "outside the time asked for" if hit.outside else "",
            "weak match" if hit.weak else "",
        )
        length = min(longest, room - len(heading) - 4)
        if length < min(_SHORTEST, len(hit.message.text)):
            break
        kept.append((hit, f"{heading}\n{_excerpt(answer.query, hit, quoter, length)}"))
        room -= size([kept[-1][1]])
    kept.sort(key=lambda pair: pair[0].entry.order)
    lines = [text for _, text in kept]
    if (more := answer.total - len(kept)) > 0:
        least = "At least " * answer.more
        lines.append(f"{least}{more:,} more left out; a narrower `recall` in lmem finds them.")
    return lines


def _excerpt(query: ParsedQuery, hit: SearchHit, quoter: ContextFormatter, length: int) -> str:
    # Masked first: a cut through a key would leave a part that no longer looks like one.
    text = quoter.mask(hit.message.text)
    if len(text) <= length:
        return quoted(text)
    if text != hit.message.text:
        focus = hit.focus and tuple(len(quoter.mask(hit.message.text[:n])) for n in hit.focus)
        moved = (focus[0], focus[1]) if focus else None
        hit = replace(hit, message=replace(hit.message, text=text), focus=moved)
    start, end = excerpt(query, hit, length)
    end = min(end, start + length)
    return "…" * (start > 0) + quoted(text[start:end]) + "…" * (end < len(text))
