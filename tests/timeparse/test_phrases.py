"""What each phrase means, asked on Wednesday 18 March 2026 at 16:20."""

from datetime import UTC, datetime

import pytest

from indexing.timeparse import CalendarSettings, SessionSpan, TimeRange, find_time, read_time

CALENDAR = CalendarSettings(datetime(2026, 3, 18, 16, 20, tzinfo=UTC), UTC)


def moment(text):
    """`03-17 18:00` is in 2026, and `-` is an open edge."""
    if text == "-":
        return None
    return datetime.fromisoformat(text if text[4] == "-" else f"2026-{text}").replace(tzinfo=UTC)


def cases(table):
    """Each line is `phrase | phrase = start / end`."""
    for line in table.strip().splitlines():
        phrases, edges = line.split(" = ")
        when = TimeRange(*map(moment, edges.split(" / ")))
        for phrase in phrases.split(" | "):
            yield pytest.param(phrase, when, id=phrase)


PHRASES = """
today | Wednesday | aujourd'hui | hoy | 本日 | 18 March = 03-18 / 03-19
Yesterday | hier | ayer | きのう | last Tuesday | mardi dernier | el martes pasado = 03-17 / 03-18
last Wednesday | a week ago today | Wednesday of last week | 先週の水曜 = 03-11 / 03-12
avant-hier | antes de ayer | おととい | two days ago | il y a 2 jours | ２日前 = 03-16 / 03-17
two Fridays ago | the Friday before last | first Friday of March | 3月の第1金曜日 = 03-06 / 03-07
March 19 | 19 mars | diecinueve de marzo | 三月十九日 | 19/3 = 2025-03-19 / 2025-03-20
2025-10-12 | 2025.10.12 | 12.10.2025 | 12-Oct-25 | 令和7年10月12日 = 2025-10-12 / 2025-10-13
June twenty-first nineteen ninety eight | vingt et un juin 1998 = 1998-06-21 / 1998-06-22
Feb 29 = 2024-02-29 / 2024-03-01
on the 25th | 25日に | the 25th of last month = 02-25 / 02-26
Tuesday the 13th | martes 13 = 01-13 / 01-14
last week | a week ago | la semaine passée | hace una semana | 先週 | 2026-W11 = 03-09 / 03-16
the week before last | 先々週 | the week of 4 March | first week of March = 03-02 / 03-09
not last week but the one before = 03-02 / 03-09
3 months ago | in December | en décembre | 3か月前 | 2025-12 | last Dec = 2025-12-01 / 01-01
last March = 2025-03-01 / 2025-04-01
in 2024 | two years ago | 一昨年 | el año antepasado = 2024-01-01 / 2025-01-01
Q4 2025 | last quarter | le 4e trimestre 2025 | 2025年第4四半期 = 2025-10-01 / 01-01
H2 2025 | the second half of last year | 去年の下半期 = 2025-07-01 / 01-01
last weekend | over the weekend | le week-end dernier | 先週末 = 03-14 / 03-16
last summer | l'été dernier | el verano pasado | 去年の夏 = 2025-06-01 / 2025-09-01
winter 2026 = 2025-12-01 / 03-01
early February | début février | a principios de febrero | 2月上旬 = 02-01 / 02-11
late February | end of last month | 先月末 = 02-21 / 03-01
the last 3 days | les trois derniers jours | desde 3 días | 過去3日間 = 03-15 / 03-18 16:20
the past week | over the last week | la última semana = 03-11 / 03-18 16:20
a few days ago | 2 to 5 days ago | 数日前 = 03-13 / 03-17
the past 2 hours = 03-18 14:20 / 03-18 16:20
2 hours ago | hace dos horas = 03-18 13:50 / 03-18 14:50
this morning | ce matin | esta mañana | 今朝 = 03-18 05:00 / 03-18 12:00
Monday afternoon | lundi après-midi | el lunes por la tarde | 月曜の午後 = 03-16 12:00 / 03-16 18:00
yesterday evening | hier soir = 03-17 18:00 / 03-18
last night | cette nuit | anoche | 昨夜 = 03-17 18:00 / 03-18 05:00
yesterday at 3pm | yesterday at 3 | hier à 15h | 昨日の午後3時 = 03-17 15:00 / 03-17 16:00
ayer a las 3 de la tarde | 2026-03-17T17:00:00+02:00 = 03-17 15:00 / 03-17 16:00
yesterday 03:00 = 03-17 03:00 / 03-17 04:00
last night at 2 = 03-18 02:00 / 03-18 03:00
around 9am yesterday | 昨日の9時頃 = 03-17 08:00 / 03-17 10:00
yesterday 11-1pm | hier entre 11h et 13h | 昨日の11時から1時まで = 03-17 11:00 / 03-17 13:00
desde las 11 hasta las 1pm de ayer | 2026-03-17 11:00-13:00 = 03-17 11:00 / 03-17 13:00
Monday 10pm to 2am = 03-16 22:00 / 03-17 02:00
yesterday after 3pm = 03-17 15:00 / 03-18
March 2 to 6 | du 2 au 6 mars | 3月2日から6日まで | 2026-03-02..2026-03-06 = 03-02 / 03-07
2026-03-06 to 2026-03-02 = 03-02 / 03-07
Nov to Feb | between November and February 2026 | 去年の11月から2月まで = 2025-11-01 / 03-01
yesterday and today | Tuesday to today = 03-17 / 03-19
since Monday | depuis lundi | 月曜日から | after Sunday = 03-16 / -
until February | before March | hasta febrero | 2月まで = - / 03-01
the Sunday before 10 March | two days before March 10 | 3月10日の2日前 = 03-08 / 03-09
the week before 10 March = 03-03 / 03-10
the other day | l'autre jour | el otro día | 先日 = 03-04 / 03-18 16:20
in recent days | ces derniers jours | estos últimos días = 03-13 / 03-18 16:20
"""

