"""Expand a query word to the words that share its stem, since the index is not stemmed."""

from functools import cache
from itertools import islice

from indexing.index.catalog import MessageCatalog
from indexing.index.schema import FTS_TEXT, FTS_TOOLS
from indexing.index.vocabulary import Vocabulary, vocabulary_of
from indexing.text.labels import common_start
from indexing.text.languages.english import INFLECTIONS
from indexing.text.stemming import is_cyrillic, possible_stems, stem

_MIN_STEM_LENGTH = 3
_MAX_WORDS_COMPARED = 400


def forms_of(
    catalog: MessageCatalog, word: str, languages: tuple[str, ...] = ()
) -> tuple[str, ...]:
    """Return a folded word and its possible inflections. Non-words among them match nothing."""
    if not word.isalpha() or len(word) > 40:
        return (word,)
    forms = {word}
    if is_cyrillic(word):
        for table in (FTS_TEXT, FTS_TOOLS):
            forms.update(_archived_forms(vocabulary_of(catalog, table), word, "ru"))
    elif word.isascii():
        forms.update(_english_forms(word))
        for language in set(languages) - {"en", "ko", "ru"}:
            forms.update(_archived_forms(vocabulary_of(catalog, FTS_TEXT), word, language))
    return tuple(sorted(forms))


def _archived_forms(vocabulary: Vocabulary, word: str, language: str) -> list[str]:
    """Return the archive's words that share the word's stem."""
    stems = possible_stems(word, language)
    start = common_start([word, *stems])
    if len(start) < _MIN_STEM_LENGTH:
        return []
    if len(start) > _MIN_STEM_LENGTH + 1:
        start = start[:-1]  # an ending may change the last letter: cheval, chevaux
    words = islice(vocabulary.starting(start), _MAX_WORDS_COMPARED)
    return [other for other in words if stems & possible_stems(other, language)]


def _english_forms(word: str) -> set[str]:
    family = _families().get(word, [word])
    forms = {*family, *_same_stem(word)}
    if family[0] != word:
        return forms.union(_same_stem(family[0]))
    return forms.union(*(_families()[form] for form in _families().keys() & forms))


def _same_stem(word: str) -> list[str]:
    """Return the English forms that share the word's stem.

    They are generated, since code gives an English stem too many continuations to read.
    """
    root = stem(word)
    if len(root) < _MIN_STEM_LENGTH:
        return []
    starts = {root, root + root[-1], root[:-1] if root[-1] in "eil" else root}
    candidates = [root, *(start + end for start in starts for end in INFLECTIONS.suffixes.split())]
    return [candidate for candidate in candidates if stem(candidate) == root]


@cache
def _families() -> dict[str, list[str]]:
    """Map each irregular English form to all forms of its word, base form first."""
    families = (family.split(",") for family in INFLECTIONS.irregular.split())
    return {form: family for family in families for form in family}
