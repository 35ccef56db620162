import json

import pytest


@pytest.fixture
def configure(home, monkeypatch):
    """Writes the `assistant` settings. No test here needs the embedding model."""

    def write(**assistant):
        config = {"embedding": {"enabled": False}, "assistant": assistant}
        (home / "config.json").write_text(json.dumps(config))

    write()
    monkeypatch.setenv("LMEM_CONFIG", str(home / "config.json"))
    monkeypatch.setenv("LMEM_DATA_DIR", str(home / "data"))
    monkeypatch.setenv("LMEM_NOW", "2026-12-17T15:00:00Z")
    return write