OTHER_LANGUAGES = """
gestern | ieri | ontem | gisteren | вчера | 昨天 | 어제 | wczoraj | dün | i går = 03-17 / 03-18
vor drei Tagen | 3 giorni fa | há 3 dias | 3 дня назад | 3天前 | 3일 전 = 03-15 / 03-16
letzte Woche | la settimana scorsa | vorige week | förra veckan | 上周 = 03-09 / 03-16
letzten Monat | im Februar | 上个月 = 02-01 / 03-01
letztes Jahr | в прошлом году = 2025-01-01 / 01-01
am Mittwoch = 03-18 / 03-19
gestern Abend | ieri sera | вчера вечером = 03-17 18:00 / 03-18
ontem à noite | 昨天晚上 = 03-17 18:00 / 03-18 05:00
seit gestern | desde ontem = 03-17 / -
l'altro ieri | due giorni fa | 两天前 = 03-16 / 03-17
mercoledì scorso | 上周三 | 上个星期三 = 03-11 / 03-12
letzten Mittwoch | 11 de março = 03-11 / 03-12
"""

ONLY_ALONE = """
from 2 to 6 this month = 03-02 / 03-07
morning | matin | mañana | 朝 = 03-18 05:00 / 03-18 12:00
night | nuit | noche | 夜 = 03-17 18:00 / 03-18 05:00
April | apr = 2025-04-01 / 2025-05-01
the 4th | 4日 = 03-04 / 03-05
"""

ONLY_AS_A_TIME = """
may = 2025-05-01 / 2025-06-01
sat | 4d | 14 | 20260314 = 03-14 / 03-15
2024 = 2024-01-01 / 2025-01-01
14:30 = 03-18 14:30 / 03-18 15:30
last-week | last_week = 03-09 / 03-16
tomorrow = 03-19 / 03-20
März = 03-01 / 04-01
"""


