"""A program on a real pseudo-terminal, timed from a key to the last byte that it draws. Linux."""

import os
import re
import select
import signal
import termios
import time
from pathlib import Path
from subprocess import Popen
from typing import Self

ROWS, COLUMNS = 40, 120
_QUIET_SECONDS = 0.12
_PATIENCE_SECONDS = 60


class Terminal:
    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLUMNS))
        env = env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self._since = time.perf_counter()
        self._process = Popen(command, stdin=slave, stdout=slave, stderr=slave, env=env)
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._master)

    def shown(self, pattern: str) -> float:
        """Return the seconds from the start, or the last key, until this is drawn."""
        output = b""
        while not re.search(pattern.encode(), output):
            if not select.select([self._master], [], [], _PATIENCE_SECONDS)[0]:
                raise TimeoutError(f"{pattern!r} was never drawn")
            output += os.read(self._master, 1 << 16)
        return time.perf_counter() - self._since

    def settled(self, pattern: str = ".", quiet: float = _QUIET_SECONDS) -> float:
        """Return the seconds until this is drawn and the output after it has ended."""
        seconds = self.shown(pattern) if pattern else 0
        while select.select([self._master], [], [], quiet)[0]:
            os.read(self._master, 1 << 16)
            seconds = time.perf_counter() - self._since
        return seconds

    def discard_output(self, seconds: float) -> None:
        """Read and drop whatever is drawn in this time."""
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._master], [], [], left)[0]:
                os.read(self._master, 1 << 16)

    def press(self, key: str) -> Self:
        self._since = time.perf_counter()
        os.write(self._master, key.encode())
        return self

    def resize(self, columns: int) -> Self:
        self._since = time.perf_counter()
        termios.tcsetwinsize(self._master, (ROWS, columns))
        self._process.send_signal(signal.SIGWINCH)
        return self

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
