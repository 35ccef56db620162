"""One table for each language that the grammar reads. To add one, list it here."""

from indexing.timeparse.languages.english import ENGLISH
from indexing.timeparse.languages.french import FRENCH
from indexing.timeparse.languages.japanese import JAPANESE
from indexing.timeparse.languages.spanish import SPANISH
from indexing.timeparse.languages.table import TimeWords
from indexing.timeparse.periods import TimeUnit

LANGUAGES = (ENGLISH, FRENCH, SPANISH, JAPANESE)

# What all languages write alike.
SIGNS = TimeWords(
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
        "division": {TimeUnit.QUARTER: "q", TimeUnit.WEEK: "w"},
    },
    {},
)
