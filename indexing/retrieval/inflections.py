"""The forms that count as one word. The index is not stemmed, so a query spells them out."""

from functools import cache

from indexing.index.catalog import MessageCatalog
from indexing.text.languages import all_languages

_INFLECTIONS = {one.code: one.inflections for one in all_languages() if one.inflections}
_ENGLISH = _INFLECTIONS["en"]
_SHORTEST_ROOT = 3


def forms_of(
    catalog: MessageCatalog, word: str, languages: tuple[str, ...] = ()
) -> tuple[str, ...]:
    """A folded word and its possible inflections. Most of them are no words, which costs little."""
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
                if len(root) >= _SHORTEST_ROOT:
                    forms.update(root + ending for ending in endings)
    return tuple(sorted(forms))


def _same_stem(catalog: MessageCatalog, word: str) -> list[str]:
    (stem,) = catalog.stems([word])
    if len(stem) < _SHORTEST_ROOT:  # "us", "use" and "used" share a stem; "us" is not meant
        return ["use", "uses", "used", "using"] if stem == "us" and word != "us" else []
    roots = {stem, stem + stem[-1], stem[:-1] if stem[-1] in "eil" else stem}
    candidates = [stem, *(root + end for root in roots for end in _ENGLISH.suffixes.split())]
    return [
        c for c, other in zip(candidates, catalog.stems(candidates), strict=True) if other == stem
    ]


@cache
def _families() -> dict[str, list[str]]:
    families = (family.split(",") for family in _ENGLISH.irregular.split())
    return {form: family for family in families for form in family}
