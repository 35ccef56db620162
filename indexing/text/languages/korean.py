"""Korean word lists. schema.py describes the fields."""

from indexing.text.languages.schema import DatePattern, Language

LANGUAGE = Language(
    code="ko",
    date_pattern=DatePattern(
        pattern=r"(?P<phrase>오늘|어제|(지난|이번) ?[주달]|작년|올해"
        r"|(?P<weekday>[월화수목금토일]요일)"
        r"|\d{1,4} ?(일|주|개월|년|시간|분) ?전)",
    ),
)
