"""What differs between systems, tested through stand-ins."""

import os
import plistlib
import shlex
import sys

import pytest

from indexing.archive import backup_encryption, files
from indexing.errors import LmemError
from indexing.text import stemming
from lmem_tui.service import install_service, plan_service, remove_service
from tests.support import lmem

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")
COMMAND = ["/opt/my python/bin/python", "--data-dir", '/srv/100% "$x"', "watch"]


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Put recording stand-ins for the service managers, and nothing else, on the PATH."""
    log = tmp_path / "calls"
    for name in ("systemctl", "launchctl", "reg"):
        script = tmp_path / name
        script.write_text(f'#!/bin/sh\nprintf "%s\\n" "{name} $*" >> "{log}"\nexit ${{FAIL:-0}}\n')
        script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CLAUDE_API_KEY", "made-up-key")
    return lambda: log.read_text().splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
def test_the_systemd_service_is_installed_and_removed(home, calls, monkeypatch):
    unit = home / ".config" / "systemd" / "user" / "lmem.service"
    lmem("--data-dir", home / "my data", "watch", "--install")
    text = unit.read_text()
    command = shlex.split(text.partition("ExecStart=")[2].partition("\n")[0])
    assert command[-3:] == ["--data-dir", str(home / "my data"), "watch"]
    assert "CLAUDE_CONFIG_DIR" in text
    assert "made-up-key" not in text
    assert calls()[-1] == "systemctl --user enable --now lmem.service"
    assert "removed" in lmem("watch", "--uninstall").stdout
    assert calls()[-1] == "systemctl --user disable --now lmem.service"
    assert not unit.exists()
    assert "No service" in lmem("watch", "--uninstall").stdout
    monkeypatch.setenv("FAIL", "1")
    assert "daemon-reload` failed" in lmem("watch", "--install", code=1).stderr


def test_each_system_gets_the_command_in_its_own_quoting(calls):
    assert b'"/srv/100%% \\"$$x\\""' in plan_service(COMMAND, "linux").content
    mac = plan_service(COMMAND, "darwin")
    install_service(mac)
    with open(mac.path, "rb") as file:
        assert plistlib.load(file)["ProgramArguments"] == COMMAND
    assert remove_service(mac)
    install_service(plan_service(COMMAND, "win32"))
    assert [call.split()[1] for call in calls()] == ["bootstrap", "bootout", "add"]
    assert '/d "/opt/my python/bin/python" --data-dir "/srv/100% \\"$x\\"" watch /f' in calls()[-1]


def test_a_rename_is_retried_while_a_reader_holds_the_file(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 2, os.replace

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", busy)
    monkeypatch.setattr(files, "RENAME_PAUSES", (0, 0))
    files.replace(str(tmp_path / "day"), [b"new"])
    assert (tmp_path / "day").read_bytes() == b"new"


def test_encryption_says_what_is_missing(monkeypatch):
    monkeypatch.setattr(backup_encryption, "find_spec", lambda name: None)
    with pytest.raises(LmemError, match="need pyrage"):
        backup_encryption.encrypt_with_passphrase(b"", "made up")


def test_the_pure_python_stemmer_gives_the_same_stems(monkeypatch):
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    assert stemming._snowball.__wrapped__("en")("migrations") == "migrat"
    assert stemming._snowball.__wrapped__("ru")("миграции") == "миграц"
