"""Dutch word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="nl",
    date_hints=DateHints(
        days="vandaag gisteren eergisteren",
        weekdays="maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        months="januari februari maart mei juni juli augustus oktober",
        units="uur minuten, dag dagen, week weken, maand maanden, jaar",
        markers="geleden vorige vorig deze",
        last="vorige afgelopen",
        this="deze",
        fillers="van",
        prepositions="in op",
        since="sinds",
        parts="ochtend, middag, avond, nacht",
    ),
)
