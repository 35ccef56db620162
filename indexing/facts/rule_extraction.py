"""Run the fact rules over each typed message once, however late it was imported."""

from collections.abc import Iterable, Sequence

from indexing.archive import files
from indexing.archive.paths import ArchivePaths
from indexing.clock import stamp_ms
from indexing.facts import rules
from indexing.facts.fact import USUAL_IMPORTANCE, Fact, FactCandidate, guess_category
from indexing.facts.store import ID_LENGTH, FactStore
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.flags import COMMAND, EDIT
from indexing.index.turn_queries import session_span, with_flag
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message, make_id
from indexing.report import Progress, no_progress

_PAGE = 500


class ProcessedMessages:
    """A persistent set of the messages that an extractor has processed.

    Losing the file only costs time, because the journal prevents duplicate facts.
    """

    def __init__(self, paths: ArchivePaths, name: str) -> None:
        self._path = paths.journal_cache(name)
        try:
            with open(self._path, "rb") as file:
                self._keys = set(file.read().split())
        except FileNotFoundError:
            self._keys = set()

    def __contains__(self, ref: MessageRef) -> bool:
        return self._name(ref) in self._keys

    def add(self, refs: Iterable[MessageRef]) -> None:
        if names := {self._name(ref) for ref in refs} - self._keys:
            files.append(self._path, b"\n" + b"\n".join(names))
            self._keys |= names

    @staticmethod
    def _name(ref: MessageRef) -> bytes:
        return b"%x" % (ref.id_hash ^ ref.digest)


def typed_messages(archive: IndexedArchive, session: str | None = None) -> list[MessageRef]:
    """Return the user's typed messages, oldest first. Prompts to subagents are left out."""
    catalog = archive.catalog
    attr_ids = tuple(
        n for n, attrs in catalog.message_attrs().items() if attrs.typed and not attrs.forgotten
    )
    sessions = None
    if session is not None:
        known = catalog.session_named(session)
        sessions = (known.id,) if known else ()
    return [
        e
        for e in catalog.entries(ArchiveScope(sessions=sessions, attr_ids=attr_ids))
        if not e.agent
    ]


def extract_by_rules(
    archive: IndexedArchive, *, session: str | None = None, progress: Progress = no_progress
) -> list[Fact]:
    """Extract facts from the messages not yet processed, and return the new ones."""
    store, read = FactStore(archive), ProcessedMessages(archive.layout, f"rules-{rules.VERSION}")
    typed = archive.with_index_recovery(lambda: typed_messages(archive, session))
    unread = [ref for ref in typed if ref not in read]
    learned = []
    for start in range(0, len(unread), _PAGE):
        progress("Finding facts", start, len(unread))
        page = archive.catalog.read(unread[start : start + _PAGE])
        for ref, message in page:
            if message.kind != "command" and (
                sentences := rules.split_statements(message.unpasted_text)[0]
            ):
                if message.project is None and _is_coding_session(archive, ref):
                    # They hold for a project that is not known, and must not reach the others.
                    sentences = [one for one in sentences if rules.is_personal(one)]
                learned += store.learn(_statements(message, sentences))
        read.add(ref for ref, _ in page)
    return learned


def _is_coding_session(archive: IndexedArchive, ref: MessageRef) -> bool:
    scope = with_flag(session_span(ref.session), EDIT | COMMAND)
    return bool(archive.catalog.entries(scope, limit=1))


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
            project=rules.project_of(sentence, message.project),
        )
        for number, sentence in enumerate(dict.fromkeys(sentences))
    ]
