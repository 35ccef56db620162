"""Priority and done marks, and user-added topics. Stored in journals/marks.jsonl."""

from datetime import datetime, timedelta
from typing import Literal

import msgspec

from indexing.archive.journal import Journal, JournalEvent
from indexing.clock import parse_stamp, to_ms
from indexing.errors import LmemError
from indexing.index.keys import id_hash
from indexing.indexed_archive import IndexedArchive

Mark = Literal["priority", "done"]
MAX_TOPIC_LENGTH = 500


class OwnTopic(msgspec.Struct, frozen=True):
    """A topic that the user added. Without a project it shows in all of them."""

    id: str
    at: int
    text: str
    project: str | None = None


def current_marks(archive: IndexedArchive) -> dict[str, Mark]:
    """Return the marks by message or topic id, the most recently set last."""
    latest: dict[str, Mark] = {}
    events = [
        event for _, event in _events(archive, "mark") if isinstance(event.get("target"), str)
    ]
    successors = _successors(archive, {event["target"] for event in events})
    for event in events:
        target: str = successors.get(event["target"]) or event["target"]
        latest.pop(target, None)
        if event.get("mark") in ("priority", "done"):
            latest[target] = event["mark"]
    return latest


def marked_ids(archive: IndexedArchive, which: str) -> set[str]:
    """Return the ids with a mark. `which` is `priority`, `done`, or `marked` for either."""
    return {target for target, mark in current_marks(archive).items() if which in (mark, "marked")}


def set_mark(archive: IndexedArchive, target_id: str, mark: Mark | None) -> None:
    """Mark a message or an own topic, or clear its mark."""
    if not (
        archive.catalog.by_id(target_id) or any(t.id == target_id for t in own_topics(archive))
    ):
        raise LmemError(f'no message or topic has the id "{target_id[:80]}"')
    # The latest time wins, so a clock that stepped back must not hide this mark behind an old one.
    earlier = [when for when, event in _events(archive, "mark") if event.get("target") == target_id]
    when = max([archive.settings.now(), *(time + timedelta(milliseconds=1) for time in earlier)])
    _add_event(archive, when, {"kind": "mark", "target": target_id, "mark": mark})


def add_topic(archive: IndexedArchive, text: str, *, project: str | None = None) -> OwnTopic:
    """Store and return a user-added topic."""
    text = text.strip()
    if not text:
        raise LmemError("a topic needs some words")
    if len(text) > MAX_TOPIC_LENGTH:
        raise LmemError(f"a topic holds at most {MAX_TOPIC_LENGTH} characters, not {len(text):,}")
    from secrets import token_hex

    now = archive.settings.now()
    topic = OwnTopic(token_hex(10), to_ms(now), text, project)
    _add_event(archive, now, {"event": topic.id, "kind": "topic", "text": text, "project": project})
    return topic


def own_topics(archive: IndexedArchive) -> list[OwnTopic]:
    """Return the user-added topics, oldest first."""
    return [
        OwnTopic(str(event["event"]), to_ms(when), event["text"], event.get("project"))
        for when, event in _events(archive, "topic")
        if isinstance(event.get("text"), str) and event["text"]
    ]


def _journal(archive: IndexedArchive) -> Journal:
    return Journal(archive.layout, "marks")


def _add_event(archive: IndexedArchive, when: datetime, event: JournalEvent) -> None:
    journal = _journal(archive)
    journal.add(when, event | {"order": len(journal.read()) + 1})


def _tie_break(event: JournalEvent) -> tuple[int, str]:
    """Return a key on which every machine agrees. Events without one keep their lines' order."""
    order = event.get("order")
    return (order, str(event.get("event"))) if isinstance(order, int) else (0, "")


def _events(archive: IndexedArchive, kind: str) -> list[tuple[datetime, JournalEvent]]:
    """Return the events of one kind sorted by time, since a merge appends old after new."""
    found = []
    for event in _journal(archive).read():
        if event.get("kind") == kind:
            try:
                found.append((parse_stamp(event["ts"]), event))
            except (KeyError, TypeError, ValueError):
                continue
    return sorted(found, key=lambda pair: (pair[0], _tie_break(pair[1])))


def _successors(archive: IndexedArchive, ids: set[str]) -> dict[str, str]:
    """Map the ids of replaced messages to their replacements, so that marks carry over."""
    if not ids:
        return {}
    catalog, by_hash = archive.catalog, {id_hash(old): old for old in ids}
    successors = {}
    for old in [by_hash[hashed] for hashed in catalog.replaced_hashes(by_hash)]:
        if (ref := catalog.by_id(old)) and (message := catalog.message(ref)):
            successors[old] = message.id
    return successors
