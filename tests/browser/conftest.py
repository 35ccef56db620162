import pytest

from lmem_tui import clipboard


@pytest.fixture(autouse=True)
def fixed_clock(home, monkeypatch):
    monkeypatch.setenv("LMEM_NOW", "2026-12-16T12:00:00Z")


@pytest.fixture
def copied(monkeypatch):
    """Collect the texts that the app copies. test_terminal.py covers the real clipboard routes."""
    texts = []
    monkeypatch.setattr(clipboard, "copy", lambda text, send: texts.append(text) or "by test")
    return texts
