"""Phrase selection and removal, zones and settings, and arbitrary input."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexing.text.languages.time_words import SIGNS
from indexing.timeparse import CalendarSettings, TimeRange, find_time, read_time
from indexing.timeparse.lexicon import LANGUAGES

NOW = datetime(2026, 3, 18, 16, 20, tzinfo=UTC)
CALENDAR = CalendarSettings(NOW, UTC)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "phrase", "rest"),
    [
        ("What broke on Monday Evening?", "Monday Evening", "What broke?"),
        ("yesterday's outage", "yesterday", "outage"),
        ("la réunion d’hier", "hier", "la réunion"),
        ("en fe\u0301vrier le bail", "fe\u0301vrier", "le bail"),
        ("3日前のデプロイ", "3日前", "デプロイ"),
        ("昨日の朝食", "昨日", "朝食"),
        ("昨日3時間かかった", "昨日", "3時間かかった"),
        ("\ufffc in June \ufffc", "June", "\ufffc \ufffc"),
        ("Friday 3 tests failed", "Friday", "3 tests failed"),
        ("yesterday 3 may fail", "yesterday", "3 may fail"),
        ("scaled from 2 to 4 yesterday", "yesterday", "scaled from 2 to 4"),
        (
            "the bug from a month ago, as told on 2 March",
            "2 March",
            "the bug from a month ago, as told",
        ),
        ("in our second chat, what broke last week", "our second chat", "what broke last week"),
        ("yesterday we planned next week", "yesterday", "we planned next week"),
    ],
)
def test_the_phrase_that_says_when_is_cut_out(text, phrase, rest):
    reading = find_time(text, CALENDAR)
    assert (reading.phrase, reading.rest) == (phrase, rest)


@pytest.mark.parametrize("date", ["February 30", "2025-02-29", "31 avril", "2月30日", "2025-W53"])
def test_a_date_that_does_not_exist_is_reported(date):
    for reading in (find_time(f"rent {date}", CALENDAR), read_time(date, CALENDAR)):
        assert reading.when is None
        assert date in reading.rest
        assert reading.notes == (f'"{date}" looks like a date, but there is no such date.',)


@pytest.mark.parametrize(
    ("day_first", "day", "order"),
    [(False, "2025-07-08", "month/day"), (True, "2025-08-07", "day/month")],
)
def test_an_ambiguous_date_follows_the_setting_and_says_so(day_first, day, order):
    reading = find_time("7/8 rent", CalendarSettings(NOW, UTC, day_first=day_first))
    assert reading.when.start == utc(day)
    assert order in reading.notes[0]


def test_the_week_starts_where_configured_but_iso_weeks_and_weekends_do_not():
    calendar = CalendarSettings(NOW, UTC, week_start=6)
    assert find_time("last week", calendar).when.start == utc("2026-03-08")
    assert find_time("2026-W11", calendar).when.start == utc("2026-03-09")
    assert find_time("Sunday last weekend", calendar).when.start == utc("2026-03-15")


def test_only_earlier_today_stops_before_the_latest_session():
    assert find_time("earlier today", CALENDAR).earlier
    assert find_time("earlier this morning", CALENDAR).earlier
    assert not find_time("today", CALENDAR).earlier
    assert not find_time("earlier this year", CALENDAR).earlier


@pytest.mark.parametrize(
    ("zone", "now", "phrase", "start", "hours"),
    [
        ("America/New_York", "2026-03-09 15:00", "yesterday", "2026-03-08 05:00", 23),
        ("America/New_York", "2026-03-09 15:00", "gestern", "2026-03-08 05:00", 23),
        ("Europe/Paris", "2025-10-27 12:00", "hier", "2025-10-25 22:00", 25),
        ("Europe/Paris", "2025-10-26 03:00", "the last 3 hours", "2025-10-26 00:00", 3),
        ("America/Santiago", "2025-09-08 15:00", "ayer", "2025-09-07 04:00", 23),
        ("Australia/Lord_Howe", "2025-10-06 03:00", "yesterday", "2025-10-04 13:30", 23.5),
        ("Asia/Kathmandu", "2026-03-17 19:00", "today", "2026-03-17 18:15", 24),
        ("Pacific/Kiritimati", "2026-03-17 11:00", "Wednesday", "2026-03-17 10:00", 24),
        ("Asia/Tokyo", "2026-03-17 15:30", "last night", "2026-03-17 09:00", 11),
        ("Asia/Tokyo", "2026-03-17 15:30", "tonight", "2026-03-17 09:00", 11),
    ],
)
def test_days_are_cut_in_the_zone(zone, now, phrase, start, hours):
    when = find_time(phrase, CalendarSettings(utc(now), ZoneInfo(zone))).when
    assert when == TimeRange(utc(start), utc(start) + timedelta(hours=hours))


def test_dateparser_stays_off_the_usual_path():
    script = """
import datetime as dt, sys
from indexing.timeparse import CalendarSettings, find_time
calendar = CalendarSettings(dt.datetime.now(dt.UTC), dt.UTC)
for text in ("tag the dag in a week view", "i ran fa in the mart", "設定を直す", "hier soir"):
    find_time(text, calendar)
assert find_time("gestern", calendar, other_languages=False).when is None
assert "dateparser" not in sys.modules
assert find_time("gestern", calendar).when
"""
    subprocess.run([sys.executable, "-c", script], check=True)


# One spelling of each meaning, so that rare categories come up as often as months do.
VOCABULARY = [
    st.sampled_from(
        [
            st.sampled_from("|".join(e.values() if isinstance(e, dict) else [e]).split("|"))
            for e in (table.words | SIGNS.words).values()
        ]
    ).flatmap(lambda words: words)
    for table in LANGUAGES
]
NUMERALS = st.sampled_from(
    ["0", "1", "12", "31", "2026", "0000", "99999", "9" * 5000, "0000-00-00", "24:00", "\ud800"]
)
SOUP = st.one_of(
    *(st.lists(words | NUMERALS, max_size=7).map(" ".join) for words in VOCABULARY), st.text()
)


@settings(max_examples=400)
@given(SOUP, st.sampled_from([UTC, ZoneInfo("Pacific/Apia"), ZoneInfo("America/Havana")]))
def test_any_text_parses_to_a_valid_result(text, zone):
    reading = find_time(text, CalendarSettings(NOW, zone))
    assert reading.phrase in text
    assert bool(reading.phrase) == (reading.when is not None)
    if reading.when is None:
        assert reading.rest == text
    elif isinstance(reading.when, TimeRange) and reading.when.start and reading.when.end:
        assert reading.when.start <= reading.when.end


@pytest.mark.parametrize(
    "text",
    ["999999 years ago", "vor 99999 Jahren", "0000-01-01", "May 99999", "x\ud800", "9" * 5000, ""],
    ids=lambda text: ascii(text[:20]),
)
def test_what_lies_outside_the_calendar_is_no_range(text):
    assert read_time(text, CALENDAR).when is None
    assert find_time(text, CALENDAR).when is None
