"""Parse a query. There are no syntax errors: whatever is not a filter or a time is a term."""

import re
from collections.abc import Callable
from datetime import datetime

from indexing.errors import LmemError
from indexing.index.terms import SearchTerm
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.filters import FILTERS, FilterBuilder, Sessions
from indexing.retrieval.query_terms import GAP, make_term, parse_terms, quoted_term
from indexing.text.normalize import fold

MAX_QUERY_LENGTH = 10_000
MAX_TERMS = 48
_QUOTED = r'"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」'
_PIECE = rf'(?<!\S)([A-Za-z]+):({_QUOTED}|[^\s"]\S*)|(?<![A-Za-z0-9=(\[])({_QUOTED})'
# Names that are roles as much as speakers: "the User table" is not about who spoke.
_NOT_NAMES = {"user", "assistant", "system", "tool", "ai"}


def parse_query(
    archive: IndexedArchive,
    text: str,
    *,
    now: datetime | None = None,
    as_words: bool = False,
    other_languages: bool = True,
    among: Callable[[], Sessions] | None = None,
) -> ParsedQuery:
    """Parse a query and resolve its time and filters against the archive.

    `as_words` skips time phrases. `other_languages` lets dateparser try, which is slow. "Last
    session" is counted `among` those sessions, which are looked up only if needed.
    """
    if len(text) > MAX_QUERY_LENGTH:
        raise LmemError(
            f"the query has {len(text):,} characters, and the limit is {MAX_QUERY_LENGTH:,}; "
            "search for a part of it"
        )
    builder = FilterBuilder(archive, now)
    quotes: list[SearchTerm] = []
    excluded: list[SearchTerm] = []
    filters: list[str] = []

    def take(piece: re.Match[str]) -> str:
        name, written = (piece[1] or "").lower(), piece[2] or piece[3]
        in_quotes = re.fullmatch(_QUOTED, written) is not None
        value = written[1:-1].strip() if in_quotes else written.rstrip(",;?")
        if not name:
            quotes.extend([quoted_term(value)] if value else [])
            return f" {GAP} "
        if name == "not" and value:
            excluded.append(quoted_term(value) if in_quotes else make_term(archive.catalog, value))
        elif not (name in FILTERS and value and builder.add(name, value, piece[0])):
            return piece[0]
        filters.append(piece[0])
        return " "

    free = re.sub(r"[\x00\ud800-\udfff]", " ", text) if not text.isprintable() else text
    if ":" in free or '"' in free or not free.isascii():
        free = re.sub(_PIECE, take, free)
    if not as_words and free.strip():
        free = builder.take_time(free, other_languages=other_languages)
    scope = builder.scope(among)
    names = {fold(attrs.actor) for attrs in builder.message_attrs.values()} - _NOT_NAMES
    parsed_terms = parse_terms(
        archive.catalog, free, names, may_be_empty=bool(builder.phrases or quotes)
    )
    terms = list(dict.fromkeys([*quotes, *parsed_terms.terms]))
    if len(terms) > MAX_TERMS:
        builder.notes.append(f"Only the first {MAX_TERMS} words were searched for.")
    return ParsedQuery(
        text,
        scope,
        phrase=" ".join(builder.phrases),
        words=tuple(term.text for term in terms[:MAX_TERMS]),
        filters=tuple(filters),
        notes=tuple(builder.notes),
        terms=tuple(terms[:MAX_TERMS]),
        excluded=tuple(excluded),
        only=builder.only,
        question=parsed_terms.question,
        speakers=tuple(parsed_terms.speakers),
        gist=" ".join([parsed_terms.gist, *(quote.text for quote in quotes)]).strip(),
        counted=builder.counted,
    )
