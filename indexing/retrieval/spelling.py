"""Correcting a word that the archive never holds to one that it does."""

from itertools import islice
from string import ascii_lowercase

from msgspec.structs import replace

from indexing.embeddings.model_files import dictionary
from indexing.index.fts import FtsTable, KeyRange
from indexing.index.terms import SearchTerm
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.query_terms import make_term
from indexing.retrieval.selection import SearchContext

_SHORTEST, _LONGEST = 4, 30
_TWO_SLIPS_FROM = 8  # letters
_MAX_CORRECTIONS = 4
_NEIGHBOURS = 150


def corrected(context: SearchContext, query: ParsedQuery) -> ParsedQuery:
    unknown = [term for term in query.terms if _is_unknown(context, term)]
    typed, strangers = query, len(unknown)
    for term in unknown[:_MAX_CORRECTIONS]:
        if is_english(term.tokens[0]):
            continue  # a word that nobody used is no slip: "horse" is not "house"
        may_be_unfinished = query.text.endswith(term.text)
        if spelling := _spelling(context, term.tokens[0], may_be_unfinished):
            better = replace(make_term(context.catalog, spelling), required=False)
            terms = tuple(dict.fromkeys(better if one == term else one for one in query.terms))
            note = f'No message has "{term.text}"; searched for "{spelling}" instead.'
            gist = query.gist.replace(term.text, spelling.rstrip("*"))
            query = replace(query.with_terms(terms, note), gist=gist)
            strangers -= 1
    # Mostly unknown words are another language, which meaning may still find as it was typed.
    return typed if 2 * strangers > len(typed.terms) else query


def _is_unknown(context: SearchContext, term: SearchTerm) -> bool:
    if term.kind != "word" or not term.text.isalpha():
        return False
    known = context.said.phrases(term) or context.output.phrases(term)
    return _SHORTEST <= len(term.text) <= _LONGEST and not known


def is_english(word: str) -> bool:
    """Whether the default model's tokenizer, if it is here, lists the word or its plain form."""
    known = dictionary()
    roots = {word.removesuffix(ending) for ending in ("", "s", "es", "d", "ed", "ing")}
    return any(f'"{root}":'.encode() in known for root in roots if len(root) > 2)


def _spelling(context: SearchContext, word: str, may_be_unfinished: bool) -> str | None:
    slips = _one_slip_from(word)
    tables = (context.said, context.output)
    for table in tables:
        near = table.vocabulary.among(slips)
        if may_be_unfinished and (longer := next(table.vocabulary.starting(word), None)):
            return longer if [longer] == near else word + "*"
        if near:
            swapped = [other for other in near if sorted(other) == sorted(word)]
            return _commonest(table, swapped or near)
    if len(word) >= _TWO_SLIPS_FROM:
        for table in tables:
            others = islice(table.vocabulary.starting(word[:4]), _NEIGHBOURS)
            near = [other for other in others if abs(len(other) - len(word)) <= 2]
            if near := [other for other in near if not slips.isdisjoint(_one_slip_from(other))]:
                return _commonest(table, near)
    return None


def _one_slip_from(word: str) -> set[str]:
    """A letter dropped, added, changed or swapped with the next."""
    letters = set(word).union(ascii_lowercase if word.isascii() else _alphabet_near(word[0]))
    slips = set()
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        slips.add(head + tail[1:2] + tail[:1] + tail[2:])
        slips.update(head + letter + tail for letter in letters)
        if len(word) > _SHORTEST:  # too many short words are a letter apart
            slips.add(head + tail[1:])
            slips.update(head + letter + tail[1:] for letter in letters)
    return slips - {word}


def _alphabet_near(letter: str) -> list[str]:
    """Greek and Cyrillic letters lie together in Unicode."""
    around = map(chr, range(max(ord(letter) - 32, 0), ord(letter) + 32))
    return [other for other in around if other.islower()]


def _commonest(table: FtsTable, words: list[str]) -> str:
    return max(words, key=lambda word: table.count(f'"{word}"', KeyRange(), 1000))
