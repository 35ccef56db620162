"""The measurements that a large history or a large input strains, for `benchmarks.speed`."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import FLOOR, HEADING, LMEM, NOW, ON_SCREEN, PEER, Harness, report
from benchmarks.terminal import Terminal

_SAMPLE_MESSAGES = 1000


class HeavyWork(Harness):
    def first_sync(self) -> None:
        self._first_sync("First sync")

    def one_core(self) -> None:
        self._first_sync(
            "First sync on one core", "taskset", "-c", str(min(os.sched_getaffinity(0)))
        )

    def newest_week(self) -> None:
        """Measure how soon a first sync has every session of the last week in the index."""
        query = ("--no-sync", "sessions", "last 7 days", "--all", "-n", "0", "--json")

        def sessions() -> str:
            """Return the list, without the note that a sync is running."""
            output = self.run(LMEM, *query)[2]
            return "".join(row for row in output.splitlines() if not row.startswith("lmem:"))

        whole = sessions()
        shutil.rmtree(self.data)
        started = time.perf_counter()
        with subprocess.Popen([LMEM, "sync"], env=self.env, stdout=subprocess.DEVNULL) as sync:
            while time.sleep(0.5) or (sessions() != whole and sync.poll() is None):
                pass
            listed = time.perf_counter() - started
        whole_sync = time.perf_counter() - started
        report("The last week's sessions are whole; that first sync", listed, whole_sync, "s")

    def views(self) -> None:
        listing = self.run(LMEM, "--no-sync", "sessions", "-n", "1")[2].splitlines()
        newest = next(row for row in listing if not row.startswith("lmem:")).split()[0]
        for view in (("sessions",), ("show", newest, "--outline"), ("digest",)):
            times = self.in_turn(
                9,
                lambda view=view: self.run(LMEM, "--no-sync", *view)[0],
                lambda: self.run(LMEM, "--no-sync", "recall", "budget")[0],
            )
            report(f"`{' '.join(view).replace(newest, 'ID')}`; a recall, both `--no-sync`", *times)

    def prefixes(self) -> None:
        """Type eight one-letter prefixes, 0.15 s a key, and time each key's first output."""
        with Terminal([*FLOOR, "repaint"], self.env) as floor, Terminal([LMEM], self.env) as lmem:
            floor.settled("ready", 1)
            lmem.settled(ON_SCREEN, 2)
            lmem.press("/").settled(quiet=1)
            before, echoes, repaints = lmem.cpu_seconds(), [], []
            for key in "a* b* c* d* e* f* s* t*":
                echoes.append(lmem.press(key).shown("(?s)."))
                repaints.append(floor.press("j").settled(quiet=0.05))
                lmem.discard_output(0.1)
            lmem.settled("", 2)
            report("Eight one-letter prefixes, slowest key; a repaint", max(echoes), max(repaints))
            report("Their processor time", lmem.cpu_seconds() - before, unit="s")

    def replaced_day(self) -> None:
        days = sorted((self.data / "main").iterdir(), key=lambda path: path.stat().st_size)
        first_sync = self._sync_afresh()[0]
        for which, day in (("median", days[len(days) // 2]), ("largest", days[-1])):
            with day.open("rb") as old, (new := self.work / "day").open("wb") as file:
                first = old.readline()
                shutil.copyfileobj(old, file)
                file.write(first)
            new.replace(day)
            seconds = self.run(LMEM, "recall", "budget")[0]
            share = day.stat().st_size / sum(path.stat().st_size for path in days)
            work = f"Recall after the {which} day ({share:.0%} of all) was replaced; a first sync"
            report(work, seconds, first_sync, "s")

    def backup(self) -> None:
        from pyrage import x25519

        key = x25519.Identity.generate()
        with TemporaryDirectory(dir=self.work) as folder:
            identity, backup = Path(folder, "key"), f"{folder}/lmem.age"
            identity.write_text(f"{key}\n")
            saved = self.run(LMEM, "backup", backup, "--recipient", str(key.to_public()))
            elsewhere = Harness(Path(folder), rounds=1)
            elsewhere.env["LMEM_IDENTITY"] = str(identity)
            restored = elsewhere.run(LMEM, "import", backup)
        for work, (seconds, megabytes, _) in (("Encrypted backup", saved), ("Restore", restored)):
            report(work, seconds, unit="s")
            report(f"{work}, memory", megabytes, unit="MB")

    def embedding(self) -> None:
        """Embed an even sample of the archive's records, and scale the time to all of them."""
        days = sorted((self.data / "main").iterdir())
        records = 0
        for day in days:
            with day.open("rb") as file:
                records += sum(1 for _ in file)
        step = max(1, records // _SAMPLE_MESSAGES)
        with TemporaryDirectory(dir=self.work) as folder:
            sample = Harness(Path(folder), rounds=1)
            del sample.env["LMEM_CONFIG"]
            sample.env.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
            (sample.data / "main").mkdir(parents=True)
            times, number = [], 0
            for stride in (records, step):  # one record first, to download and load the model
                for day in days:
                    with day.open("rb") as file:
                        lines = [line for line in file if (number := number + 1) % stride == 0]
                    with (sample.data / "main" / day.name).open("ab") as file:
                        file.writelines(lines)
                sample.run(LMEM, "index")
                times.append(sample.run(LMEM, "index", "--vectors")[0])
            idle = sample.run(LMEM, "index", "--vectors")[0]
        work = f"Embedding {records:,} records, estimated from one in {step}"
        report(work, (times[1] - idle) * step, unit="s")

    def _first_sync(self, work: str, *prefix: str) -> None:
        peaks = []

        def ours() -> float:
            seconds, megabytes = self._sync_afresh(*prefix)
            peaks.append(megabytes)
            return seconds

        def theirs() -> float:
            shutil.rmtree(self.cache / "fast-resume", ignore_errors=True)
            return self.run(*prefix, PEER, "--json", "budget")[0]

        report(f"{work}; fast-resume's first index", *self.in_turn(self.rounds, ours, theirs), "s")
        report(f"{work}, memory", max(peaks), unit="MB")

    def _sync_afresh(self, *prefix: str) -> tuple[float, float]:
        shutil.rmtree(self.data, ignore_errors=True)
        os.sync()
        return self.run(*prefix, LMEM, "sync")[:2]


def long_message(scratch: Path) -> None:
    """Measure the prompt hook when the transcript has gained a message of 29 MB."""
    harness = _in_new_home(scratch / "long-message")
    transcript = harness.home / ".claude" / "projects" / "-srv-long" / "live.jsonl"
    transcript.parent.mkdir(parents=True)

    def hook(size: int) -> float:
        text = os.urandom(size * 3 // 7).hex(" ", 3)
        line = {"type": "user", "uuid": os.urandom(8).hex(), "sessionId": "live", "timestamp": NOW}
        with transcript.open("a") as file:
            file.write(json.dumps(line | {"message": {"role": "user", "content": text}}) + "\n")
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "live", "prompt": "Go on"}
        event |= {"transcript_path": str(transcript), "cwd": "/srv/long"}
        return harness.run(LMEM, "--tz", "UTC", "hook", stdin=json.dumps(event))[0]

    harness.run(LMEM, "sync")
    usual = harness.in_turn(5, lambda: hook(200))[0]
    print(HEADING)
    report("Prompt hook after a 29 MB message; after a short one", hook(29_000_000), usual)
    report("The next prompt's hook; the same", hook(200), usual)


def zip_of_spaces(scratch: Path) -> None:
    """Measure the refusal of a small zip that holds 1 GB of spaces."""
    harness = _in_new_home(scratch / "spaces")
    path = harness.home / "export.zip"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as member,
    ):
        for _ in range(1000):
            member.write(b" " * 1_000_000)
    seconds = harness.run(LMEM, "import", str(path), fails=True)[0]
    floor = harness.run(sys.executable, "-c", "import apsw, msgspec, click")[0]
    print(HEADING)
    report("Refusing a zip of 1 GB of spaces; importing apsw, msgspec and click", seconds, floor)


def _in_new_home(home: Path) -> Harness:
    home.mkdir()
    return Harness(home, rounds=1)
