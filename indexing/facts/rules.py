"""Picking a person's own lasting statements out of what they typed, with no model."""

import re
from collections.abc import Iterator
from functools import cache

from indexing.facts.languages import LANGUAGES
from indexing.index.folding import fold
from indexing.secrets import mask_secrets

# Raise it when the rules change, so that old messages are read again.
VERSION = 1
_SENTENCE_LENGTH = 300
# Nobody types this much: of a longer message, only the first paragraph is taken as their own.
_TYPED_LENGTH = 2000
_NOT_PROSE = (
    r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)"
    r"|<([A-Za-z][\w-]*)[^<>\n]*>.*?</\2>|^(?: {4}|\t|[ \t]*(?:>|\$ |#|//|\|))[^\n]*"
)
# Where a pasted letter or log begins.
_PASTED = (
    r"(?m)^(?i:(?:from|subject|de|objet|asunto|件名) ?:|(?:dear|cher|chère|estimad[oa]) \w)"
    r"|^.{0,40}\b(?:WARN|WARNING|ERR|ERROR|INFO|DEBUG|FATAL|Traceback)\b"
)
_INTRODUCES_ONESELF = (
    r"remember|about me|in mind|\bmy (preferences|rules)|ground rules|retiens|sur moi|de moi"
    r"|recuerda|sobre mi|覚えて|私について"
)
# A quotation is skipped whole, so that a sentence never starts inside one.
_SENTENCE = (
    r"""(?:"[^"\n]*"|“[^”]*”|«[^»]*»|「[^」]*」|`[^`\n]*`"""
    r"|\b(?i:e\.g|i\.e|vs|mrs?|ms|dr|st|sra?)\.|[.!?](?=[^\s.!?])|[^.!?。！？\n])+[.!?。！？]*"
)


@cache
def _pattern(part: str) -> re.Pattern[str]:
    sources = [getattr(language, part) for language in LANGUAGES]
    either = "|".join("|".join(s) if isinstance(s, tuple) else s for s in sources)
    return re.compile(rf"(?:(?:{either})[\s,:;!、–—-]*)*" if part == "opening" else either)


def split_statements(text: str) -> tuple[list[str], list[str]]:
    """A message's lasting statements, verbatim, and the rest of its author's own sentences."""
    lasting, rest = [], []
    for sentence in _own_sentences(text):
        statement = _statement(sentence) if len(sentence) <= _SENTENCE_LENGTH else None
        if statement and mask_secrets(statement) == statement:
            lasting.append(statement)
        else:
            rest.append(sentence)
    return lasting, rest


def _own_sentences(text: str) -> Iterator[str]:
    prose = re.sub(_NOT_PROSE, "\n\n", text[: 10 * _TYPED_LENGTH])
    if pasted := re.search(_PASTED, prose):
        prose = prose[: pasted.start()]
    if len(prose) > _TYPED_LENGTH:
        prose = re.split(r"\n\s*\n", prose.strip(), maxsplit=1)[0]
        if len(prose) > _TYPED_LENGTH:
            return
    for match in re.finditer(_SENTENCE, prose):
        sentence = re.sub(r"^(?:[-*•]|\d+\)) +", "", match[0].strip())
        plain = _plain(sentence)
        if _pattern("borrowed").search(plain) and not _is_lasting(plain):
            return
        if plain.endswith(":") and not re.search(_INTRODUCES_ONESELF, plain):
            return
        if sentence:
            yield sentence
        # What follows "Make this shorter: ..." is more of the same.
        if ": " in plain and not (_is_lasting(plain) or re.search(_INTRODUCES_ONESELF, plain)):
            return


def _statement(sentence: str) -> str | None:
    """The sentence, or the part of it before a request: "I'm vegan, what can I cook?"."""
    for pause in re.finditer(r"(?:[,;、]| [–—-]|—)\s*(?:(?:so|donc|alors) )?| so ", sentence):
        before = sentence[: pause.start()]
        if _pattern("asking").match(_plain(sentence[pause.end() :])) and _is_lasting(
            _plain(before)
        ):
            return before.rstrip()
    return sentence if _is_lasting(_plain(sentence)) else None


def _is_lasting(plain: str) -> bool:
    if re.search(r"[?¿]|:$|か。?$", plain):
        return False
    opening = _pattern("opening").match(plain)
    starts = {0, opening.end() if opening else 0}
    if any(_pattern("remember").match(plain, start) for start in starts):
        return True
    if _pattern("passing").search(plain):
        return False
    return any(_pattern("lasting").match(plain, start) for start in starts)


def _plain(sentence: str) -> str:
    return " ".join(fold(sentence).replace("’", "'").lstrip("¡").split())
