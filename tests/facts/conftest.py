from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.settings import load_settings

START = datetime(2026, 12, 17, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def words_only(home, monkeypatch):
    config = home / "words-only.json"
    config.write_text('{"embedding": {"enabled": false}}')
    monkeypatch.setenv("LMEM_CONFIG", str(config))
    monkeypatch.setenv("LMEM_NOW", START.isoformat())


@pytest.fixture
def open_store():
    """Return a function that opens a store some days after the start, on any machine."""

    def open_book(day=0, data_dir=None):
        settings = replace(load_settings(data_dir), fixed_now=START + timedelta(days=day))
        return FactStore(IndexedArchive(settings))

    return open_book
