"""Planning and applying the removal of messages, or of a text wherever it occurs."""

import os
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from indexing.archive import files
from indexing.archive.journal import Journal, journal_names, parse_event
from indexing.archive.paths import store_blob
from indexing.clock import stamp, stamp_ms
from indexing.errors import LmemError
from indexing.forget import locate, verify
from indexing.forget.cut_search import MIN_REPEAT_LENGTH
from indexing.forget.log import ForgetEvent, scrub_event
from indexing.forget.originals import TextInOriginals, find_text, read_attachments, source_cuts
from indexing.forget.protocols import ErasingWriter, ForgettableArchive
from indexing.forget.record_cuts import VersionCuts, find_cuts
from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor, json_strings
from indexing.forget.status import FORGET_JOURNAL
from indexing.message import RECALLED, Message
from indexing.originals.store import OriginalStore
from indexing.records import dumps
from indexing.report import Progress, no_progress
from indexing.sources.events import Blob

MAX_TEXT_LENGTH = 100_000


class ForgetPlan(msgspec.Struct, frozen=True):
    """What a forget will change, to show before asking for confirmation."""

    ids: tuple[str, ...]
    texts: tuple[str, ...]
    messages: tuple[Message, ...]
    """The messages that will change, as they are now, in time order."""
    facts: tuple[str, ...]
    """The text of the facts and topics that will change."""
    traces: tuple[str, ...]
    """lmem's other files that hold the text, such as attachments and past queries."""
    sources: tuple[str, ...]
    """Files that lmem did not write and will not change, and that still hold it."""
    originals: tuple[str, ...] = ()
    """The stored originals that hold the text, each as its source's name and its path."""

    @property
    def empty(self) -> bool:
        return not (self.messages or self.facts or self.traces or self.originals)


class ForgetOutcome(msgspec.Struct, frozen=True):
    """The numbers of messages and facts changed, and the sources that still hold them."""

    messages: int
    facts: int
    sources: tuple[str, ...]
    originals: int = 0
    warnings: tuple[str, ...] = ()
    """A sentence about each original that had to be dropped."""


class _Targets(msgspec.Struct):
    """Every stored version of each message that is removed in whole or in part."""

    whole: dict[str, list[Message]] = {}
    partly: dict[str, list[Message]] = {}
    redactor: Redactor = Redactor(())
    blobs: dict[str, Blob] = {}
    """The redacted attachments, by their old names."""

    def messages(self) -> list[Message]:
        shown = [lines[-1] for lines in (*self.whole.values(), *self.partly.values())]
        superseded = {m.supersedes for m in shown if m.supersedes != m.id}
        return sorted((m for m in shown if m.id not in superseded), key=_time)


