"""German word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language, QueryWords

LANGUAGE = Language(
    code="de",
    query_words=QueryWords(
        opening="woruber wann warum wie welche welcher erinnerst haben",
        function="""am an auf das dem den der dich die du ein eine einen es fur
            habe haben hast hat ich
        im in ist mit sich uber und uns von wann war warum was welche welcher wie wir wo woruber zu
        zum zur""",
        asking="besprochen gesprochen gesagt geredet erinnerst erwahnt diskutiert",
        framing="gesprach sitzung gemacht",
        about="uber",
        stock="zeig+mir zeige+mir",
    ),
    date_hints=DateHints(
        days="heute gestern vorgestern",
        weekdays="montag dienstag mittwoch donnerstag freitag samstag sonntag",
        months="januar februar märz april mai juni juli august september oktober november dezember",
        units="stunde stunden minuten, tag tagen, woche wochen, monat monaten, jahr jahren",
        markers="vor letzte letzten letzter letztes diese diesen dieser dieses",
        last="letzten letzter vergangenen vorigen",
        this="diesen",
        fillers="der",
        prepositions="im am vom",
        since="seit",
        parts="morgen früh vormittag, nachmittag, abend, nacht",
    ),
)
