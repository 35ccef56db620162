"""Going through what the user typed, each message once, however late it was imported."""

import os
from collections.abc import Iterable, Sequence

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp_ms
from indexing.facts import rules
from indexing.facts.fact import USUAL_IMPORTANCE, Fact, FactCandidate, guess_category
from indexing.facts.store import ID_LENGTH, FactStore
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message, make_id
from indexing.report import Progress, no_progress

_PAGE = 500


class ProcessedMessages:
    """Messages that are dealt with. Losing it costs time only: the journal prevents repeats."""

    def __init__(self, layout: ArchivePaths, name: str) -> None:
        self._path = os.path.join(layout.index, f"facts.{name}")
        try:
            with open(self._path, "rb") as file:
                self._ticked = set(file.read().split())
        except FileNotFoundError:
            self._ticked = set()

    def __contains__(self, entry: MessageRef) -> bool:
        return self._name(entry) in self._ticked

    def tick(self, entries: Iterable[MessageRef]) -> None:
        if names := {self._name(entry) for entry in entries} - self._ticked:
            files.append(self._path, b"\n" + b"\n".join(names))
            self._ticked |= names

    @staticmethod
    def _name(entry: MessageRef) -> bytes:
        return b"%x" % (entry.id_hash ^ entry.digest)


def typed_entries(archive: IndexedArchive, session: str | None = None) -> list[MessageRef]:
    """What the person typed, oldest first. A subagent's "user" is another model."""
    catalog = archive.catalog
    voices = tuple(
        n for n, voice in catalog.message_attrs().items() if voice.typed and not voice.forgotten
    )
    sessions = None
    if session is not None:
        known = catalog.session_named(session)
        sessions = (known.id,) if known else ()
    return [
        e for e in catalog.entries(ArchiveScope(sessions=sessions, attr_ids=voices)) if not e.agent
    ]


def extract_by_rules(
    archive: IndexedArchive, *, session: str | None = None, progress: Progress = no_progress
) -> list[Fact]:
    """Make facts of the lasting statements in messages not read yet, and list the new ones."""
    book, read = FactStore(archive), ProcessedMessages(archive.layout, f"rules-{rules.VERSION}")
    typed = archive.with_index_recovery(lambda: typed_entries(archive, session))
    unread = [entry for entry in typed if entry not in read]
    learned = []
    for start in range(0, len(unread), _PAGE):
        progress("Finding facts", start, len(unread))
        page = archive.catalog.read(unread[start : start + _PAGE])
        for _, message in page:
            if sentences := rules.split_statements(message.text)[0]:
                learned += book.learn(_statements(message, sentences))
        read.tick(entry for entry, _ in page)
    return learned


def _statements(message: Message, sentences: Sequence[str]) -> list[FactCandidate]:
    # The same id on every machine, so that merged archives hold the fact once.
    return [
        FactCandidate(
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