def plan_forget(
    archive: ForgettableArchive,
    *,
    ids: Iterable[str] = (),
    text: str | Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> ForgetPlan:
    """Return what forgetting these messages or texts would change. Nothing is written."""
    wanted = tuple(dict.fromkeys(ids))
    texts = tuple(map(_validate_text, [text] if isinstance(text, str) else text or ()))
    if bool(wanted) == bool(texts):
        raise LmemError("name either the messages to forget or a text")
    targets = _find_targets(archive, wanted, texts, progress)
    in_originals = _find_in_originals(archive, texts, progress)
    traces = locate.lmem_files_with_text(archive.layout, targets.redactor) if texts else []
    blobs = [os.path.join(archive.layout.blobs, name) for name in targets.blobs]
    if texts:
        sources = locate.sources_with_text(archive, targets.redactor)
    else:
        sources = locate.sources_with_messages(
            archive, [m for x in targets.whole.values() for m in x]
        )
    facts = _affected_facts(archive, targets)
    if texts and not (targets.partly or facts):
        traces += locate.index_files_with_text(archive.layout, texts)
    originals = (f"{o.source}: {o.path}" for o in in_originals.changed + in_originals.uncuttable)
    return ForgetPlan(
        wanted,
        texts,
        tuple(targets.messages()),
        facts,
        (*blobs, *traces),
        tuple(sources),
        tuple(dict.fromkeys(originals)),
    )


def forget(
    archive: ForgettableArchive, plan: ForgetPlan, progress: Progress = no_progress
) -> ForgetOutcome:
    """Apply a plan, also to messages that arrived since. Waits for the writer's lock."""
    outcomes: list[ForgetOutcome] = []
    settings, paths = archive.settings, archive.layout

    def work(writer: ErasingWriter) -> None:
        writer.flush()
        targets = _find_targets(archive, plan.ids, plan.texts, progress)
        counts = len(targets.messages()), len(_affected_facts(archive, targets))
        found, store = _find_in_originals(archive, plan.texts, progress), OriginalStore(paths)
        log, now = writer.store.forget_log, settings.now()
        readable = {o.name: verify.message_ids(settings, log, store, o) for o in found.at_risk}
        found.cuts += source_cuts(plan.sources if plan.texts else (), targets.redactor)
        for blob in targets.blobs.values():
            store_blob(archive.layout, blob.name, blob.data)
        # From here on, whoever next takes the lock finishes the work if this process does not.
        about_originals = ForgetEvent(
            source_cuts=tuple(dict.fromkeys(found.cuts)), dropped=tuple(found.dropped)
        )
        events = map(msgspec.to_builtins, [about_originals, *_forget_events(targets)])
        Journal(paths, FORGET_JOURNAL).add(now, *[event for event in events if event] or [{}])
        writer.erase(plan.texts)
        for original in found.uncuttable:  # erasing skips one that has no metadata
            store.drop(original)
        broken = [
            original
            for original in filter(None, map(store.get, readable))
            if len(verify.message_ids(settings, log, store, original))
            < len(readable[original.name])
        ]
        dropped = found.uncuttable + verify.drop_originals(log, store, broken, stamp(now))
        dropped += verify.check_originals(settings, log, store, progress)
        notices = (targets.redactor.scrub(verify.dropped_notice(o)) for o in dropped)
        changed = len(found.changed) + len(found.uncuttable)
        outcomes.append(
            ForgetOutcome(*counts, plan.sources, changed, tuple(dict.fromkeys(notices)))
        )

    archive.write(work, progress=progress)
    return outcomes[0]


def _find_in_originals(
    archive: ForgettableArchive, texts: Sequence[str], progress: Progress
) -> TextInOriginals:
    if not texts:
        return TextInOriginals()
    return find_text(OriginalStore(archive.layout), Redactor(texts), progress)


def _validate_text(text: str) -> str:
    text = text.strip()
    if not text:
        raise LmemError("the text to forget is empty")
    if len(text) > MAX_TEXT_LENGTH:
        raise LmemError(f"the text to forget is over the limit of {MAX_TEXT_LENGTH:,} characters")
    if text in FORGOTTEN_TEXT:
        raise LmemError(
            f"that text is part of {FORGOTTEN_TEXT}, the placeholder that would replace it"
        )
    return text


def _all_records(
    archive: ForgettableArchive, progress: Progress = no_progress
) -> Iterator[tuple[bytes, Message]]:
    days = sorted(archive.days.stamps())
    for done, day in enumerate(days):
        progress("Searching", done, len(days))
        yield from ((x, m) for x, m in archive.days.scan(day) if isinstance(m, Message))


def _find_targets(
    archive: ForgettableArchive, ids: Sequence[str], texts: Sequence[str], progress: Progress
) -> _Targets:
    targets = _Targets()
    if ids:
        related = _with_duplicates(archive, ids)
        for _, message in _all_records(archive, progress):
            if message.id in related:
                targets.whole.setdefault(message.id, []).append(message)
        if unknown := [name for name in ids if name not in targets.whole]:
            raise LmemError(f'no message has the id "{unknown[0][:80]}"')
        repeats = _find_repeats(archive, targets.whole)
        targets.redactor = Redactor(text for found in repeats.values() for text in found)
        touched = set(repeats)
    else:
        targets.redactor = redactor = Redactor(texts)
        targets.blobs = dict(_scrubbed_blobs(archive, redactor))
        touched = {
            message.id
            for line, message in _all_records(archive, progress)
            if (redactor.may_be_in_line(line) and find_cuts(message, redactor))
            or any(name in targets.blobs for name in message.blobs)
        }
    for _, message in _all_records(archive) if touched else ():
        if message.id in touched:
            targets.partly.setdefault(message.id, []).append(message)
    return targets


def _with_duplicates(archive: ForgettableArchive, ids: Iterable[str]) -> set[str]:
    """Return the ids with all ids linked to them by `supersedes`."""
    links = {(m.id, m.supersedes) for _, m in _all_records(archive) if m.supersedes}
    related = set(ids)
    while more := {name for link in links if related.intersection(link) for name in link} - related:
        related |= more
    return related


def _find_repeats(
    archive: ForgettableArchive, whole: dict[str, list[Message]]
) -> dict[str, list[str]]:
    """Return the texts repeated in the sessions' meta records and lmem's recalls, by record id."""
    by_session: dict[str | None, set[str]] = {}
    for message in (message for lines in whole.values() for message in lines):
        if len(text := message.text.strip()) >= MIN_REPEAT_LENGTH and text != FORGOTTEN_TEXT:
            by_session.setdefault(message.session, set()).add(text)
        # A request log holds a copy of each attachment, in Base64.
        for data in read_attachments(archive.layout.blobs, message.blobs).values():
            if len(data) >= MIN_REPEAT_LENGTH:
                by_session.setdefault(message.session, set()).add(b64encode(data).decode())
    everywhere = set().union(*by_session.values())
    # Such records often hold the text as JSON.
    spellings = {text: (text, _escaped(text)) for text in everywhere}
    repeats: dict[str, list[str]] = {}
    for _, message in _all_records(archive) if everywhere else ():
        if message.id not in whole and (message.type == "meta" or message.kind == RECALLED):
            texts = everywhere if message.kind == RECALLED else by_session.get(message.session, ())
            words = "\n".join([message.text, *json_strings(message.extra)]) if texts else ""
            if found := [t for t in texts if any(form in words for form in spellings[t])]:
                repeats.setdefault(message.id, []).extend(found)
    return repeats


def _escaped(text: str) -> str:
    return dumps(text).decode()[1:-1]


def _scrubbed_blobs(archive: ForgettableArchive, redactor: Redactor) -> Iterator[tuple[str, Blob]]:
    for path in files.listed(archive.layout.blobs):
        if os.path.isfile(path) and not path.endswith(files.TEMPORARY):
            with open(path, "rb") as file:
                data = file.read()
            if (scrubbed := redactor.scrub_attachment(data)) != data:
                name = os.path.basename(path)
                yield name, Blob(scrubbed, "".join(name.partition(".")[1:]))


def _forget_events(targets: _Targets) -> Iterator[ForgetEvent]:
    for message_id, lines in targets.whole.items():
        blobs = tuple({name: None for message in lines for name in message.blobs})
        length = len(lines[-1].text.strip()) if not lines[-1].forgotten else None
        yield ForgetEvent(message_id, length, blobs=blobs, times=(lines[0].ts,))
    for message_id, lines in targets.partly.items():
        versions = [
            VersionCuts(
                len(message.text),
                find_cuts(message, targets.redactor),
                {name: targets.blobs[name].name for name in message.blobs if name in targets.blobs},
            )
            for message in lines
        ]
        # The first version that fits is applied, and one without cuts fits on length alone.
        versions.sort(key=lambda version: -len(version.cuts) - len(version.blobs))
        yield ForgetEvent(message_id, versions=tuple(versions), times=(lines[0].ts,))
    if targets.blobs:
        yield ForgetEvent(blobs=tuple(targets.blobs))


def _affected_facts(archive: ForgettableArchive, targets: _Targets) -> tuple[str, ...]:
    found: dict[object, str] = {}
    for name in journal_names(archive.layout):
        for event in filter(None, map(parse_event, Journal(archive.layout, name).lines())):
            blank = str(event.get("message_id")) in targets.whole
            if scrub_event(event, targets.redactor, blank) != event:
                found[str(event.get("fact") or event["event"])] = str(event.get("text"))
    return tuple(found.values())


def _time(message: Message) -> int:
    try:
        return stamp_ms(message.ts)
    except ValueError:
        return 0
