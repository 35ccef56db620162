"""Running lmem in a benchmark's home folder, and printing the rows of results."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

BIN = Path(sys.executable).parent
LMEM, PEER = str(BIN / "lmem"), str(BIN / "fr")
FLOOR = [sys.executable, "-m", "benchmarks.floors"]
NOW = "2026-12-20T23:30:00Z"
_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TMPDIR", "HF_HOME", "PYTHONPATH")
ON_SCREEN = r"Dec 2026 \d\d:\d\d"
HEADING = "\n| Work; its floor | lmem | Floor | Ratio |\n|---|---|---|---|"


def p95(samples: Iterable[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


def report(work: str, ours: float, floor: float | None = None, unit: str = "ms") -> None:
    scale, digits = {"ms": (1000, 0), "s": (1, 1), "MB": (1, 0), "bytes": (1, 0)}[unit]
    against = f"{floor * scale:,.{digits}f} {unit} | {ours / floor:.2f}" if floor else " | "
    print(f"| {work} | {ours * scale:,.{digits}f} {unit} | {against} |", flush=True)


class Harness:
    """Runs programs with `home` as HOME. Their data and caches go to `work`, or else the home."""

    def __init__(self, home: Path, rounds: int, work: Path | None = None) -> None:
        self.home, self.work, self.rounds = home, work or home, rounds
        self.data, self.cache = self.work / "lmem-data", self.work / ".cache"
        config = self.work / "lmem.json"
        config.write_text('{"embedding": {"enabled": false}}')
        self.env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self.env |= {"HOME": str(home), "LMEM_DATA_DIR": str(self.data), "LMEM_CONFIG": str(config)}
        self.env |= {"LMEM_NOW": NOW, "LMEM_UPKEEP": "off", "XDG_CACHE_HOME": str(self.cache)}

    def run(self, *command: str, stdin: str = "", fails: bool = False) -> tuple[float, float, str]:
        """Run a process and return its seconds, its tree's peak megabytes and its output."""
        started, pipe = time.perf_counter(), subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=self.env, text=True
        ) as process:
            peaks: dict[int, int] = {}
            ended = threading.Event()
            threading.Thread(target=_watch_memory, args=(process.pid, peaks, ended)).start()
            assert process.stdin and process.stdout
            process.stdin.write(stdin)
            process.stdin.close()
            output = process.stdout.read()
            ended.set()
            status = process.wait()
        if bool(status) != fails:
            raise SystemExit(f"{' '.join(command)} ended with status {status}: {output}")
        return time.perf_counter() - started, sum(peaks.values()) * 1024 / 1e6, output

    def in_turn(self, rounds: int, *jobs: Callable[[], float]) -> list[float]:
        """Return median times of jobs run in turns, so that load affects all alike."""
        return [
            median(x) for x in zip(*([job() for job in jobs] for _ in range(rounds)), strict=True)
        ]


def _watch_memory(pid: int, peaks: dict[int, int], ended: threading.Event) -> None:
    """Record the peak kB of a process and its children. `wait4` would count our own too."""
    while not ended.wait(0.1):
        with suppress(OSError, IndexError):
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            for one in (pid, *map(int, children)):
                status = Path(f"/proc/{one}/status").read_text()
                peaks[one] = int(status.partition("VmHWM:")[2].split()[0])
