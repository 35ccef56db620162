"""Expand a query word to its inflected forms, since the index is not stemmed."""

from functools import cache

from indexing.index.catalog import MessageCatalog
from indexing.text.languages import all_languages

_INFLECTIONS = {one.code: one.inflections for one in all_languages() if one.inflections}
_ENGLISH = _INFLECTIONS["en"]
_MIN_ROOT_LENGTH = 3


def forms_of(
    catalog: MessageCatalog, word: str, languages: tuple[str, ...] = ()
) -> tuple[str, ...]:
    """Return a folded word and its possible inflections. Non-words among them match nothing."""
    if not (word.isascii() and word.isalpha()) or len(word) > 40:
        return (word,)
    family = _families().get(word, [word])
    forms = {*family, *_same_stem(catalog, word)}
    if family[0] != word:
        forms.update(_same_stem(catalog, family[0]))
    else:
        forms.update(*(_families()[form] for form in _families().keys() & forms))
    for language in _INFLECTIONS.keys() & languages:
        for paradigm in _INFLECTIONS[language].paradigms:
            endings = paradigm.split()
            for root in (word.removesuffix(end) for end in endings if word.endswith(end)):
                if len(root) >= _MIN_ROOT_LENGTH:
                    forms.update(root + ending for ending in endings)
    return tuple(sorted(forms))


def _same_stem(catalog: MessageCatalog, word: str) -> list[str]:
    """Return the candidate English forms that share the word's Porter stem."""
    (stem,) = catalog.stems([word])
    if len(stem) < _MIN_ROOT_LENGTH:  # "us", "use" and "used" share a stem; "us" is not meant
        return ["use", "uses", "used", "using"] if stem == "us" and word != "us" else []
    roots = {stem, stem + stem[-1], stem[:-1] if stem[-1] in "eil" else stem}
    candidates = [stem, *(root + end for root in roots for end in _ENGLISH.suffixes.split())]
    return [
        c for c, other in zip(candidates, catalog.stems(candidates), strict=True) if other == stem
    ]


@cache
def _families() -> dict[str, list[str]]:
    """Map each irregular English form to all forms of its word, base form first."""
    families = (family.split(",") for family in _ENGLISH.irregular.split())
    return {form: family for family in families for form in family}
