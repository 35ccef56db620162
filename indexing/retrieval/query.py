"""Parse a query. There are no syntax errors: whatever is not a filter or a time is a term."""

import re
from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from indexing.errors import LmemError
from indexing.index.terms import SearchTerm, any_term
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.filters import FILTERS, FilterBuilder, Sessions
from indexing.retrieval.ids import id_query
from indexing.retrieval.operators import (
    QUOTED,
    QUOTED_PATTERN,
    is_archived,
    looks_pasted,
    read_operators,
)
from indexing.retrieval.patterns import pattern_term
from indexing.retrieval.query_terms import GAP, bare_word, make_term, parse_terms, quoted_term
from indexing.text.normalize import fold

MAX_QUERY_LENGTH = 10_000
MAX_TERMS = 48
_PIECE = (
    rf"(?<!\S)(?P<negation>(?i:not):)?(?P<name>[A-Za-z]+):"
    rf'(?P<value>{QUOTED_PATTERN}|{QUOTED}|[^\s"]\S*)'
    rf"|(?<![A-Za-z0-9=(\[])(?P<quote>{QUOTED})"
)
_ERROR_REPORT = r'\bFile "[^"]+", line \d|(?m:^[\w.]*(?:Error|Exception): \S)'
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
    free = re.sub(r"[\x00\ud800-\udfff]", " ", text) if not text.isprintable() else text
    syntax = _Syntax(archive, free, now)
    free, builder = syntax.take_all(), syntax.builder
    if not as_words and free.strip():
        free = builder.take_time(free, other_languages=other_languages)
    scope = builder.scope(among)
    names = {fold(attrs.actor) for attrs in builder.message_attrs.values()} - _NOT_NAMES
    asks_about_work = builder.names_work and len(free.split()) > 1
    has_subject = bool(builder.phrases or syntax.terms or asks_about_work)
    parsed_terms = parse_terms(archive.catalog, free, names, may_be_empty=has_subject)
    terms = list(dict.fromkeys([*syntax.terms, *parsed_terms.terms]))
    if not parsed_terms.question and any(term.kind in ("any", "regex") for term in terms):
        terms = [replace(term, required=True) for term in terms]  # so that nothing is guessed
    if len(terms) > MAX_TERMS:
        half = MAX_TERMS // 2  # a traceback ends with its error
        terms = terms[:half] + terms[-half:]
        builder.notes.append(f"Only the first {half} and the last {half} words were searched for.")
    said = [one.text for t in syntax.terms for one in t.alternatives or (t,) if one.tokens]
    query = ParsedQuery(
        text,
        scope,
        phrase=" ".join(builder.phrases),
        words=tuple(term.text for term in terms),
        filters=tuple(syntax.filters),
        notes=tuple(dict.fromkeys(builder.notes)),
        terms=tuple(terms),
        excluded=tuple(syntax.excluded),
        only=builder.only,
        question=parsed_terms.question,
        speakers=tuple(parsed_terms.speakers),
        gist=" ".join([parsed_terms.gist, *said]).strip(),
        counted=builder.counted,
        paths=builder.paths,
    )
    if len(terms) == 1 and not as_words and free.strip() == terms[0].text:
        return id_query(archive.catalog, query) or query
    return query


class _Syntax:
    """Takes the operators, filters, patterns and quotations out of a query's text."""

    def __init__(self, archive: IndexedArchive, text: str, now: datetime | None) -> None:
        self.builder = FilterBuilder(archive, now, self._is_text)
        self.terms: list[SearchTerm] = []
        self.excluded: list[SearchTerm] = []
        self.filters: list[str] = []
        self._catalog = archive.catalog
        self._text = text

    def take_all(self) -> str:
        """Return the text that is left: plain words, and perhaps a time."""
        operators = read_operators(self._catalog, self._text, self.builder.is_time)
        self.builder.notes += operators.notes
        for operands in operators.alternatives:
            self.terms.append(any_term(tuple(map(self._term, operands))))
        free = operators.text
        if ":" in free or '"' in free or not free.isascii():
            free = re.sub(_PIECE, self._take, free)
        if (":" in free or "=" in free) and not looks_pasted(self._text):
            from indexing.retrieval.filter_hints import filter_hints

            hints = filter_hints(free)
            self.builder.notes += [hint for word, hint in hints if not self._is_text(word)]
        return free

    def _take(self, piece: re.Match[str]) -> str:
        """Record one filter, pattern or quotation, and return what takes its place."""
        if piece["quote"]:
            if value := piece["quote"][1:-1].strip():
                # In a pasted error the quotes are the program's, around what may differ next time.
                typed = not re.search(_ERROR_REPORT, self._text)
                self.terms.append(replace(quoted_term(value), required=typed))
            return f" {GAP} "
        name, written = piece["name"].lower(), piece["value"]
        value = written[1:-1].strip() if re.fullmatch(QUOTED, written) else written.rstrip(",;?")
        # Not file:///a.js, nor re::compile.
        is_filter = name in FILTERS and value and not written.startswith(("//", ":"))
        if piece["negation"] or name == "not":
            if not value:
                return piece[0]
            if not (is_filter and self.builder.exclude(name, value, piece[0])):
                self.excluded.append(self._term(piece[0][len("not:") :]))
        elif name == "re" and (pattern := self._pattern(piece[0])):
            self.terms.append(pattern)
            return f" {GAP} "
        elif not (is_filter and self.builder.add(name, value, piece[0])):
            return piece[0]
        self.filters.append(piece[0])
        return " "

    def _term(self, written: str) -> SearchTerm:
        """Return the term for an operand: a pattern, a quotation or a word."""
        if pattern := self._pattern(written):
            return pattern
        if re.fullmatch(QUOTED, unpunctuated := written.rstrip(",;?")):
            return quoted_term(unpunctuated[1:-1].strip() or written)
        return make_term(self._catalog, bare_word(written) or written)

    def _pattern(self, written: str) -> SearchTerm | None:
        """Return the term for `re:pattern`; None for anything else, or with a note if invalid."""
        if written[:3].lower() != "re:" or written[3:] in ("", '""') or written[3] == ":":
            return None
        pattern = written[3:]
        if re.fullmatch(f"...(?:{QUOTED_PATTERN}|{QUOTED})", written):
            pattern = pattern[1:-1]
        elif self._is_text(written):  # re:Invent
            self.builder.notes.append(f'"{written}" was searched for as text; quote a pattern.')
            return None
        try:
            return pattern_term(pattern)
        except ValueError as error:
            note = f"{written} is not a regular expression ({error}); it was searched for as text."
            self.builder.notes.append(note)
            return None

    def _is_text(self, written: str) -> bool:
        return looks_pasted(self._text) or is_archived(self._catalog, written)
