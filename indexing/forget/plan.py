"""Forgetting messages, or a text wherever it stands: first a plan to show, then the deed."""

import os
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from indexing.archive import files
from indexing.archive.journal import Journal, JournalEvent, journal_names, parse_event
from indexing.archive.paths import store_blob
from indexing.clock import stamp_ms
from indexing.errors import LmemError
from indexing.forget import locate
from indexing.forget.log import ForgetEvent, VersionCuts, find_cuts, scrub_event
from indexing.forget.protocols import ErasingWriter, ForgettableArchive
from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor, strings
from indexing.forget.status import FORGET_JOURNAL
from indexing.message import RECALLED, Message
from indexing.records import dumps
from indexing.report import Progress, no_progress
from indexing.sources.events import Blob

MAX_TEXT_LENGTH = 100_000
# A shorter text, such as "ok, go on", may stand in another record by chance.
_SHORTEST_ECHO = 12


class ForgetPlan(msgspec.Struct, frozen=True):
    ids: tuple[str, ...]
    texts: tuple[str, ...]
    messages: tuple[Message, ...]
    """Those that will change, as they stand now, in time order."""
    facts: tuple[str, ...]
    """The words of the facts and topics that will change."""
    traces: tuple[str, ...]
    """lmem's other files that hold the text, such as attachments and past queries."""
    sources: tuple[str, ...]
    """Files that lmem did not write and will not change, and that still hold it."""

    @property
    def empty(self) -> bool:
        return not (self.messages or self.facts or self.traces)


class ForgetOutcome(msgspec.Struct, frozen=True):
    messages: int
    facts: int
    sources: tuple[str, ...]


class _Targets(msgspec.Struct):
    """Every line of each message that goes wholly, or that loses some words."""

    whole: dict[str, list[Message]] = {}
    partly: dict[str, list[Message]] = {}
    needle: Redactor = Redactor(())
    blobs: dict[str, Blob] = {}
    """By its old name, each attachment as it will be."""

    def messages(self) -> list[Message]:
        shown = [lines[-1] for lines in (*self.whole.values(), *self.partly.values())]
        twins = {m.supersedes for m in shown if m.supersedes != m.id}
        return sorted((m for m in shown if m.id not in twins), key=_time)


def plan_forget(
    archive: ForgettableArchive, *, ids: Iterable[str] = (), text: str | Sequence[str] | None = None
) -> ForgetPlan:
    """What forgetting these messages, or this text or these texts, would change."""
    wanted = tuple(dict.fromkeys(ids))
    texts = tuple(map(_checked, [text] if isinstance(text, str) else text or ()))
    if bool(wanted) == bool(texts):
        raise LmemError("name either the messages to forget or a text")
    targets = _targets(archive, wanted, texts)
    traces = locate.own_files(archive.layout, targets.needle) if texts else []
    blobs = [os.path.join(archive.layout.blobs, name) for name in targets.blobs]
    if texts:
        sources = locate.sources_of_text(archive, targets.needle)
    else:
        sources = locate.sources_of(archive, [m for x in targets.whole.values() for m in x])
    facts = _facts(archive, targets)
    if texts and not (targets.partly or facts):
        traces += locate.index_files(archive.layout, texts)
    return ForgetPlan(
        wanted, texts, tuple(targets.messages()), facts, (*blobs, *traces), tuple(sources)
    )


def forget(
    archive: ForgettableArchive, plan: ForgetPlan, progress: Progress = no_progress
) -> ForgetOutcome:
    """Carry out a plan, also on what has arrived since. It waits for the writer's lock."""
    counts: list[tuple[int, int]] = []

    def work(writer: ErasingWriter) -> None:
        writer.flush()
        targets = _targets(archive, plan.ids, plan.texts)
        counts.append((len(targets.messages()), len(_facts(archive, targets))))
        for blob in targets.blobs.values():
            store_blob(archive.layout, blob.name, blob.data)
        # From here on, whoever next takes the lock finishes the work if this process does not.
        events: list[JournalEvent] = [msgspec.to_builtins(event) for event in _events(targets)]
        Journal(archive.layout, FORGET_JOURNAL).add(archive.settings.now(), *events or [{}])
        writer.erase(plan.texts)

    archive.write(work, progress=progress)
    return ForgetOutcome(*counts[0], plan.sources)


def _checked(text: str) -> str:
    text = text.strip()
    if not text:
        raise LmemError("the text to forget is empty")
    if len(text) > MAX_TEXT_LENGTH:
        raise LmemError(f"the text to forget is over the limit of {MAX_TEXT_LENGTH:,} characters")
    if text in FORGOTTEN_TEXT:
        raise LmemError(f"that text is part of {FORGOTTEN_TEXT}, which would take its place")
    return text


