"""Replay real prompts through the hook, each against only what came before it.

    python -m benchmarks.replay TRANSCRIPTS... [--labels FILE] [--show]

Every session gets a start event, and every typed prompt a prompt event. The hook "speaks" when it
says more than the time. FILE is a JSON object of true (relevant) or false by case key; `--show`
prints each case with its key. A key changes with the messages quoted, so no label outlives them.
"""

import argparse
import json
import re
import tempfile
from bisect import bisect_left
from datetime import UTC
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from indexing.clock import from_ms
from indexing.config import Config, EmbeddingConfig
from indexing.index.catalog import ArchiveScope
from indexing.index.flags import PROMPT
from indexing.index.turn_queries import with_flag
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.quoting import CLOSING, OPENING
from indexing.memory import Memory
from indexing.message import make_id
from indexing.settings import Settings

CONFIG = Config(embedding=EmbeddingConfig(enabled=False))


class Case(NamedTuple):
    event: str
    prompt_id: str
    prompt: str
    context: str

    @property
    def said(self):
        """The context's lines, without the fence, the time and "no topics"."""
        lines = self.context.removeprefix(OPENING).removesuffix(CLOSING).strip().split("\n")
        return "\n".join(line for line in lines if not line.startswith(("Now: ", "No topics")))

    @property
    def key(self):
        quoted = re.findall(r"\| id (\w+)|session ([\w-]{8,})", self.said)
        return f"{self.event}:{self.prompt_id}:{make_id(*quoted)[:6]}"


def read_history(paths, folder):
    """Return the transcripts' messages in timeline order, and their prompts."""
    with IndexedArchive(make_settings(folder)) as archive:
        archive.import_paths(paths)
        catalog = archive.catalog
        prompts = catalog.read(catalog.entries(with_flag(ArchiveScope(), PROMPT)))
        return catalog.read(catalog.entries(ArchiveScope())), prompts


def make_settings(folder, now=None):
    return Settings(str(folder), str(folder / "config.json"), CONFIG, UTC, now)


def replay(history, prompts, folder):
    """Yield a case for each event, archiving only what came before it."""
    times, done, started = [ref.at for ref, _ in history], 0, set()
    for ref, prompt in prompts:
        before = bisect_left(times, ref.at)
        with Memory(make_settings(folder, from_ms(ref.at))) as memory:
            memory.ingest.add(message for _, message in history[done:before])
            done = before
            events = {} if ref.session in started else {"start": None}
            started.add(ref.session)
            if not prompt.text.startswith("!"):  # a shell command raises no event
                events["prompt"] = prompt.text
            where = {"session": prompt.session or "", "cwd": prompt.project or ""}
            for event, text in events.items():
                with memory.context.for_hook(text, **where) as context:
                    case = Case(event, prompt.id, prompt.text, context)
                yield case


def report(name, cases, labels):
    spoken = [case for case in cases if case.said]
    judged = [labels[case.key] for case in spoken if case.key in labels]
    print(f"{name}: spoke on {len(spoken)} of {len(cases)}")
    for part, chosen in (("speaking", spoken), ("quiet", [c for c in cases if not c.said])):
        if sizes := [len(case.context) for case in chosen]:
            print(f"  characters when {part}: mean {mean(sizes):,.0f}, most {max(sizes):,}")
    print(f"  relevant: {sum(judged)} of {len(judged)}; unlabelled: {len(spoken) - len(judged)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("transcripts", nargs="+")
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    labels = json.loads(arguments.labels.read_text("utf-8")) if arguments.labels else {}
    with tempfile.TemporaryDirectory() as scratch:
        history, prompts = read_history(arguments.transcripts, Path(scratch, "whole"))
        cases = list(replay(history, prompts, Path(scratch, "replayed")))
    for case in cases if arguments.show else ():
        if case.said:
            print(f"=== {case.key} {labels.get(case.key)}\n>>> {case.prompt[:400]}\n{case.said}\n")
    report("Starts", [case for case in cases if case.event == "start"], labels)
    report("Prompts", [case for case in cases if case.event == "prompt"], labels)
    report("All events", cases, labels)


if __name__ == "__main__":
    main()
