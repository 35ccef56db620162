"""The real command in a real terminal: tmux, as configured by default, on a socket of its own."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from indexing.archive.lock import locked
from indexing.archive.paths import ArchivePaths
from indexing.index.database import index_path
from indexing.settings import load_settings
from tests.support import LMEM, transcript_line, write_transcript

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


class Terminal:
    def __init__(self, folder):
        self._tmux = ["tmux", "-u", "-S", f"{folder}/socket", "-f", os.devnull]

    def run(self, *arguments):
        return subprocess.run([*self._tmux, *arguments], capture_output=True, text=True).stdout

    def start(self, *arguments, before=""):
        command = f"{before} {shlex.join([*LMEM, *arguments])}; echo exit=$?; read x"
        self.run("new", "-d", "-x", "80", "-y", "24", "sh", "-c", command)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (condition() if callable(condition) else condition in self.screen()):
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.05)

    def screen(self):
        return self.run("capture-pane", "-p")


@pytest.fixture
def terminal(home):
    config = Path(load_settings().config_path)
    config.parent.mkdir(parents=True)
    config.write_text('{"embedding": {"enabled": false}}')
    write_transcript(home, "s1", transcript_line("u1", "the budget \x1b[2J is 2,400 €"))
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        terminal = Terminal(folder)
        yield terminal
        terminal.run("kill-server")


def test_first_run_imports_follows_searches_and_copies(terminal, home):
    terminal.start()
    terminal.until("the budget ␛[2J is 2,400 €")
    write_transcript(home, "s1", transcript_line("u2", "a live one", "2026-12-16T10:05:00Z"))
    terminal.until("a live one")
    terminal.run("send-keys", "/today budget")  # in one burst: "d", "a", "y" must not be commands
    terminal.until("Wed 16 Dec · budget · 1 exact")
    terminal.run("send-keys", "Enter")
    terminal.until("n/N hits")
    terminal.run("send-keys", "vjy")
    terminal.until("by the tmux buffer")
    assert (
        "the budget \x1b[2J is 2,400 €\n\n[2026-12-16 10:05:00] User:\na live one"
        in terminal.run("show-buffer")
    )
    terminal.run("send-keys", "q")
    terminal.until("exit=0")


def test_over_ssh_the_copy_arrives_by_osc_52(terminal):
    terminal.start(before="env -u TMUX SSH_TTY=/dev/pts/9")
    terminal.run("set", "-g", "set-clipboard", "on")  # now tmux is a terminal that takes OSC 52
    terminal.until("2,400")
    terminal.run("send-keys", "y")
    terminal.until("by OSC 52")
    terminal.until(lambda: "is 2,400 €" in terminal.run("show-buffer"))


def test_it_opens_while_another_process_writes(terminal):
    layout = ArchivePaths(load_settings().data_dir)
    layout.prepare()
    with locked(layout):
        terminal.start()
        terminal.until("? help")
    terminal.until("2,400")


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="reads /proc")
def test_no_child_outlives_a_killed_browser(terminal):
    def children(pid):
        return [
            c
            for t in Path(f"/proc/{pid}/task").iterdir()
            for c in (t / "children").read_text().split()
        ]

    def gone(pid):
        try:
            return ") Z" in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return True

    terminal.start()
    terminal.until("2,400")
    (browser,) = children(terminal.run("display", "-p", "#{pane_pid}").strip())
    followers = children(browser)
    assert followers
    os.kill(int(browser), signal.SIGKILL)
    terminal.until(lambda: all(map(gone, followers)))


def test_the_demo_leaves_the_real_archive_alone(terminal):
    terminal.start("demo")
    terminal.until("(made up)")
    terminal.run("send-keys", "q")
    terminal.until("exit=0")
    assert not os.path.exists(load_settings().data_dir)


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="reads /proc")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_demo_folder(terminal, tmp_path, name):
    number = getattr(signal, name)
    folder = tmp_path / "temporary"
    folder.mkdir()
    terminal.start("demo", before=f"TMPDIR={shlex.quote(str(folder))}")
    terminal.until("(made up)")
    assert list(folder.iterdir())
    shell = terminal.run("display", "-p", "#{pane_pid}").strip()
    os.kill(int(Path(f"/proc/{shell}/task/{shell}/children").read_text()), number)
    terminal.until(f"exit={128 + number}")
    assert not list(folder.iterdir())


def test_a_deleted_index_is_built_again(terminal):
    terminal.start()
    terminal.until("2,400")
    terminal.run("send-keys", "q")
    terminal.until("exit=0")
    terminal.run("new-window", *LMEM, "--no-sync")
    terminal.until("2,400")
    index = Path(index_path(ArchivePaths(load_settings().data_dir)))
    terminal.run("send-keys", "/budget", "Enter")  # by now the start-up's own check is over
    terminal.until("n/N hits")
    shutil.rmtree(index.parent)
    terminal.until(index.exists)
    terminal.until("2,400")


def test_the_first_run_says_what_was_found_and_how_to_keep_it(terminal):
    terminal.start()
    terminal.until("lmem setup")
    text = " ".join(terminal.screen().split())
    assert "Archived 1 session" in text and "deletes transcripts after 30 days" in text


def test_resuming_hands_the_terminal_to_the_assistant(terminal, home):
    line = transcript_line("u9", "carry on", "2026-12-16T11:00:00Z", session="s9", cwd=str(home))
    write_transcript(home, "s9", line)
    (folder := home / "bin").mkdir()
    (folder / "claude").write_text('#!/bin/sh\necho "stand-in $*"; read x; echo "got $x"; exit 7\n')
    (folder / "claude").chmod(0o755)
    terminal.start(before=f"PATH={shlex.quote(str(folder))}")
    terminal.until("carry on")
    terminal.run("send-keys", "R")
    terminal.until("stand-in --resume s9")
    terminal.run("send-keys", "hello", "Enter")
    terminal.until("exit=7")
    assert "got hello" in terminal.screen()


def test_it_ends_when_its_terminal_closes_without_a_signal(terminal, home):
    ended = home / "ended"
    command = f"trap '' HUP; {shlex.join(LMEM)}; touch {shlex.quote(str(ended))}"
    terminal.run("new", "-d", "-x", "80", "-y", "24", "sh", "-c", command)
    terminal.until("2,400")
    terminal.run("kill-server")
    terminal.until(ended.exists)
