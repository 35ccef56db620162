"""Swedish word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="sv",
    date_hints=DateHints(
        days="idag igår förrgår",
        weekdays="måndag tisdag onsdag torsdag fredag lördag söndag",
        months="januari februari maj juni juli augusti oktober",
        units="timme timmar minuter, dag dagar, vecka veckan veckor,"
        " månad månaden månader, år året",
        markers="sedan förra denna",
        last="förra",
        this="denna",
        prepositions="i på för",
    ),
)
