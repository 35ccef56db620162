"""Tokenize text and look the tokens up in the languages' time words."""

import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

from indexing.text.languages import FULL_LANGUAGES
from indexing.text.languages.time_words import SIGNS, UNAMBIGUOUS
from indexing.timeparse import times
from indexing.timeparse.chart_parser import ChartEdge
from indexing.timeparse.numerals import ParsedNumber, read_digits

LANGUAGES = [language.time_words for language in FULL_LANGUAGES if language.time_words]
ANY_LANGUAGE = (1 << len(LANGUAGES)) - 1

# Scripts from U+2E80 on are written without spaces, so each character is a token.
_TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|[^ \t\r]")
_CJK_START = "\u2e80"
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
    """A lower-cased token and its offsets in the text."""

    start: int
    end: int
    text: str


class _Folding(dict[int, str]):
    """A `str.translate` table that computes each character's folded form on first use."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        base = unicodedata.normalize("NFKD", char)[0]
        if char.isspace():
            folded = "\n" if char == "\n" else " "
        elif base.isascii() and char not in "…²³¹½¼¾":
            folded = base
        elif char < _CJK_START and char.isalpha():
            folded = _SPACED_LETTER  # keeps "Straße" one word, and in no table
        else:
            folded = _SAME_AS.get(char, char)
        self[code] = folded
        return folded


_FOLDING = _Folding()


def fold_keeping_offsets(text: str) -> str:
    """Remove accents and width differences, one character for one.

    Unlike `normalize.fold`, it keeps case and never changes the length, so offsets stay valid.
    """
    return text if text.isascii() else text.translate(_FOLDING)


def is_cjk_letter(char: str) -> bool:
    """Return whether a letter lies at or beyond the CJK blocks, where each is its own token."""
    return char >= _CJK_START and char.isalpha()


def _is_ideograph(char: str) -> bool:
    return "\u4e00" <= char <= "\u9fff"


def tokenize(folded: str) -> list[TimeToken]:
    """Split folded text into runs of digits, runs of ASCII letters and single other characters."""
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


# For each spelling, its tokens joined by spaces: (category, value, flags) -> languages.
# A spelling that only begins longer ones has no entries.
_Entries = dict[tuple[str, Any, int], int]


@cache
def _dictionary() -> dict[str, _Entries]:
    dictionary: dict[str, _Entries] = {}
    tables = [(1 << n, table) for n, table in enumerate(LANGUAGES)]
    for bit, table in [*tables, (ANY_LANGUAGE, SIGNS)]:
        flags_by_word = {
            w: ambiguity
            for ambiguity, words in table.ambiguous.items()
            for w in fold_keeping_offsets(words).split("|")
        }
        for category, entry in table.words.items():
            for value, words in entry.items() if isinstance(entry, dict) else [(True, entry)]:
                for word in fold_keeping_offsets(words).split("|"):
                    key = (category, value, flags_by_word.get(word, UNAMBIGUOUS))
                    for spelling in _spellings(word, dictionary):
                        entries = dictionary.setdefault(spelling, {})
                        entries[key] = entries.get(key, 0) | bit
    return dictionary


def _spellings(word: str, dictionary: dict[str, _Entries]) -> list[str]:
    """Return a word's spellings with and without hyphens and final dot, and register prefixes."""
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


def _meaning(category: str, value: Any, ambiguity: int) -> Any:
    if category in _MEANINGS:
        return _MEANINGS[category](value).with_ambiguity(ambiguity)
    if category == "sessions":
        return times.SessionOrdinals(value, value, ambiguity)
    if category == "duration":
        return times.Duration(*value)
    if category == "nth":
        return ParsedNumber(value)
    return ambiguity if category == "idiom" else value


def look_up(folded: str, tokens: list[TimeToken]) -> list[ChartEdge]:
    """Return an edge for every known word and numeral, ordered by first token."""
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
        while (entries := dictionary.get(spelling)) is not None:
            if entries:
                matches.append((end, entries))
            if end == len(tokens):
                break
            spelling, end = f"{spelling} {tokens[end].text}", end + 1
        if matches and is_cjk_letter(token.text):
            # With no spaces to go by, the longest word wins: 時間 is not 時.
            word_end = max((e for e, s in matches if any(k[0] != "idiom" for k in s)), default=0)
            matches = [(end, entries) for end, entries in matches if end >= word_end]
        for end, entries in matches:
            for (category, value, ambiguity), languages in entries.items():
                if not (ambiguity and _in_compound(tokens, start, end)):
                    meaning = _meaning(category, value, ambiguity)
                    edges.append(ChartEdge(start, end, category, meaning, languages))
    return edges


def _in_compound(tokens: list[TimeToken], start: int, end: int) -> bool:
    """Return whether an ideograph begins a compound that is not a time word: the 朝 of 朝食."""
    if end == len(tokens) or tokens[end].start != tokens[end - 1].end or end - start > 1:
        return False
    following = tokens[end].text
    return (
        _is_ideograph(tokens[start].text)
        and _is_ideograph(following)
        and not _dictionary().get(following)
    )
