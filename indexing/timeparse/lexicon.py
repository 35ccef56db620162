"""Text into tokens, and tokens into the words of the language tables."""

import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

from indexing.text.languages import FULL_LANGUAGES
from indexing.text.languages.time_words import SIGNS, SURE
from indexing.timeparse import times
from indexing.timeparse.chart_parser import ChartEdge
from indexing.timeparse.numerals import ParsedNumber, read_digits

LANGUAGES = [language.time_words for language in FULL_LANGUAGES if language.time_words]
ANY_LANGUAGE = (1 << len(LANGUAGES)) - 1

# Scripts from U+2E80 on are written without spaces, so each character is a token.
_TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|[^ \t\r]")
_UNSPACED = "\u2e80"
_SPACED_LETTER = "q"
_SAME_AS = {"’": "'", "–": "-", "—": "-", "‐": "-", "−": "-", "〜": "~", "、": ",", "°": "o"}

_MEANINGS: dict[str, Any] = {
    "month": times.month,
    "weekday": times.weekday,
    "weekend": lambda _: times.weekday(5, days=2),
    "part": times.part_of_day,
    "season": times.season,
    "now": lambda _: times.now(),
    "shifted": lambda value: times.shifted(*value),
    "nth_part": lambda value: times.counted_from_now(times.part_of_day(value[1]), value[0]),
    "nth_weekend": lambda count: times.counted_from_now(times.weekday(5, days=2), count),
    "noon": times.clock,
    "recent": lambda value: times.past(times.Duration(*value)),
}


class TimeToken(NamedTuple):
    start: int
    end: int
    text: str


class _Folding(dict[int, str]):
    """Drops accents and widths, one character for one, so that offsets hold."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        base = unicodedata.normalize("NFKD", char)[0]
        if char.isspace():
            folded = "\n" if char == "\n" else " "
        elif base.isascii() and char not in "…²³¹½¼¾":
            folded = base
        elif char < _UNSPACED and char.isalpha():
            folded = _SPACED_LETTER  # keeps "Straße" one word, and in no table
        else:
            folded = _SAME_AS.get(char, char)
        self[code] = folded
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    return text if text.isascii() else text.translate(_FOLDING)


def is_unspaced(char: str) -> bool:
    return char >= _UNSPACED and char.isalpha()


def _is_ideograph(char: str) -> bool:
    return "\u4e00" <= char <= "\u9fff"


def tokenize(folded: str) -> list[TimeToken]:
    tokens: list[TimeToken] = []
    accented = False
    for found in _TOKEN.finditer(folded):
        (start, end), text = found.span(), found[0].lower()
        accent = "\u0300" <= text <= "\u036f"  # an accent typed as a character of its own
        if tokens and tokens[-1].end == start and (accent or (accented and text.isalpha())):
            tokens[-1] = TimeToken(
                tokens[-1].start, end, tokens[-1].text + ("" if accent else text)
            )
        else:
            tokens.append(TimeToken(start, end, text))
        accented = accent
    return tokens


# For each spelling, its tokens joined by spaces: (category, value, doubt) -> languages.
# A spelling that only begins longer ones has no senses.
_Senses = dict[tuple[str, Any, int], int]


@cache
def _dictionary() -> dict[str, _Senses]:
    dictionary: dict[str, _Senses] = {}
    tables = [(1 << n, table) for n, table in enumerate(LANGUAGES)]
    for bit, table in [*tables, (ANY_LANGUAGE, SIGNS)]:
        doubts = {
            w: doubt for doubt, words in table.ambiguous.items() for w in fold(words).split("|")
        }
        for category, entry in table.words.items():
            for value, words in entry.items() if isinstance(entry, dict) else [(True, entry)]:
                for word in fold(words).split("|"):
                    sense = (category, value, doubts.get(word, SURE))
                    for spelling in _spellings(word, dictionary):
                        senses = dictionary.setdefault(spelling, {})
                        senses[sense] = senses.get(sense, 0) | bit
    return dictionary


def _spellings(word: str, dictionary: dict[str, _Senses]) -> list[str]:
    """A word's hyphens and final dot are optional. Its beginnings enter the dictionary."""
    if len(word) == 1 or (word.isascii() and word.isalpha()):
        return [word]
    forms = {word, word.replace("-", " ")} if word[0] != "-" else {word}
    if word[-1] == "." and word[0] != ".":
        forms.add(word[:-1])
    spellings = []
    for form in forms:
        spelling, *others = _TOKEN.findall(form)
        for piece in others:
            dictionary.setdefault(spelling, {})
            spelling += " " + piece
        spellings.append(spelling)
    return spellings


def _meaning(category: str, value: Any, doubt: int) -> Any:
    if category in _MEANINGS:
        return _MEANINGS[category](value).doubted(doubt)
    if category == "sessions":
        return times.SessionOrdinals(value, value, doubt)
    if category == "duration":
        return times.Duration(*value)
    if category == "nth":
        return ParsedNumber(value)
    return doubt if category == "idiom" else value


def look_up(folded: str, tokens: list[TimeToken]) -> list[ChartEdge]:
    """Every known word and numeral, in order of its first token."""
    dictionary = _dictionary()
    token_ending = {token.end: n + 1 for n, token in enumerate(tokens)}
    edges: list[ChartEdge] = []
    word_end = 0
    for start, token in enumerate(tokens):
        if start < word_end:
            continue
        if "0" <= token.text[0] <= "9":
            edges += (
                ChartEdge(start, token_ending[end], category, value, ANY_LANGUAGE)
                for end, category, value in read_digits(folded, token.start, token.end)
                if end in token_ending
            )
        matches = []
        spelling, end = token.text, start + 1
        while (senses := dictionary.get(spelling)) is not None:
            if senses:
                matches.append((end, senses))
            if end == len(tokens):
                break
            spelling, end = f"{spelling} {tokens[end].text}", end + 1
        if matches and is_unspaced(token.text):
            # With no spaces to go by, the longest word wins: 時間 is not 時.
            word_end = max((e for e, s in matches if any(k[0] != "idiom" for k in s)), default=0)
            matches = [(end, senses) for end, senses in matches if end >= word_end]
        for end, senses in matches:
            for (category, value, doubt), languages in senses.items():
                if not (doubt and _in_compound(tokens, start, end)):
                    meaning = _meaning(category, value, doubt)
                    edges.append(ChartEdge(start, end, category, meaning, languages))
    return edges


def _in_compound(tokens: list[TimeToken], start: int, end: int) -> bool:
    """Whether an ideograph runs on into one that is no time word: the 朝 of 朝食."""
    if end == len(tokens) or tokens[end].start != tokens[end - 1].end or end - start > 1:
        return False
    following = tokens[end].text
    return (
        _is_ideograph(tokens[start].text)
        and _is_ideograph(following)
        and not _dictionary().get(following)
    )
