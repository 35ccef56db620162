"""Norwegian word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="nb",
    date_hints=DateHints(
        months="desember",
        units=", dager, uke uker, måned, fjor",
        markers="siden forrige denne i",
        last="forrige",
        this="denne",
        prepositions="på for",
    ),
)
