"""From the free text of a query to its search terms."""

import re
from collections.abc import Collection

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

# Stands where a quote or a filter was taken out.
GAP = "\x00"
_OPENERS = "([{<'\"`‘“«¿¡*"
_CLOSERS = ")]}>'\"`’”».,;:!?…"
_WIDE_PUNCTUATION = str.maketrans(dict.fromkeys("、。，！？：；（）「」『』・", " "))


class QueryTerms(msgspec.Struct, frozen=True):
    terms: list[SearchTerm]
    question: bool
    speakers: list[str]
    """Folded names of the speakers that a question names, in its order."""
    gist: str


def parse_terms(
    catalog: MessageCatalog, text: str, names: Collection[str], *, may_be_empty: bool
) -> QueryTerms:
    """`names` are the speakers', folded. `may_be_empty`: the query says something besides this."""
    whole, question = _split(text, sentence=may_be_empty)
    words = [part for word in whole for part in _without_clitics(word)]
    folded = [fold(word) for word in words]
    language = max(LANGUAGES, key=lambda one: _evidence(one, folded))
    # Without a time or a person, "resume from checkpoint" is keywords.
    asks = may_be_empty or not {"me", "we", "i"}.isdisjoint(folded)
    stock = _stock_places(folded) if asks else set()
    question = question or bool(stock)
    question = question or (len(words) > 2 and not language.opening.isdisjoint(folded))
    named = [question and w[0].isupper() and f in names for w, f in zip(words, folded, strict=True)]
    idle = [
        named[place]
        or place in stock
        or word == GAP
        or _is_stop_word(word, plain, language, question)
        for place, (word, plain) in enumerate(zip(words, folded, strict=True))
    ]
    framing = [question and word in language.framing for word in folded]
    content = [not (a or b) for a, b in zip(idle, framing, strict=True)]
    kept = [
        word
        for place, word in enumerate(words)
        if content[place] or (framing[place] and _is_subject(place, folded, content, language))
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
    bare = word.rstrip("*")
    if bare != word and (tokens := tokens_of(bare)):
        return SearchTerm(word, "prefix", tokens, required=True)
    tokens, plain = tokens_of(word), fold(word)
    if tokens == (plain,) and not is_unspaced(plain):
        # An accent tells no language from another, but it does rule out English.
        accented = language is ENGLISH and not word.isascii()
        forms = forms_of(catalog, plain, ("fr", "es") if accented else (language.code,))
        return SearchTerm(word, "word", tokens, forms)
    parts = plain.replace("’", "-").replace("'", "-").split("-")
    prose = all(part and all(map(in_token, part)) for part in parts)
    return SearchTerm(word, "phrase" if prose else "literal", tokens)


def quoted_term(text: str) -> SearchTerm:
    tokens = tokens_of(text)
    alone = tokens == (fold(text),)
    return SearchTerm(text, "phrase" if alone else "literal", tokens, required=True)


def _split(text: str, *, sentence: bool) -> tuple[list[str], bool]:
    """The words without the sentence's punctuation, and whether they were put as a question."""
    question = text.rstrip(GAP + " ").endswith(("?", "？")) and len(text.split()) > 2
    if not text.isascii() and any(map(is_unspaced, text)):
        text, cuts = re.subn(UNSPACED_ASKING, " ", text.translate(_WIDE_PUNCTUATION).strip())
        question = question or cuts > 0
        if question or sentence:
            text = re.sub(PARTICLES, " ", text)
    words = []
    for piece in text.replace(GAP, f" {GAP} ").split():
        word = piece.lstrip(_OPENERS).rstrip(_CLOSERS)
        if piece.startswith("*"):  # Markdown's emphasis, not a prefix
            word = word.rstrip("*")
        if word.endswith("("):
            word = word[:-1]
        if word == GAP or tokens_of(word) or not (word.isascii() or _is_punctuation(word)):
            words.append(word)
    return words, question


def _is_punctuation(word: str) -> bool:
    from unicodedata import category

    return all(category(character)[0] in "PCZM" for character in word)


def _without_clitics(word: str) -> list[str]:
    """ "Ana's" is about Ana, "l'index" about the index, and "est-ce" about nothing."""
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


def _stock_places(words: list[str]) -> set[int]:
    """The words of "where we left off" and the like, where nothing but small words leads to them.

    Later in a sentence they may be its subject: "the script should resume from a checkpoint".
    """
    places: set[int] = set()
    leading: set[int] = set()
    for start, word in enumerate(words):
        for end in range(start + 1, min(start + 5, len(words)) + 1):
            if any("+".join(words[start:end]) in language.stock for language in LANGUAGES):
                places.update(range(start, end))
        small = word in GREETINGS or any(word in language.function for language in LANGUAGES)
        if not (small or start in places):
            # Before a subject, one word alone is a subject too: "resume upload".
            return places | leading if len(places) > 1 else set()
        if word in GREETINGS:
            leading.add(start)
    return places and places | leading


def _evidence(language: QueryLanguage, words: list[str]) -> float:
    """English wins unless another language has clearly more of its small words here."""
    known = sum(word in language.function or word in language.asking for word in words)
    return known + (0.5 if language is ENGLISH else 0)


def _is_stop_word(word: str, plain: str, language: QueryLanguage, question: bool) -> bool:
    if len(word) > 1 and word.isupper() and plain not in language.opening and not question:
        return False  # an acronym or a keyword: IT, WHERE
    if plain in language.function:
        return True
    return plain in language.asking and (question or plain.endswith(("ed", "said")))


def _is_subject(place: int, words: list[str], content: list[bool], language: QueryLanguage) -> bool:
    following = words[place + 1 : place + 2]
    if following == ["of"]:
        return False
    before = [word for word in words[max(place - 2, 0) : place] if word not in ARTICLES]
    introduced = bool(before) and before[-1] in language.about
    return introduced or any(content[max(place - 1, 0) : place + 2])
