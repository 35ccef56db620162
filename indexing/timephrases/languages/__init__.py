"""One table for each language that the grammar reads. To add one, list it here."""

from indexing.timephrases.languages.english import ENGLISH
from indexing.timephrases.languages.french import FRENCH
from indexing.timephrases.languages.japanese import JAPANESE
from indexing.timephrases.languages.spanish import SPANISH
from indexing.timephrases.languages.table import Language
from indexing.timephrases.periods import Unit

LANGUAGES = (ENGLISH, FRENCH, SPANISH, JAPANESE)

# What all languages write alike.
SIGNS = Language(
    {
        "dash": "-",
        "slash": "/",
        "dot": ".",
        "comma": ",",
        "apostrophe": "'",
        "t": "t",
        "to": "-|~|..|...|--|->|→",
        "number": "#",
        "noun": "%|px|ms|kb|mb|gb|hz|x",
        "meridiem": {0: "am|a.m.", 12: "pm|p.m."},
        "division": {Unit.QUARTER: "q", Unit.WEEK: "w"},
    },
    {},
)
