"""Word lists, one module per language.

To add a language, write a module that defines `LANGUAGE` (see schema.py) and list it below.
Order matters: where two languages fit a text equally well, the earlier one wins.
"""

from functools import cache
from importlib import import_module

from indexing.text.languages import english, french, japanese, spanish
from indexing.text.languages.schema import Language

# Languages with a time grammar, topic cues and fact patterns. The hook needs these on every prompt.
FULL_LANGUAGES = (english.LANGUAGE, french.LANGUAGE, spanish.LANGUAGE, japanese.LANGUAGE)
# Languages that only queries use. They are imported on first use.
_QUERY_ONLY = (
    "german",
    "italian",
    "portuguese",
    "dutch",
    "swedish",
    "danish",
    "norwegian",
    "finnish",
    "polish",
    "turkish",
    "russian",
    "ukrainian",
    "chinese",
    "korean",
)


@cache
def all_languages() -> tuple[Language, ...]:
    """Return every language, those with full support first."""
    others = (import_module(f"{__name__}.{name}").LANGUAGE for name in _QUERY_ONLY)
    return (*FULL_LANGUAGES, *others)
