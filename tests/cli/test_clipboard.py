import base64
import os

import pytest

from lmem_tui import clipboard
from tests.support import lmem, memory_with, message

pytestmark = pytest.mark.skipif(os.name == "nt", reason="stand-ins are shell scripts")


@pytest.fixture
def install(home, monkeypatch):
    """Put a stand-in for a clipboard command on an otherwise empty PATH."""
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("TERM", "xterm")
    for name in ("TERM_PROGRAM", "VTE_VERSION", "STY", "KONSOLE_VERSION"):
        monkeypatch.delenv(name, raising=False)

    def write(name, script=None):
        (home / name).write_text(f"#!/bin/sh\n{script or f'/bin/cat > {home}/got'}\n")
        (home / name).chmod(0o755)
        return home / "got"

    return write


def test_a_failing_command_falls_back_to_the_next(install, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":99")
    install("xclip", "exit 1")
    got = install("xsel")
    assert clipboard.copy("é", None) == "2 bytes by xsel"
    assert got.read_text(encoding="utf-8") == "é"


def test_windows_gets_utf_16_without_a_byte_order_mark(install):
    got = install("clip.exe")
    clipboard.copy("東京", None)
    assert got.read_bytes() == "東京".encode("utf-16-le")


def test_over_ssh_the_remote_clipboard_is_not_used(install, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "made up")
    got, sent = install("pbcopy"), []
    assert "OSC 52" in clipboard.copy("hi", sent.append)
    assert sent == [f"\x1b]52;c;{base64.b64encode(b'hi').decode()}\a"] and not got.exists()


def test_what_a_terminal_would_drop_is_refused(install, monkeypatch):
    with pytest.raises(clipboard.NoClipboardError, match="more than"):
        clipboard.copy("x" * 100_000, print)
    monkeypatch.setenv("VTE_VERSION", "7000")
    with pytest.raises(clipboard.NoClipboardError):
        clipboard.copy("x", print)


def test_export_copies_or_says_how_to_get_a_file(install):
    memory_with(message("hello there"))
    assert "--output" in lmem("export", "--clipboard", code=1).stderr
    got = install("pbcopy")
    assert "copied 1 message" in lmem("export", "--clipboard").stderr
    assert "hello there" in got.read_text(encoding="utf-8")
