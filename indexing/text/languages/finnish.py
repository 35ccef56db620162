"""Finnish word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="fi",
    date_hints=DateHints(
        days="tänään eilen toissapäivänä",
        weekdays="maanantaina tiistaina keskiviikkona torstaina perjantaina lauantaina sunnuntaina",
        months="tammikuuta helmikuuta maaliskuuta huhtikuuta"
        " toukokuuta kesäkuuta heinäkuuta elokuuta"
        " syyskuuta lokakuuta marraskuuta joulukuuta",
        units="tuntia, päivää, viikolla viikkoa, kuussa kuukautta, vuonna vuotta",
        markers="sitten viime tällä tässä tänä",
        last="viime",
        this="tänä",
    ),
)
