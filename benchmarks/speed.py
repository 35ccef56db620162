"""Measure lmem beside fast-resume and the floors: `make bench`. docs/speed.md has the method."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.terminal import COLUMNS, Terminal

BIN = Path(sys.executable).parent
LMEM, PEER = str(BIN / "lmem"), str(BIN / "fr")
FLOOR = [sys.executable, "-m", "benchmarks.floors"]
NOW = "2026-12-20T23:30:00Z"
_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TMPDIR", "HF_HOME", "PYTHONPATH")
_ON_SCREEN = r"Dec 2026 \d\d:\d\d"
# Each answer redraws the day headings of its hits, or says that it has none.
_ANSWERED = "days ago|yesterday|today|searching|nothing found"


def p95(samples: Iterable[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


def report(work: str, ours: float, floor: float | None = None, unit: str = "ms") -> None:
    scale, digits = {"ms": (1000, 0), "s": (1, 1), "MB": (1, 0), "bytes": (1, 0)}[unit]
    against = f"{floor * scale:,.{digits}f} {unit} | {ours / floor:.2f}" if floor else " | "
    print(f"| {work} | {ours * scale:,.{digits}f} {unit} | {against} |", flush=True)


class Bench:
    def __init__(self, home: Path, rounds: int) -> None:
        self.home, self.data, self.rounds = home, home / "lmem-data", rounds
        config = home / "lmem.json"
        config.write_text('{"embedding": {"enabled": false}}')
        self.env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self.env |= {"HOME": str(home), "LMEM_DATA_DIR": str(self.data), "LMEM_CONFIG": str(config)}
        self.env |= {"LMEM_NOW": NOW}

    def run(self, *command: str, stdin: str = "") -> tuple[float, float, str]:
        """Run a process and return its seconds, peak megabytes and output."""
        started, pipe = time.perf_counter(), subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=self.env, text=True
        ) as process:
            assert process.stdin and process.stdout
            process.stdin.write(stdin)
            process.stdin.close()
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed: {output}")
        return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, output

    def in_turn(self, rounds: int, *jobs: Callable[[], float]) -> list[float]:
        """Return median times of jobs run in turns, so that load affects all alike."""
        return [
            median(x) for x in zip(*([job() for job in jobs] for _ in range(rounds)), strict=True)
        ]

    def first_sync(self) -> None:
        peaks = []

        def ours() -> float:
            shutil.rmtree(self.data, ignore_errors=True)
            os.sync()
            seconds, megabytes, _ = self.run(LMEM, "sync")
            peaks.append(megabytes)
            return seconds

        def theirs() -> float:
            shutil.rmtree(self.home / ".cache", ignore_errors=True)
            return self.run(PEER, "--json", "budget")[0]

        report(
            "First sync; fast-resume's first index", *self.in_turn(self.rounds, ours, theirs), "s"
        )
        report("First sync, memory", max(peaks), unit="MB")

    def rebuild(self) -> None:
        sizes = []

        def bare() -> float:
            seconds, size = self.run(*FLOOR, "fts", str(self.data))[2].split()
            sizes.append(int(size))
            return float(seconds)

        times = self.in_turn(self.rounds, lambda: self.run(LMEM, "index", "--rebuild")[0], bare)
        report("`index --rebuild`; a bare FTS5 insert", *times, "s")
        on_disk = sum(path.stat().st_size for path in (self.data / "index").glob("index.db*"))
        report("Word index and catalog; the messages' text", on_disk / 1e6, sizes[0] / 1e6, "MB")

    def recall(self) -> None:
        for word in ("budget", "the"):
            ours, theirs = self.in_turn(
                15,
                lambda word=word: self.run(LMEM, "recall", word)[0],
                lambda word=word: self.run(PEER, "--json", word)[0],
            )
            report(f"`lmem recall {word}`; `fr --json {word}`", ours, theirs)

    def hook(self) -> None:
        transcript = self.home / ".claude" / "projects" / "-srv-project0" / "live.jsonl"

        def prompt(text: str) -> float:
            """Run the hook with a new transcript line to archive."""
            line = {
                "type": "user",
                "uuid": os.urandom(8).hex(),
                "sessionId": "live",
                "timestamp": NOW,
            }
            line |= {
                "cwd": "/srv/project0",
                "message": {"role": "user", "content": "Now the invoice."},
            }
            with transcript.open("a") as file:
                file.write(json.dumps(line) + "\n")
            event = {"hook_event_name": "UserPromptSubmit", "session_id": "live", "prompt": text}
            event |= {"transcript_path": str(transcript), "cwd": "/srv/project0"}
            seconds, _, output = self.run(LMEM, "--tz", "UTC", "hook", stdin=json.dumps(event))
            assert "lmem-history" in output
            return seconds

        plain, looking_back, floor = self.in_turn(
            15,
            lambda: prompt("Fix the failing test"),
            lambda: prompt("What did we say about the budget last week?"),
            lambda: self.run(sys.executable, "-c", "import apsw, msgspec, click")[0],
        )
        transcript.unlink()
        report("Hook, a plain prompt; importing apsw, msgspec and click", plain, floor)
        report("Hook, a prompt that looks back; the same", looking_back, floor)

    def first_screen(self) -> None:
        def opened(command: list[str], pattern: str) -> float:
            with Terminal(command, self.env) as terminal:
                return terminal.shown(pattern)

        times = self.in_turn(
            9, lambda: opened([LMEM], _ON_SCREEN), lambda: opened([*FLOOR, "empty"], "ready")
        )
        report("First screen; an empty Textual app", *times)
        fresh = self.home / "lmem-fresh"

        def first_run() -> float:
            shutil.rmtree(fresh, ignore_errors=True)
            return opened([LMEM, "--data-dir", str(fresh)], _ON_SCREEN)

        report("First screen of the very first run", *self.in_turn(3, first_run))

    def frames(self) -> None:
        widths = [COLUMNS - 1 - n % 7 for n in range(40)]
        with Terminal([*FLOOR, "repaint"], self.env) as floor, Terminal([LMEM], self.env) as lmem:
            floor.settled("ready", 1)
            lmem.settled(_ON_SCREEN, 2)
            repaints = []
            for work, key in (("Scroll", "\x1b[<64;60;20M"), ("Page", "b"), ("Day jump", "[")):
                pairs = [(lmem.press(key).settled(), floor.press("j").settled()) for _ in range(60)]
                repaints += [theirs for _, theirs in pairs]
                report(
                    f"{work}, p95; a repaint of plain lines", *map(p95, zip(*pairs, strict=True))
                )
            pairs = [(lmem.resize(w).settled(), floor.resize(w).settled()) for w in widths]
            report("Resize, p95; a resize of plain lines", *map(p95, zip(*pairs, strict=True)))
            keystrokes = []
            for query in ["the", "budget", "the test", "server error", "deploy schema"] * 2:
                lmem.press("/").settled(quiet=1)
                for letter in query:
                    if letter == " ":  # changes no result
                        lmem.press(letter).settled(quiet=1)
                    else:
                        keystrokes.append(lmem.press(letter).settled(_ANSWERED))
                lmem.settled("", 2)
                lmem.press("\x1b").settled(quiet=1)
            report("Keystroke to results, p95; a repaint", p95(keystrokes), p95(repaints))
            report("Browser's memory after all that", lmem.peak_megabytes(), unit="MB")


def long_transcript(scratch: Path) -> None:
    """Measure a sync after one line is appended to a 125 MB transcript, against a 1 MB one."""

    def line(text: str) -> str:
        fields = {"type": "user", "uuid": str(uuid4()), "sessionId": "long", "timestamp": NOW}
        return json.dumps(fields | {"message": {"role": "user", "content": text}}) + "\n"

    def prepared(megabytes: int) -> tuple[Callable[[], float], list[int]]:
        home = scratch / f"long-{megabytes}"
        transcript = home / ".claude" / "projects" / "-srv-long" / "long.jsonl"
        transcript.parent.mkdir(parents=True)
        words = [os.urandom(4).hex() for _ in range(2000)]
        with transcript.open("w") as file:
            while file.tell() < megabytes * 1e6:
                file.write(line(" ".join(random.choices(words, k=2000))))
        bench, growth = Bench(home, rounds=1), []
        bench.run(LMEM, "sync")
        (original,) = (bench.data / "originals").rglob("*.zst")

        def append() -> float:
            before = original.stat().st_size
            with transcript.open("a") as file:
                file.write(line("Now the invoice."))
            seconds = bench.run(LMEM, "sync")[0]
            growth.append(original.stat().st_size - before)
            return seconds

        return append, growth

    (long, growth), (short, _) = prepared(125), prepared(1)
    print("\n| Work; its floor | lmem | Floor | Ratio |\n|---|---|---|---|")
    times = Bench(scratch, rounds=1).in_turn(9, long, short)
    report("Sync of one line appended to a 125 MB transcript; to a 1 MB one", *times)
    report("Growth of its original; the line", max(growth), len(line("Now the invoice.")), "bytes")


def long_diff(scratch: Path) -> None:
    """Measure frames inside one expanded edit of 5,000 lines, each with a changed word."""
    old, new = (
        "\n".join(f"    total_{n} = {name}(prices[{n}], currency)" for n in range(2500))
        for name in ("floor", "round")
    )
    edit = {"file_path": "/srv/long/totals.py", "old_string": old, "new_string": new}
    call = {"type": "tool_use", "id": "edit", "name": "Edit", "input": edit}
    line = {"type": "assistant", "uuid": str(uuid4()), "sessionId": "diff", "timestamp": NOW}
    home = scratch / "long-diff"
    transcript = home / ".claude" / "projects" / "-srv-long" / "diff.jsonl"
    transcript.parent.mkdir(parents=True)
    line_with_call = line | {"message": {"role": "assistant", "content": [call]}}
    transcript.write_text(json.dumps(line_with_call) + "\n")
    bench = Bench(home, rounds=1)
    bench.run(LMEM, "sync")
    print("\n| Work; its floor | lmem | Floor | Ratio |\n|---|---|---|---|")
    with Terminal([*FLOOR, "repaint"], bench.env) as floor, Terminal([LMEM], bench.env) as lmem:
        floor.settled("ready", 1)
        lmem.settled(_ON_SCREEN, 2)
        for key in "\rj\r":  # open the fold, go to the call, expand it
            lmem.press(key).settled(quiet=1)
        for work, key in (("Scroll", "\x1b[<65;60;20M"), ("Page", " ")):
            pairs = [(lmem.press(key).settled(), floor.press("j").settled()) for _ in range(100)]
            times = map(p95, zip(*pairs, strict=True))
            report(f"{work} in a 5,000-line diff, p95; a repaint of plain lines", *times)


PARTS = ("first_sync", "rebuild", "recall", "hook", "first_screen", "frames")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="+", default=[125_000, 1_250_000])
    every_part = [*PARTS, "long_transcript", "long_diff", "vectors"]
    parser.add_argument("--only", nargs="+", choices=every_part, default=every_part)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the histories here for reuse"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if "long_transcript" in options.only:
            long_transcript(Path(scratch))
        if "long_diff" in options.only:
            long_diff(Path(scratch))
        for messages in options.messages if set(options.only) & set(PARTS) else ():
            home = (options.keep or Path(scratch)).resolve() / str(messages)
            if not (home / ".claude").exists():
                subprocess.run(
                    [sys.executable, "-m", "benchmarks.history", home, str(messages)], check=True
                )
            bench = Bench(home, rounds=3 if messages < 500_000 else 1)
            print(f"\n{messages:,} messages\n")
            print("| Work; its floor | lmem | Floor | Ratio |\n|---|---|---|---|")
            if "first_sync" not in options.only:
                bench.run(LMEM, "sync")
            for part in PARTS:
                if part in options.only:
                    getattr(bench, part)()
    if "vectors" in options.only:
        subprocess.run([sys.executable, "-m", "benchmarks.vectors"], check=True)


if __name__ == "__main__":
    main()
