"""Match the cue phrases of `TopicCues`, and extract the words that identify a subject."""

import re
from functools import cache

from indexing.text.languages import FULL_LANGUAGES
from indexing.text.normalize import fold
from indexing.text.stemming import stem

_CUES = [language.topic_cues for language in FULL_LANGUAGES if language.topic_cues]
CONJUNCTIONS = [word for cues in _CUES for word in cues.conjunctions.split()]
_PUNCTUATION = dict.fromkeys(map(ord, '.!?;:()[]{}"*_¿¡«»“”—–\t\r\n\u00a0'), " ")


def plain(text: str) -> str:
    """Normalize text for `has_cue`: folded, unpunctuated, with a space around every word."""
    words = fold(text).translate(_PUNCTUATION).replace("’", "'").replace(",", " , ").split()
    return f" {' '.join(words)} "


def has_cue(plain_text: str, cue: str, *, anywhere: bool = False) -> bool:
    """Return whether text from `plain` contains a phrase of the `TopicCues` field named `cue`.

    With `anywhere`, phrases anchored to the start of a sentence match at any position.
    """
    for phrase, opens in _phrases(cue, plain_text.isascii()):
        if phrase in plain_text and (anywhere or not opens or plain_text.find(phrase) <= 1):
            return True
    return False


def split_at_cue(sentence: str, cue: str) -> tuple[str, str] | None:
    """Return the text before and after a cue's first phrase; None if the sentence has none."""
    words = plain(sentence)
    found = [phrase for phrase, _ in _phrases(cue, words.isascii()) if phrase in words]
    if not found:
        return None
    phrase = min(found, key=lambda phrase: (words.find(phrase), -len(phrase)))
    # The sentence's own characters keep names such as cart.py whole.
    start = sentence.lower().find(phrase.strip())
    text, start = (sentence, start) if start >= 0 else (words, words.find(phrase.strip()))
    return text[:start].strip(), text[start + len(phrase.strip()) :].strip()


def cue_phrases(plain_text: str, cue: str) -> set[str]:
    """Return the phrases of a cue that text from `plain` contains."""
    return {
        phrase
        for phrase, opens in _phrases(cue, plain_text.isascii())
        if phrase in plain_text and (not opens or plain_text.find(phrase) <= 1)
    }


def subject_words(text: str) -> set[str]:
    """Return a text's content words, stemmed."""
    folded = fold(text).replace("’", "'")
    filler = _filler()
    words = {
        word.rpartition("'")[2] if word[1] == "'" else word
        for word in re.findall(r"[^\W\d_][^\W_]*'?[^\W_]+", folded)
        if word not in filler
    }
    if not folded.isascii():
        for run in [word for word in words if max(word) >= "\u3000"]:
            words.remove(run)
            # Hiragana is mostly grammar; the rest counts in pairs of characters.
            for piece in re.findall("[a-z]+|[^\x00-\u309f]+", run):
                pairs = (piece[i : i + 2] for i in range(len(piece) - 1))
                words.update([piece] if piece.isascii() else pairs)
    return {stem(word) for word in words - filler if len(word) > 1}


@cache
def _phrases(cue: str, spaced_only: bool) -> list[tuple[str, bool]]:
    found = []
    for language in _CUES:
        if language.spaced or not spaced_only:
            for phrase in filter(None, getattr(language, cue).split("|")):
                words = phrase.removeprefix("^").replace(",", " ,")
                found.append((f" {words} " if language.spaced else words, phrase[0] == "^"))
    return found


@cache
def _filler() -> frozenset[str]:
    return frozenset(word for language in _CUES for word in language.filler.split())
