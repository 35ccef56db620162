"""Danish word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="da",
    date_hints=DateHints(
        weekdays="mandag tirsdag lørdag søndag",
        months="marts",
        units="timer minutter, dag dage går, uge uger, måned måneder, år",
        markers="siden sidste denne i",
        last="sidste",
        this="denne",
        prepositions="på for",
    ),
)
