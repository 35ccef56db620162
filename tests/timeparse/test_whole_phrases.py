"""Foreign dates and parts of the day are read whole, and leave no word behind."""

from datetime import UTC, datetime

import pytest

from indexing.timeparse import CalendarSettings, find_time

FRIDAY_EVENING = CalendarSettings(datetime(2026, 3, 27, 19, tzinfo=UTC), UTC)


@pytest.mark.parametrize(
    ("text", "start", "hours", "rest"),
    [
        ("2026년 3월 5일", "03-05 00", 24, ""),
        ("3월 5일에 배포", "03-05 00", 24, "배포"),
        ("2026년에", "01-01 00", 365 * 24, ""),
        ("지난주 화요일", "03-17 00", 24, ""),
        ("지난 금요일 배포", "03-20 00", 24, "배포"),
        ("어제 저녁에", "03-26 18", 6, ""),
        ("в прошлую пятницу", "03-20 00", 24, ""),
        ("во вторник на прошлой неделе", "03-17 00", 24, ""),
        ("5 марта 2026 года миграция", "03-05 00", 24, "миграция"),
        ("в марте", "03-01 00", 31 * 24, ""),
        ("letzte Woche Dienstag", "03-17 00", 24, ""),
        ("am Dienstag der letzten Woche", "03-17 00", 24, ""),
        ("Freitag, 6. März 2026", "03-06 00", 24, ""),
        ("5 de março de 2026", "03-05 00", 24, ""),
        ("martedì della settimana scorsa", "03-17 00", 24, ""),
        ("w zeszły piątek", "03-20 00", 24, ""),
        ("上个星期二下午", "03-17 12", 6, ""),
        ("3月5号", "03-05 00", 24, ""),
        ("what did we do earlier in the afternoon?", "03-27 12", 6, "what did we do?"),
        ("what did I say about redis in the morning", "03-27 05", 7, "what did I say about redis"),
        ("what did we do earlier in the day?", "03-27 00", 24, "what did we do?"),
        ("the cart bug earlier in the month", "03-01 00", 31 * 24, "the cart bug"),
        ("qué hicimos por la tarde?", "03-27 12", 6, "qué hicimos?"),
    ],
)
def test_a_phrase_is_read_whole(text, start, hours, rest):
    found = find_time(text, FRIDAY_EVENING)
    length = (found.when.end - found.when.start).total_seconds() / 3600
    assert (f"{found.when.start:%Y-%m-%d %H}", length, found.rest) == (f"2026-{start}", hours, rest)


@pytest.mark.parametrize(
    "text",
    ["what does Ana drink in the morning?", "did we fix the morning routine", "good morning"],
)
def test_a_part_of_the_day_can_be_the_subject(text):
    assert find_time(text, FRIDAY_EVENING).when is None
