"""Endings in languages other than English, and the parts of identifiers in highlights."""

import pytest

from indexing.retrieval.excerpts import highlights
from indexing.retrieval.query import parse_query
from tests.retrieval.helpers import NOW, found, talk
from tests.support import memory_with


@pytest.mark.parametrize(
    ("query", "wanted", "unwanted"),
    [
        ("배포를", "배포 일정", "배송 일정"),
        ("배포에서는", "배포가 늦다", "배송에서는"),
        ("배포했어요", "내일 배포합니다", "수정했어요"),
        ("redis를", "redis 설정", "mysql를"),
        ("회의", "회의가 있다", "회사"),
        ("배포에 대해 뭐라고 했지?", "배포는 금요일", "회사에 대해"),
        ("миграция", "с миграцией базы", "мигрень"),
        ("новый", "новая схема", "новости"),
        ("что мы говорили про ошибки?", "ошибка в тесте", "мы говорили"),
        ("über die Rechnungen", "eine Rechnung", "der Rechner"),
        ("la version déployée", "il faut déployer la version", "la version"),
    ],
)
def test_a_word_is_found_with_another_ending(query, wanted, unwanted):
    assert found(memory_with(*talk(wanted, unwanted)), query) == [wanted]


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("миграция", "с миграцией базы", "миграцией"),
        ("배포를", "배포가 늦다", "배포"),
        ("parcel", "computeParcelSurcharge()", "Parcel"),
        ("server", "an HTTPServer", "Server"),
        ("ParcelSurcharge", "parcel_surcharge = 1", "parcel_surcharge"),
        ("1.2.3", "tag v1.2.3", "1.2.3"),
        ("9f3a71c", "commit 9f3a71c2d4", "9f3a71c2d4"),
    ],
)
def test_the_form_that_matched_is_highlighted(query, text, marked):
    parsed = parse_query(memory_with(*talk(text)), query, now=NOW)
    assert [text[start:end] for start, end in highlights(parsed, text)] == [marked]
