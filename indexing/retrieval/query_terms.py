"""Turn the free text of a query into search terms, dropping stop words and question phrasing."""

import re
from collections.abc import Collection
from unicodedata import category, normalize

import msgspec

from indexing.index.catalog import MessageCatalog
from indexing.index.terms import SearchTerm, is_unspaced, tokens_of
from indexing.retrieval.inflections import forms_of
from indexing.retrieval.languages import (
    ARTICLES,
    CLITICS,
    ENGLISH,
    FRENCH,
    GREETINGS,
    LANGUAGES,
    PARTICLES,
    UNSPACED_ASKING,
    QueryLanguage,
)
from indexing.text.normalize import fold, in_token
from indexing.text.stemming import is_hangul, without_korean_ending

# Placeholder for a quote or a filter that was removed from the text.
GAP = "\x00"
_OPENERS = "([{<'\"`‘“«¿¡*"
_CLOSERS = ")]}>'\"`’”».,;:!?…"
_WIDE_PUNCTUATION = str.maketrans(dict.fromkeys("、。，！？：；（）「」『』・", " "))


class QueryTerms(msgspec.Struct, frozen=True):
    """The search terms of a query, and what its wording says about the request."""

    terms: list[SearchTerm]
    question: bool
    speakers: list[str]
    """Folded names of the speakers that a question names, in its order."""
    gist: str
    """The text to embed: the query without speaker names, quotes and filters."""


def parse_terms(
    catalog: MessageCatalog, text: str, names: Collection[str], *, may_be_empty: bool
) -> QueryTerms:
    """Parse free text into search terms.

    `names` are the speakers' names, folded. `may_be_empty` is true if the query has other parts,
    such as a time or a filter, so that it is usable without any term.
    """
    whole, question = _split(text, sentence=may_be_empty)
    words = [part for word in whole for part in _without_clitics(word)]
    folded = [fold(word) for word in words]
    language = max(LANGUAGES, key=lambda one: _language_score(one, folded))
    # Without a time or a person, "resume from checkpoint" is keywords.
    asks = may_be_empty or not {"me", "we", "i"}.isdisjoint(folded)
    stock = _set_phrase_positions(folded) if asks else set()
    question = question or bool(stock)
    question = question or (len(words) > 2 and not language.opening.isdisjoint(folded))
    named = [question and w[0].isupper() and f in names for w, f in zip(words, folded, strict=True)]
    ignored = [
        named[position]
        or position in stock
        or word == GAP
        or _is_stop_word(word, plain, language, question)
        for position, (word, plain) in enumerate(zip(words, folded, strict=True))
    ]
    framing = [question and word in language.framing for word in folded]
    content = [not (a or b) for a, b in zip(ignored, framing, strict=True)]
    kept = [
        word
        for position, word in enumerate(words)
        if content[position]
        or (framing[position] and _is_subject(position, folded, content, language))
    ]
    if not kept and not may_be_empty:
        kept = [w for w, name, f in zip(words, named, framing, strict=True) if name or f]
        kept = kept or [word for word in whole if word != GAP]
    if not kept and not may_be_empty:
        kept = text.replace(GAP, " ").split()
    return QueryTerms(
        [make_term(catalog, word, language) for word in dict.fromkeys(kept)],
        question,
        list(dict.fromkeys(word for word, name in zip(folded, named, strict=True) if name)),
        " ".join(w for w, name in zip(words, named, strict=True) if not name and w != GAP),
    )


def make_term(catalog: MessageCatalog, word: str, language: QueryLanguage = ENGLISH) -> SearchTerm:
    """Return the search term for an unquoted word: a prefix, word, phrase or literal."""
    if is_hangul(fold(word[-3:])[-1:]):
        word = without_korean_ending(normalize("NFC", word))
    bare = word.rstrip("*")
    if bare != word and (tokens := tokens_of(bare)):
        return SearchTerm(word, "prefix", tokens, required=True)
    tokens, plain = tokens_of(word), fold(word)
    if tokens == (plain,) and not is_unspaced(plain):
        # An accent does not identify the language, but it rules out English.
        accented = language is ENGLISH and not word.isascii()
        forms = forms_of(catalog, plain, ("fr", "es") if accented else (language.code,))
        return SearchTerm(word, "word", tokens, forms)
    parts = plain.replace("’", "-").replace("'", "-").split("-")
    prose = all(part and all(map(in_token, part)) for part in parts)
    return SearchTerm(word, "phrase" if prose else "literal", tokens)