@pytest.mark.parametrize(("phrase", "when"), [*cases(PHRASES), *cases(OTHER_LANGUAGES)])
def test_a_phrase_reads_the_same_alone_and_among_words(phrase, when):
    assert read_time(phrase, CALENDAR).when == when
    assert find_time(phrase, CALENDAR).when == when
    among = find_time(f"redis {phrase}, nginx", CALENDAR)
    assert (among.when, among.rest, among.notes) == (when, "redis nginx", ())


@pytest.mark.parametrize(("phrase", "when"), list(cases(ONLY_ALONE)))
def test_some_phrases_are_times_only_as_the_whole_query(phrase, when):
    assert find_time(phrase, CALENDAR).when == when
    assert find_time(f"redis {phrase} nginx", CALENDAR).when != when


@pytest.mark.parametrize(("phrase", "when"), list(cases(ONLY_AS_A_TIME)))
def test_a_text_meant_as_a_time_is_read_liberally(phrase, when):
    assert read_time(phrase, CALENDAR).when == when
    assert find_time(f"redis {phrase} nginx", CALENDAR).when is None


@pytest.mark.parametrize(
    ("phrases", "first", "last"),
    [
        ("our first session|notre première conversation|la primera charla|最初の会話", 1, 1),
        ("the twenty-third chat|session 23|23回目の会話", 23, 23),
        ("sessions 2 to 4|the second through fourth conversations", 2, 4),
        ("the first three sessions", 1, 3),
        ("last time|our previous conversation|la dernière fois|la vez pasada|前回", -1, -1),
        ("the chat before last|not the last chat, but the one before|2つ前のセッション", -2, -2),
        ("3 sessions ago|hace tres sesiones|third to last session", -3, -3),
        ("the last 3 sessions|les 3 dernières sessions", -3, -1),
        ("this conversation|cette session|この会話", 0, 0),
    ],
)
def test_sessions_by_order(phrases, first, last):
    for phrase in phrases.split("|"):
        reading = find_time(f"redis {phrase}", CALENDAR)
        assert (reading.when, reading.rest) == (SessionSpan(first, last), "redis"), phrase


WORDS = """
may | sun | 2024 | it may work | step 3 may fail | this may hang | you may first check | ask April
on sat solvers | in the sun | second attempt | on the 3rd floor | injection in Spring | dec to hex
node 18.12.1 | ubuntu 24.04 | 10.0.0.0/8 | localhost:3000 | CVE-2024-1234 | main.py:12:30 | in h1
in 2000 lines | from 1024 to 2048 | Office 2019 | on call 24/7 | 3/4 inch | 2/3 of them | page 1/20
date.today() | $today | logs/2026-03-01.log | monday.com | retry after 30 seconds | from 1 to 10
every Monday | black friday sale | good morning | next Tuesday | plans for tomorrow | until now
for the first time | the last time I ran it | last session cookie | session 500 error
last minute change | the last week of school | hier ist der Fehler | mars rover | buenas tardes
il y a 3 erreurs | 今日は | 一日中 | 日本の朝食 | 1日3回 | 毎週月曜日 | 名前の月 | 一つ前 | 5分待つ
"""


@pytest.mark.parametrize("text", WORDS.strip().replace("\n", " | ").split(" | "))
def test_non_dates_stay_search_terms(text):
    reading = find_time(text, CALENDAR)
    assert (reading.when, reading.phrase, reading.rest, reading.notes) == (None, "", text, ())


@pytest.mark.parametrize("text", ["2026/03/04", "2026/3/4 at 9am", "since 2026/03/04"])
def test_a_date_that_begins_with_its_year_is_never_read_day_first(text):
    reading = find_time(text, CalendarSettings(CALENDAR.now, UTC, day_first=True))
    assert (reading.when.start.date().isoformat(), reading.notes) == ("2026-03-04", ())
