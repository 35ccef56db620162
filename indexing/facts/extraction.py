"""Going through what the user typed, each message once, however late it was imported."""

import os
from collections.abc import Iterable, Sequence

from indexing.archive import files
from indexing.archive.layout import Layout
from indexing.clock import stamp_ms
from indexing.facts import rules
from indexing.facts.book import ID_LENGTH, FactBook
from indexing.facts.fact import USUAL_IMPORTANCE, Fact, Statement, guess_category
from indexing.index.catalog import Entry, Scope
from indexing.ingest.report import Progress, no_progress
from indexing.memory import Memory
from indexing.message import Message, make_id

_PAGE = 500


class Checklist:
    """Messages that are dealt with. Losing it costs time only: the journal prevents repeats."""

    def __init__(self, layout: Layout, name: str) -> None:
        self._path = os.path.join(layout.index, f"facts.{name}")
        try:
            with open(self._path, "rb") as file:
                self._ticked = set(file.read().split())
        except FileNotFoundError:
            self._ticked = set()

    def __contains__(self, entry: Entry) -> bool:
        return self._name(entry) in self._ticked

    def tick(self, entries: Iterable[Entry]) -> None:
        if names := {self._name(entry) for entry in entries} - self._ticked:
            files.append(self._path, b"\n" + b"\n".join(names))
            self._ticked |= names

    @staticmethod
    def _name(entry: Entry) -> bytes:
        return b"%x" % (entry.id_hash ^ entry.digest)


def typed_entries(memory: Memory, session: str | None = None) -> list[Entry]:
    """What the person typed, oldest first. A subagent's "user" is another model."""
    catalog = memory.catalog
    voices = tuple(
        n for n, voice in catalog.voices().items() if voice.typed and not voice.forgotten
    )
    sessions = None
    if session is not None:
        known = catalog.session_named(session)
        sessions = (known.id,) if known else ()
    return [e for e in catalog.entries(Scope(sessions=sessions, voices=voices)) if not e.agent]


def extract_by_rules(
    memory: Memory, *, session: str | None = None, progress: Progress = no_progress
) -> list[Fact]:
    """Make facts of the lasting statements in messages not read yet, and list the new ones."""
    book, read = FactBook(memory), Checklist(memory.layout, f"rules-{rules.VERSION}")
    typed = memory.mending(lambda: typed_entries(memory, session))
    unread = [entry for entry in typed if entry not in read]
    learned = []
    for start in range(0, len(unread), _PAGE):
        progress("Finding facts", start, len(unread))
        page = memory.catalog.read(unread[start : start + _PAGE])
        for _, message in page:
            if sentences := rules.split_statements(message.text)[0]:
                learned += book.learn(_statements(message, sentences))
        read.tick(entry for entry, _ in page)
    return learned


def _statements(message: Message, sentences: Sequence[str]) -> list[Statement]:
    # The same id on every machine, so that merged archives hold the fact once.
    return [
        Statement(
            id=make_id("fact", rules.VERSION, message.id, number)[:ID_LENGTH],
            text=sentence,
            category=(category := guess_category(sentence)),
            importance=USUAL_IMPORTANCE[category],
            message_id=message.id,
            said=stamp_ms(message.ts),
            origin="rules",
        )
        for number, sentence in enumerate(dict.fromkeys(sentences))
    ]