def quoted_term(text: str) -> SearchTerm:
    """Return the required, uninflected search term for quoted text."""
    tokens = tokens_of(text)
    alone = tokens == (fold(text),)
    return SearchTerm(text, "phrase" if alone else "literal", tokens, required=True)


def bare_word(piece: str) -> str:
    """Return a word without the punctuation around it."""
    word = piece.lstrip(_OPENERS).rstrip(_CLOSERS)
    if piece.startswith("*"):  # Markdown's emphasis, not a prefix
        word = word.rstrip("*")
    return word.removesuffix("(")


def _split(text: str, *, sentence: bool) -> tuple[list[str], bool]:
    """Return the words without sentence punctuation, and whether the text is a question."""
    question = text.rstrip(GAP + " ").endswith(("?", "？")) and len(text.split()) > 2
    if not text.isascii() and any(map(is_unspaced, text)):
        text, cuts = re.subn(UNSPACED_ASKING, " ", text.translate(_WIDE_PUNCTUATION).strip())
        question = question or cuts > 0
        if question or sentence:
            text = re.sub(PARTICLES, " ", text)
    words = []
    for piece in text.replace(GAP, f" {GAP} ").split():
        word = bare_word(piece)
        if word == GAP or tokens_of(word) or not (word.isascii() or _is_punctuation(word)):
            words.append(word)
    return words, question


def _is_punctuation(word: str) -> bool:
    return all(category(character)[0] in "PCZM" for character in word)


def _without_clitics(word: str) -> list[str]:
    """Split off or drop clitics: "Ana's" gives "Ana", and "l'index" gives "l" and "index"."""
    parts = word.replace("’", "'").split("'")
    if len(parts) > 1 and all(parts):
        if parts[-1].lower() == "t":
            return ["not"]
        if parts[0].lower() in CLITICS:
            return [parts[0].lower(), *_without_clitics("'".join(parts[1:]))]
        if parts[-1].lower() in CLITICS:
            return ["'".join(parts[:-1])]
    if "-" in word:
        parts = fold(word).split("-")
        if all(part in FRENCH.function or part in FRENCH.asking for part in parts):
            return word.split("-")
    return [word]


def _set_phrase_positions(words: list[str]) -> set[int]:
    """Return the positions of set phrases like "where we left off" at the start of a query.

    Later in a sentence they may be its subject: "the script should resume from a checkpoint".
    """
    positions: set[int] = set()
    leading: set[int] = set()
    for start, word in enumerate(words):
        for end in range(start + 1, min(start + 5, len(words)) + 1):
            if any("+".join(words[start:end]) in language.stock for language in LANGUAGES):
                positions.update(range(start, end))
        is_function_word = word in GREETINGS or any(
            word in language.function for language in LANGUAGES
        )
        if not (is_function_word or start in positions):
            # Before a subject, one word alone is a subject too: "resume upload".
            return positions | leading if len(positions) > 1 else set()
        if word in GREETINGS:
            leading.add(start)
    return positions and positions | leading


def _language_score(language: QueryLanguage, words: list[str]) -> float:
    """Count a language's stop words and asking words in a query. English wins ties."""
    known = sum(word in language.function or word in language.asking for word in words)
    return known + (0.5 if language is ENGLISH else 0)


def _is_stop_word(word: str, plain: str, language: QueryLanguage, question: bool) -> bool:
    if len(word) > 1 and word.isupper() and plain not in language.opening and not question:
        return False  # an acronym or a keyword: IT, WHERE
    if plain in language.function:
        return True
    return plain in language.asking and (question or plain.endswith(("ed", "said")))


def _is_subject(
    position: int, words: list[str], content: list[bool], language: QueryLanguage
) -> bool:
    """Return whether a framing word such as "session" is part of the subject here."""
    following = words[position + 1 : position + 2]
    if following == ["of"]:
        return False
    before = [word for word in words[max(position - 2, 0) : position] if word not in ARTICLES]
    introduced = bool(before) and before[-1] in language.about
    return introduced or any(content[max(position - 1, 0) : position + 2])
