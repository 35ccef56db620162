"""Every test runs in a scratch home, away from real assistants' folders."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

MOVES_FOLDERS = (
    *("XDG_", "LMEM_", "CLAUDE", "CODEX", "GEMINI", "OPENCODE", "CURSOR", "COPILOT", "CLINE"),
    *("CONTINUE", "KILO", "PI_", "QWEN", "GOOSE", "CRUSH", "KIMI", "LLM_", "OPENCLAW", "AIDER"),
)
REACHES_A_CLIPBOARD = ("TMUX", "DISPLAY", "WAYLAND_DISPLAY", "SSH_")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
os.environ.setdefault("HF_HOME", str(Path(tempfile.gettempdir()) / "lmem-models"))
# Many tests start lmem, which would otherwise compile its modules every time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(MOVES_FOLDERS + REACHES_A_CLIPBOARD):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("LMEM_TZ", "UTC")
    monkeypatch.setenv("LMEM_UPKEEP", "off")
    return folder
