"""Put a query into English, word by word, when the archive does not know its language.

People ask in their own language about code and replies that are in English, and the default
embedding model reads only English.
"""

import re
from functools import cache

from msgspec.structs import replace

from indexing.index.catalog import ArchiveScope, MessageCatalog
from indexing.index.terms import SearchTerm, is_unspaced
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.languages import ENGLISH, LANGUAGES
from indexing.retrieval.query_terms import make_term
from indexing.retrieval.selection import SearchContext
from indexing.text.normalize import UNSPACED, fold

_SHORTEST_STEM = 4  # a shorter one takes only a plural ending
_LONGEST_ENDING = 6
_FEWEST_PROMPTS, _PROMPTS_SAMPLED = 5, 300


def translated(context: SearchContext, query: ParsedQuery, *, multilingual: bool) -> ParsedQuery:
    """Return the query in English with a note, or unchanged if it is not foreign to the archive.

    A `multilingual` model is still given the query as it was typed.
    """
    in_english, in_other = _stop_word_counts(query.gist)
    unknown = [
        term
        for term in query.terms
        if not term.required
        and not _is_said(context, _without_english_forms(term) if in_other > in_english else term)
    ]
    if 3 * len(unknown) <= len(query.terms) or not _is_foreign(query, unknown):
        return query
    english = {term: _english(context, term) for term in unknown}
    if not any(english.values()):
        return query
    terms: list[SearchTerm] = []
    dropped = []
    for term in query.terms:
        if words := english.get(term):
            terms += [make_term(context.catalog, word) for word in words]
        elif term not in english or _is_name(term) or context.tool_index.frequency(term):
            terms.append(term)
        else:
            dropped.append(term.text)
    gist = " ".join(dict.fromkeys(term.text for term in terms))
    note = f'No conversation has these words; searched in English for "{gist}".'
    if dropped:
        note += f' No translation is known for "{" ".join(dropped)}".'
    return replace(
        query.with_terms(tuple(dict.fromkeys(terms)), note),
        gist=query.gist if multilingual else gist,
        # Part of a query is not keywords: a message that has all of that part may be unrelated.
        question=query.question or bool(dropped),
    )


def foreign_prompt_share(catalog: MessageCatalog) -> float:
    """Return the fraction of recent prompts that are not in English; 0 if there are too few."""
    typed = tuple(
        n for n, attrs in catalog.message_attrs().items() if attrs.typed and not attrs.kind
    )
    refs = catalog.entries(ArchiveScope(attr_ids=typed), limit=_PROMPTS_SAMPLED, newest=True)
    starts = [message.text[:300] for _, message in catalog.read(refs)]

    def is_foreign(text: str) -> bool:
        english, other = _stop_word_counts(text)
        letters = [letter for letter in text if letter.isalpha()]
        non_latin = sum(letter > "\u024f" for letter in letters)
        accented = not english and not "".join(letters).isascii()
        return other > english + 1 or accented or 4 * non_latin > len(letters)

    return sum(map(is_foreign, starts)) / len(starts) if len(starts) >= _FEWEST_PROMPTS else 0


def _stop_word_counts(text: str) -> tuple[int, int]:
    """Count a text's English stop words, and those of the language that has the most."""
    words = re.findall(r"\w+", fold(text))
    english = sum(word in ENGLISH.function for word in words)
    return english, max(sum(word in one.function for word in words) for one in LANGUAGES)


def _without_english_forms(term: SearchTerm) -> SearchTerm:
    """Drop the English words that share a foreign word's stem: "line" for "líneas"."""
    from indexing.retrieval.spelling import is_english

    forms = tuple(form for form in term.forms if form in term.tokens or not is_english(form))
    return replace(term, forms=forms)


def _is_said(context: SearchContext, term: SearchTerm) -> bool:
    if term.tokens and len(term.tokens) > 2 and any(map(is_unspaced, term.tokens)):
        pairs = [SearchTerm(pair, "phrase", (pair,)) for pair in term.tokens if is_unspaced(pair)]
        return 2 * sum(bool(context.text_index.frequency(pair)) for pair in pairs) > len(pairs)
    return bool(context.text_index.frequency(term))


def _is_foreign(query: ParsedQuery, unknown: list[SearchTerm]) -> bool:
    """Return True if the script, the stop words or two long words show another language."""
    english, other = _stop_word_counts(query.gist)
    if other > english or not all(term.text.isascii() for term in unknown):
        return True
    long_words = [term.text for term in unknown if len(term.text) > 7 and term.text.isalpha()]
    return not english and sum(bool(_look_up(fold(word))) for word in long_words) > 1


def _is_name(term: SearchTerm) -> bool:
    """Return True for an acronym or a name in code, which is the same in every language."""
    return term.text.isascii() and not term.text[1:].replace("-", "").islower()


def _english(context: SearchContext, term: SearchTerm) -> list[str]:
    """Return the English words for a term: from the glossary, or else by its likeness to one."""
    words = []
    for run in re.findall(f"[{UNSPACED}]+|[^\\W{UNSPACED}]+", fold(term.text)):
        if is_unspaced(run):
            words += _segmented(run)
        elif any(map(is_unspaced, term.text)):
            words.append(run)
        elif not _is_name(term):
            words += _look_up(run, context) or _cognate(context, run)
    return words


def _look_up(word: str, context: SearchContext | None = None) -> list[str]:
    """Translate a word by its longest stem, and the rest of it too if it is a compound."""
    stems = _stems()
    for length in range(len(word), 1, -1):
        if (english := stems.get(word[:length])) is None:
            continue
        rest = word[length:]
        if length < _SHORTEST_STEM and rest not in ("", "s", "es"):
            break
        for start in range(min(5, len(rest) - _SHORTEST_STEM + 1)):  # "Sitzung-s-navigation"
            tail = rest[start:]
            if more := _look_up(tail, context) or (context and _cognate(context, tail)):
                return [english, *more]
        if len(rest) <= _LONGEST_ENDING:
            return [english]
    return []


def _cognate(context: SearchContext, word: str) -> list[str]:
    """Return the archive's word that differs from this one only by its ending, if there is one."""
    from indexing.text.languages.glossary import COGNATE_ENDINGS

    for ending, english in COGNATE_ENDINGS.items():
        if word.endswith(ending) and len(root := word.removesuffix(ending)) >= _SHORTEST_STEM:
            forms = [one + english + e for one in (root, root.replace("k", "c")) for e in ("", "e")]
            if found := context.text_index.vocabulary.among(forms):
                return found[:1]
    return []


def _segmented(run: str) -> list[str]:
    """Translate the longest known words of unspaced text, from left to right."""
    stems, words, start = _stems(), [], 0
    while start < len(run):
        end = next((n for n in range(len(run), start, -1) if run[start:n] in stems), None)
        if end:
            words.append(stems[run[start:end]])
        start = end or start + 1
    return words


@cache
def _stems() -> dict[str, str]:
    from indexing.text.languages.glossary import GLOSSARY

    rows = [line.split() for line in GLOSSARY.splitlines() if line]
    return {stem: english for english, *stems in reversed(rows) for stem in stems}
