"""Turkish word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DateHints, Language

LANGUAGE = Language(
    code="tr",
    date_hints=DateHints(
        days="bugün dün",
        weekdays="pazartesi salı çarşamba perşembe cuma cumartesi",
        months="ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
        units="saat dakika, gün, hafta, ay, yıl",
        markers="önce geçen bu",
        last="geçen",
        this="bu",
        fillers="günü",
    ),
)
