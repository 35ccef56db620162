"""The word lists that search needs, collected from `indexing.text.languages` into sets."""

import msgspec

from indexing.text.languages import all_languages
from indexing.text.languages.schema import QueryWords


class QueryLanguage(msgspec.Struct, frozen=True):
    """One language's `QueryWords`, split into sets."""

    code: str
    opening: frozenset[str]
    function: frozenset[str]
    asking: frozenset[str]
    framing: frozenset[str]
    about: frozenset[str]
    stock: frozenset[str]


def _as_sets(code: str, words: QueryWords) -> QueryLanguage:
    fields = QueryLanguage.__struct_fields__[1:]
    return QueryLanguage(code, *(frozenset(getattr(words, name).split()) for name in fields))


_ALL = all_languages()
_WORDS = {language.code: language.query_words for language in _ALL if language.query_words}
_BY_CODE = {code: _as_sets(code, words) for code, words in _WORDS.items()}
LANGUAGES = tuple(_BY_CODE.values())
ENGLISH, FRENCH = _BY_CODE["en"], _BY_CODE["fr"]
CLITICS = frozenset(word for words in _WORDS.values() for word in words.clitics.split())
ARTICLES = frozenset(word for words in _WORDS.values() for word in words.articles.split())
GREETINGS = frozenset(word for words in _WORDS.values() for word in words.greetings.split())

# Japanese and Chinese have no spaces to split at, so these patterns are cut out of the text.
UNSPACED_ASKING = "|".join(filter(None, (language.question_phrases for language in _ALL)))
_PARTICLE = "|".join(filter(None, (language.particles for language in _ALL)))
_HIRAGANA = "\u3041-\u3096"
PARTICLES = f"(?<![{_HIRAGANA}])(?:{_PARTICLE}){{1,2}}(?![{_HIRAGANA}])"

_CUES = [language.ranking_cues for language in _ALL if language.ranking_cues]
FIRST_PERSON_WORDS = frozenset(word for cues in _CUES for word in cues.first_person.split())
TIME_WORDS = frozenset(word for cues in _CUES for word in cues.time_words.split())
ASKS_WHEN_PATTERN = rf"\b(?:{'|'.join(cues.asks_when for cues in _CUES)})\b"
