"""Polish word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="pl",
    date_hints=DateHints(
        days="dziś dzisiaj wczoraj przedwczoraj",
        weekdays="poniedziałek wtorek środa środę czwartek piątek"
        " sobota sobotę niedziela niedzielę",
        months="stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października"
        " listopada grudnia",
        units="godzinę godziny godzin, dzień dni, tydzień tygodniu tygodnie tygodni,"
        " miesiąc miesiącu miesiące miesięcy, rok roku lata lat",
        markers="temu zeszłym tym w",
        last="zeszły zeszłą ostatni ostatnią",
        this="ten tę",
        fillers="roku r",
        prepositions="we",
    ),
)
