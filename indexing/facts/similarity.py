"""Comparing statements by their words. A change here needs a new `ledger.SNAPSHOT_VERSION`."""

import re
from collections.abc import Sequence

from indexing.text.normalize import fold, pairs, spell_symbols

NOT = "!"
_EMPTY = """a an the i im me my mine we our us you your it its is am are be m s re ve ll d do does
    have has to of in on at for with and that this these those so very really also too just still
    now please remember note btw fyi actually what which how can could would should will user
    je j moi mon ma mes nous notre tu te toi vous le la les l un une des du de et en au aux que qu
    ce c est suis ai tres vraiment aussi pour avec dans sur souviens rappelle retiens pas
    yo mi mis el los las unos una del al y es soy estoy tengo muy tambien para por con recuerda"""
_NEGATIONS = "not no never cannot t dont cant without ne n jamais sans nunca ni sin"
_SAME_THING = {
    "like": "love loves likes prefer prefers enjoy enjoys aime adore prefere gusta gustan "
    "encanta encantan prefiero",
    "liv": "live lives living moved based habite vis demenage vivo mude",
    "": _EMPTY + " don doesn",
    NOT: _NEGATIONS,
}
_MEANINGS = {word: same for same, words in _SAME_THING.items() for word in words.split()}
_ENDINGS = ("ing", "ed", "s", "ic", "e", "i", "y")
# Words that most facts have, and so say nothing of their subject.
_WEAK = frozenset({NOT, "like", "use", "using", "alwa", "toujour", "siempr", "want", "好き"})

# Scripts without spaces are a run of anything from Thai on: compiling their ranges takes 5 ms.
_WORD = re.compile(r"[^\W_]+")
_JAPANESE_FILLER = "覚えて(おいて|いて)?(ください)?|私[はがの]|僕[はがの]|です|があります|がある"
_JAPANESE_NEGATION = "(では|じゃ)?(ありません|ません|ない)"


def terms(text: str) -> list[str]:
    """The words that carry a statement's sense, in order, with NOT for each negation."""
    folded = spell_symbols(fold(text))
    unspaced = not folded.isascii() and max(folded) >= "\u3040"
    if unspaced:
        folded = re.sub(_JAPANESE_NEGATION, " not ", re.sub(_JAPANESE_FILLER, " ", folded))
        folded = re.sub("[a-z0-9]+", r" \g<0> ", re.sub("[はがをのにでも]", " ", folded))
    found: list[str] = []
    for word in _WORD.findall(folded):
        if unspaced and word[0] >= "\u3040":
            found += pairs(word) or [word]
        elif term := _MEANINGS[word] if word in _MEANINGS else _stem(word):
            found.append(term)
    return found


def subject(words: Sequence[str]) -> set[str]:
    return set(words) - _WEAK


def same_statement(one: Sequence[str], other: Sequence[str]) -> bool:
    """Order counts once there is enough to reverse: tabs over spaces, spaces over tabs."""
    if len(one) <= 2:
        return bool(one) and sorted(one) == sorted(other)
    return one == other


def adds_nothing(new: Sequence[str], old: Sequence[str]) -> bool:
    remaining = iter(old)
    return new.count(NOT) == old.count(NOT) and all(word in remaining for word in new)


def similarity(one: set[str], other: set[str]) -> float:
    """From 0 to 1, on the scale of an embedding's cosine: half the words in common gives 0.7."""
    shared = len(one & other)
    return float((shared / (len(one) * len(other)) ** 0.5) ** 0.5) if shared else 0.0


def _stem(word: str) -> str:
    for ending in _ENDINGS:
        shortest = 3 if ending == "s" else 4
        if word.endswith(ending) and len(word) - len(ending) >= shortest and word[-2:] != "ss":
            word = word.removesuffix(ending)
    return word