def _lines(archive: ForgettableArchive) -> Iterator[tuple[bytes, Message]]:
    for day in sorted(archive.days.stamps()):
        yield from ((x, m) for x, m in archive.days.scan(day) if isinstance(m, Message))


def _targets(archive: ForgettableArchive, ids: Sequence[str], texts: Sequence[str]) -> _Targets:
    targets = _Targets()
    if ids:
        related = _with_twins(archive, ids)
        for _, message in _lines(archive):
            if message.id in related:
                targets.whole.setdefault(message.id, []).append(message)
        if unknown := [name for name in ids if name not in targets.whole]:
            raise LmemError(f'no message has the id "{unknown[0][:80]}"')
        echoed = _echoes(archive, targets.whole)
        targets.needle = Redactor(text for found in echoed.values() for text in found)
        touched = set(echoed)
    else:
        targets.needle = needle = Redactor(texts)
        targets.blobs = dict(_scrubbed_blobs(archive, needle))
        touched = {
            message.id
            for line, message in _lines(archive)
            if (needle.may_be_in_line(line) and find_cuts(message, needle))
            or any(name in targets.blobs for name in message.blobs)
        }
    for _, message in _lines(archive) if touched else ():
        if message.id in touched:
            targets.partly.setdefault(message.id, []).append(message)
    return targets


def _with_twins(archive: ForgettableArchive, ids: Iterable[str]) -> set[str]:
    links = {(m.id, m.supersedes) for _, m in _lines(archive) if m.supersedes}
    related = set(ids)
    while more := {name for link in links if related.intersection(link) for name in link} - related:
        related |= more
    return related


def _echoes(archive: ForgettableArchive, whole: dict[str, list[Message]]) -> dict[str, list[str]]:
    """Records that merely repeat the messages: their sessions' bookkeeping, and lmem's recalls."""
    by_session: dict[str | None, set[str]] = {}
    for message in (message for lines in whole.values() for message in lines):
        if len(text := message.text.strip()) >= _SHORTEST_ECHO and text != FORGOTTEN_TEXT:
            by_session.setdefault(message.session, set()).add(text)
    everywhere = set().union(*by_session.values())
    # Such records often hold the text as JSON.
    spellings = {text: (text, _escaped(text)) for text in everywhere}
    echoed: dict[str, list[str]] = {}
    for _, message in _lines(archive) if everywhere else ():
        if message.id not in whole and (message.type == "meta" or message.kind == RECALLED):
            texts = everywhere if message.kind == RECALLED else by_session.get(message.session, ())
            words = "\n".join([message.text, *strings(message.extra)]) if texts else ""
            if found := [t for t in texts if any(form in words for form in spellings[t])]:
                echoed.setdefault(message.id, []).extend(found)
    return echoed


def _escaped(text: str) -> str:
    return dumps(text).decode()[1:-1]


def _scrubbed_blobs(archive: ForgettableArchive, needle: Redactor) -> Iterator[tuple[str, Blob]]:
    for path in files.listed(archive.layout.blobs):
        if os.path.isfile(path) and not path.endswith(files.TEMPORARY):
            with open(path, "rb") as file:
                data = file.read()
            if (scrubbed := needle.scrub_attachment(data)) != data:
                name = os.path.basename(path)
                yield name, Blob(scrubbed, "".join(name.partition(".")[1:]))


def _events(targets: _Targets) -> Iterator[ForgetEvent]:
    for message_id, lines in targets.whole.items():
        blobs = tuple({name: None for message in lines for name in message.blobs})
        length = len(lines[-1].text.strip()) if not lines[-1].forgotten else None
        yield ForgetEvent(message_id, length, blobs=blobs)
    for message_id, lines in targets.partly.items():
        versions = [
            VersionCuts(
                len(message.text),
                find_cuts(message, targets.needle),
                {name: targets.blobs[name].name for name in message.blobs if name in targets.blobs},
            )
            for message in lines
        ]
        # The first that fits is applied, and one without cuts fits too easily.
        versions.sort(key=lambda version: -len(version.cuts) - len(version.blobs))
        yield ForgetEvent(message_id, versions=tuple(versions))
    if targets.blobs:
        yield ForgetEvent(blobs=tuple(targets.blobs))


def _facts(archive: ForgettableArchive, targets: _Targets) -> tuple[str, ...]:
    found: dict[object, str] = {}
    for name in journal_names(archive.layout):
        for event in filter(None, map(parse_event, Journal(archive.layout, name).lines())):
            blank = str(event.get("message_id")) in targets.whole
            if scrub_event(event, targets.needle, blank) != event:
                found[str(event.get("fact") or event["event"])] = str(event.get("text"))
    return tuple(found.values())


def _time(message: Message) -> int:
    try:
        return stamp_ms(message.ts)
    except ValueError:
        return 0
