"""Measure lmem beside fast-resume and the floors: `make bench`. docs/speed.md has the method."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.harness import FLOOR, HEADING, LMEM, NOW, ON_SCREEN, PEER, p95, report
from benchmarks.heavy_work import HeavyWork, long_message, zip_of_spaces
from benchmarks.terminal import COLUMNS, Terminal

# Each answer redraws the line that counts its hits.
_ANSWERED = " exact| weak|searching|nothing found"


class Bench(HeavyWork):
    """Adds the measurements of everyday commands and of the browser."""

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
            9, lambda: opened([LMEM], ON_SCREEN), lambda: opened([*FLOOR, "empty"], "ready")
        )
        report("First screen; an empty Textual app", *times)
        fresh = self.work / "lmem-fresh"

        def first_run() -> float:
            shutil.rmtree(fresh, ignore_errors=True)
            return opened([LMEM, "--data-dir", str(fresh)], ON_SCREEN)

        report("First screen of the very first run", *self.in_turn(3, first_run))

    def frames(self) -> None:
        widths = [COLUMNS - 1 - n % 7 for n in range(40)]
        with Terminal([*FLOOR, "repaint"], self.env) as floor, Terminal([LMEM], self.env) as lmem:
            floor.settled("ready", 1)
            lmem.settled(ON_SCREEN, 2)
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
                for before, letter in pairwise(f"/{query}"):
                    if " " in (before, letter):  # a space or a stop word changes no result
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
    print(HEADING)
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
    print(HEADING)
    with Terminal([*FLOOR, "repaint"], bench.env) as floor, Terminal([LMEM], bench.env) as lmem:
        floor.settled("ready", 1)
        lmem.settled(ON_SCREEN, 2)
        for key in "\rj\r":  # open the fold, go to the call, expand it
            lmem.press(key).settled(quiet=1)
        for work, key in (("Scroll", "\x1b[<65;60;20M"), ("Page", " ")):
            pairs = [(lmem.press(key).settled(), floor.press("j").settled()) for _ in range(100)]
            times = map(p95, zip(*pairs, strict=True))
            report(f"{work} in a 5,000-line diff, p95; a repaint of plain lines", *times)


SMALL_PARTS = ("first_sync", "rebuild", "recall", "hook", "first_screen", "frames", "views")
HEAVY_PARTS = (
    "first_sync", "one_core", "newest_week", "views", "prefixes", "replaced_day", "backup",
    "embedding",
)  # fmt: skip
# These make their own input.
SINGLE_PARTS = (long_transcript, long_diff, long_message, zip_of_spaces)


def measure(title: str, bench: Bench, parts: list[str]) -> None:
    print(f"\n{title}\n{HEADING}")
    if parts[0] != "first_sync":
        bench.run(LMEM, "sync")
    for part in parts:
        getattr(bench, part)()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="+", help="sizes of the small-message shape")
    parser.add_argument("--megabytes", type=int, nargs="+", help="sizes of the heavy shape")
    parser.add_argument("--home", type=Path, metavar="DIR", help="measure this home, only reading")
    singles = [part.__name__ for part in SINGLE_PARTS]
    every_part = [*dict.fromkeys(SMALL_PARTS + HEAVY_PARTS), *singles, "vectors"]
    parser.add_argument("--only", nargs="+", choices=every_part, default=[])
    parser.add_argument("--rounds", type=int, help="runs of each long job")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the histories here for reuse"
    )
    options = parser.parse_args()
    if is_whole := not (options.messages or options.megabytes or options.home):
        options.messages, options.megabytes = [125_000, 1_250_000], [500, 5000]
    only = options.only or (every_part if is_whole else [*SMALL_PARTS, *HEAVY_PARTS])
    shapes = (
        ("history", "messages", options.messages, 500_000, SMALL_PARTS),
        ("heavy_history", "MB", options.megabytes, 2000, HEAVY_PARTS),
    )
    with TemporaryDirectory() as scratch:
        for single in SINGLE_PARTS:
            if single.__name__ in only:
                single(Path(scratch))
        for generator, unit, sizes, large, known in shapes:
            parts = [part for part in known if part in only]
            for size in sizes if sizes and parts else ():
                name = str(size) if unit == "messages" else f"{size}{unit}"
                home = (options.keep or Path(scratch)).resolve() / name
                if not (home / ".claude").exists():
                    module = f"benchmarks.{generator}"
                    subprocess.run([sys.executable, "-m", module, home, str(size)], check=True)
                rounds = options.rounds or (3 if size < large else 1)
                measure(f"{size:,} {unit}", Bench(home, rounds), parts)
        if options.home:
            # `hook` is left out because it writes a transcript.
            known = tuple(dict.fromkeys(HEAVY_PARTS + SMALL_PARTS)) if options.only else HEAVY_PARTS
            if parts := [part for part in known if part in only and part != "hook"]:
                bench = Bench(options.home.resolve(), options.rounds or 3, work=Path(scratch))
                measure(str(options.home), bench, parts)
    if "vectors" in only:
        subprocess.run([sys.executable, "-m", "benchmarks.vectors"], check=True)


if __name__ == "__main__":
    main()
