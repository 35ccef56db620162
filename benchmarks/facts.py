"""Precision and recall of extraction by rules, and the time that the hook spends on facts.

python benchmarks/facts.py [--mistakes]
"""

import random
import re
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from indexing.archive.journal import Journal
from indexing.clock import stamp, to_ms
from indexing.facts.rules import split_statements
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.settings import load_settings

SAMPLE = Path(__file__).with_name("facts_sample")
FACTS, DAYS, USES_A_DAY = 1000, 365, 50


def score(path: Path) -> None:
    """Print precision and recall. A hit holds a labelled statement; each label counts once."""
    lines = [x for x in path.read_text("utf-8").splitlines() if not x.startswith("#")]
    right = picked = labelled = 0
    for line in lines:
        marked = line.replace("\\n", "\n")
        labels = re.findall("⟦(.*?)⟧", marked)
        picks = split_statements(re.sub("[⟦⟧]", "", marked))[0]
        hits = sum(any(label in pick for label in labels) for pick in picks)
        right, picked, labelled = right + hits, picked + len(picks), labelled + len(labels)
        if "--mistakes" in sys.argv and not hits == len(picks) == len(labels):
            print(f"  {line}  ->  {picks}")
    print(
        f"{path.stem}: {len(lines)} messages, precision {right}/{picked} = {right / picked:.0%}, "
        f"recall {right}/{labelled} = {right / labelled:.0%}"
    )


def time_top(folder: str) -> None:
    """Time a new store per prompt, as in the hook, with the snapshot already written."""
    config = Path(folder, "config.json")
    config.write_text("{}")
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=7)) for _ in range(2000)]
    with IndexedArchive(load_settings(str(Path(folder, "data")), str(config))) as memory:
        start = memory.settings.now() - timedelta(days=DAYS)
        ids = [f"{number:010x}" for number in range(FACTS)]
        events = [
            (
                start,
                {"op": "add", "fact": id, "text": "I like " + " ".join(chance.sample(words, 7))},
            )
            for id in ids
        ]
        for day in range(DAYS):
            used = chance.sample(ids, USES_A_DAY)
            events += [(start + timedelta(day), {"op": "use", "facts": [id]}) for id in used]
        Journal(memory.layout, "facts").extend(
            [
                {"event": f"{number:020x}", "ts": stamp(moment), "order": to_ms(moment), **fields}
                for number, (moment, fields) in enumerate(events)
            ]
        )
        times = []
        for _ in range(31):
            prompt, began = " ".join(chance.sample(words, 30)), time.process_time()
            FactStore(memory).top(prompt)
            times.append(1000 * (time.process_time() - began))
    print(
        f"top, {FACTS:,} facts and {len(events) - FACTS:,} uses: {statistics.median(times[1:]):.1f}"
        f" ms of CPU (median of 30); {times[0]:.0f} ms once, without the snapshot"
    )


if __name__ == "__main__":
    for sample in sorted(SAMPLE.glob("*.txt")):
        score(sample)
    with tempfile.TemporaryDirectory() as scratch:
        time_top(scratch)
