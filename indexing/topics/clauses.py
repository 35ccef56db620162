"""Extract verbatim headlines, and sentences that state a decision, promise or correction."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from indexing.topics.cues import CONJUNCTIONS, has_cue, plain, subject_words

Kind = Literal["decision", "promise", "correction"]
KINDS: tuple[Kind, ...] = ("correction", "decision", "promise")
HEADLINE_LENGTH = 100
FLAG_LENGTH = 160
_ENOUGH_WORDS, _PLENTY_OF_WORDS = 2, 3
_HEADLINE_SENTENCES = 4
_CLAUSE_ENDS = (", ", "; ", ": ", " - ", " — ", " (", "、", *(f" {w} " for w in CONJUNCTIONS))


def sentences(text: str) -> Iterator[str]:
    """Yield a text's prose sentences, skipping code blocks, quotations, tables and output."""
    in_code = False
    for line in text.split("\n"):
        bare = line.strip()
        if bare.startswith(("```", "~~~")):
            in_code = not in_code
        elif bare and not in_code and bare[0] not in ">|<{}$":
            bare = re.sub(r"^(?:[-*•]|#+|\d+[.)])\s+", "", bare)
            for sentence in re.split(r"(?<=[.!?])(?<!\.[a-z]\.)\s+(?![a-z]\.)|(?<=[。！？])", bare):
                if _is_prose(sentence):
                    yield sentence.strip()


def headline(text: str) -> tuple[str, bool]:
    """Return a verbatim clause that represents a message, and whether it names a subject."""
    best, most = "", -1
    for sentence in islice(sentences(text), _HEADLINE_SENTENCES):
        clause = _clause(sentence)
        count = 0 if _only_announces(clause) else len(subject_words(clause))
        # The subject usually comes first, so a later sentence needs clearly more content words.
        if count > most + (most >= _ENOUGH_WORDS):
            best, most = clause, count
        if most >= _PLENTY_OF_WORDS:
            break
    first_line = text.strip().partition("\n")[0].strip()
    return best or shortened(first_line, HEADLINE_LENGTH), most >= _ENOUGH_WORDS


def opening(text: str) -> str:
    """Return the verbatim start of a reply's first paragraph that says something."""
    lines = [line for line in text.split("\n") if not line.startswith("#")]
    for sentence in islice(sentences("\n".join(lines)), _HEADLINE_SENTENCES):
        if len(subject_words(sentence)) >= _ENOUGH_WORDS:  # not "Excellent!"
            line = text[text.find(sentence) :].partition("\n")[0].strip()
            return shortened(line, FLAG_LENGTH)
    return shortened(text.strip().partition("\n")[0], FLAG_LENGTH)


def flagged_sentences(text: str) -> Iterator[tuple[Kind, str]]:
    """Yield each decision, promise and correction in a text, with its kind."""
    whole = plain(text)
    kinds = [kind for kind in KINDS if has_cue(whole, kind, anywhere=True)]
    for sentence in sentences(text) if kinds else ():
        words = plain(sentence)
        kind = next((kind for kind in kinds if has_cue(words, kind)), None)
        asks = sentence.rstrip("*_\"') ").endswith(("?", "？"))
        if kind and not asks and not has_cue(words, "unsure") and subject_words(sentence):
            yield kind, shortened(sentence, FLAG_LENGTH)


def shortened(text: str, length: int) -> str:
    """Cut a text at a clause boundary, or else at a word boundary, without adding an ellipsis."""
    if len(text) <= length:
        return text
    for stops, earliest in ((_CLAUSE_ENDS, 0.45), ((" ",), 0.5)):
        end = max(text.rfind(stop, 0, length + 1) for stop in stops)
        if end >= earliest * length:
            return text[:end].rstrip(" ,")
    return text[:length]


def _clause(sentence: str) -> str:
    """Return a sentence as a headline, without a lead-in such as "ok, thanks, by the way,"."""
    while (lead := re.match(r"(.{1,24}?)(?:[,:] +| [-—] |、)(?=\S)", sentence)) and (
        not subject_words(lead[1]) or has_cue(plain(lead[1]), "new_subject")
    ):
        sentence = sentence[lead.end() :]
    return shortened(sentence, HEADLINE_LENGTH)


def _only_announces(clause: str) -> bool:
    return len(clause) < 24 and has_cue(plain(clause), "new_subject")


def _is_prose(sentence: str) -> bool:
    start = sentence[:120]
    letters = sum(map(str.isalpha, start))
    spaced = " " in start or len(start) < 30 or not start.isascii()
    return spaced and letters > 0.55 * len(start)
