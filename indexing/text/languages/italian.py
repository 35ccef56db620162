"""Italian word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language, QueryWords

LANGUAGE = Language(
    code="it",
    query_words=QueryWords(
        opening="cosa perche quale quali ricordi abbiamo",
        function="""a abbiamo al alla che come con cosa dei del della di e gli
            ha hai ho il in la le mi
        nel nella per perche quale quali quando su sul sulla ti un una""",
        asking="detto parlato discusso ricordi",
        framing="conversazione sessione fatto",
        about="su sul sulla",
        stock="mostrami",
    ),
    date_hints=DateHints(
        days="oggi ieri",
        weekdays="lunedì martedì mercoledì giovedì venerdì sabato domenica",
        months="gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre",
        units="ora ore minuti, giorno giorni, settimana settimane, mese mesi, anno anni",
        markers="fa scorsa scorso questa questo",
        last="scorso scorsa",
        this="questo questa",
        fillers="del della",
        prepositions="a di il la lo nel",
        since="da dal dalla",
        parts="mattina, pomeriggio, sera, notte",
        numbers="un due tre quattro cinque sei sette otto nove dieci",
        rewordings={"l'altro ieri": "2 giorni fa", "ieri l'altro": "2 giorni fa"},
    ),
)
