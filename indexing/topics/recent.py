"""Where we are now: the topics of the last two days, and what is still a priority."""

from collections.abc import Callable
from typing import Any

import msgspec

from indexing.clock import from_ms, stamp, to_ms
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef
from indexing.index.keys import id_hash, text_digest
from indexing.index.session_queries import last_active_sessions
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message, Role
from indexing.topics import segmentation
from indexing.topics.clauses import Kind, flagged_sentences, headline
from indexing.topics.marks import Mark, current_marks, own_topics
from indexing.topics.projects import project_sessions, project_test
from indexing.topics.segmentation import PAUSE_MS, MessageCache, TopicSegment

HOUR_MS = 3_600_000
WINDOW_MS = 48 * HOUR_MS
DEFAULT_LIMIT = 30
FLAGS_PER_TOPIC = 3
_FLAGGED_TURNS = 30
_HEADLINE_TURNS = 3
_LOOKED_AT = 3000
_JUST_SENT_MS = 60_000
Mask = Callable[[str], str]


class FlaggedSentence(msgspec.Struct, frozen=True):
    kind: Kind
    message_id: str
    at: int
    text: str
    role: Role


class Topic(msgspec.Struct, frozen=True):
    id: str
    """What to mark: the headline's message, or a topic that the person added."""
    message_id: str | None
    at: int
    end: int
    headline: str
    project: str | None
    session: str | None
    flagged: tuple[FlaggedSentence, ...] = ()
    mark: Mark | None = None
    role: Role = "user"
    """Who said the headline. Only a marked message can be someone else's."""


class RecentTopics(msgspec.Struct, frozen=True):
    now: int
    topics: list[Topic]
    left_out: int
    resuming_after: int | None
    """Milliseconds since anything was last said, when that is a pause."""

    @property
    def resuming(self) -> str:
        """Such as "resuming after 9 hours"; empty when the conversation is going on."""
        if self.resuming_after is None:
            return ""
        minutes = self.resuming_after // 60_000
        if minutes < 120:
            return f"resuming after {minutes} minutes"
        hours = round(minutes / 60)
        return f"resuming after {f'{hours} hours' if hours < 48 else f'{round(hours / 24)} days'}"

    def as_json(self) -> dict[str, Any]:
        topics = msgspec.to_builtins(self.topics)
        for record in [*topics, *(line for topic in topics for line in topic["flagged"])]:
            record["ts"] = stamp(from_ms(record.pop("at")))
            if "end" in record:
                record["end"] = stamp(from_ms(record["end"]))
        gap = self.resuming_after
        return {
            "now": stamp(from_ms(self.now)),
            "resuming_after_seconds": None if gap is None else gap // 1000,
            "left_out": self.left_out,
            "topics": topics,
        }


def recent_topics(
    archive: IndexedArchive,
    *,
    project: str | None = None,
    session: str | None = None,
    limit: int = DEFAULT_LIMIT,
    prompt: str = "",
    mask: Mask = str,
) -> RecentTopics:
    """At most `limit` topics (0 for all), and besides them every priority and own topic.

    `session` is the current one, whose topics are the last to be left out. `prompt` is what is
    being asked in it, and is no part of the past even if it is archived already. `mask` sees
    each text before anything is cut from it.
    """
    catalog, now = archive.catalog, to_ms(archive.settings.now())
    start = now - WINDOW_MS
    current = catalog.session_named(session) if session else None
    current_id = current.id if current else None
    sessions = None if project is None else project_sessions(catalog, project, session, since=start)
    # Another machine's clock may run a little ahead, but a fixed moment means just that.
    scope = ArchiveScope(
        start, now + (1 if archive.settings.fixed_now else 300_000), sessions, placed=True
    )
    asked = entry.key if (entry := asked_entry(archive, prompt, session)) else None
    texts = MessageCache(catalog)
    turns = segmentation.recent_turns(catalog, scope, asked)
    stretches = segmentation.cut(turns, texts, current_id)
    shown = _chosen(stretches, limit or len(stretches), current_id)
    texts.load(key for stretch in shown for key in _keys_read(stretch))
    marks = current_marks(archive)
    topics = [topic for stretch in shown if (topic := _topic(stretch, texts, marks, mask))]
    left_out = len(stretches) - len(topics)
    topics += _kept_by_hand(archive, marks, {t.id for t in topics}, project, session, start, mask)
    last = max((turn.end for turn in turns), default=None)
    if last is None:
        last = _last_said(catalog, project, session, scope.end, asked)
    gap = now - last if last is not None and now - last >= PAUSE_MS else None
    return RecentTopics(now, sorted(topics, key=lambda topic: topic.at), left_out, gap)


def asked_entry(archive: IndexedArchive, prompt: str, session: str | None) -> MessageRef | None:
    """The prompt being asked, if it is the last thing said in its session."""
    catalog = archive.catalog
    if not (prompt and session and (current := catalog.session_named(session))):
        return None
    said = catalog.attr_ids_of_type("text")
    since = to_ms(archive.settings.now()) - _JUST_SENT_MS
    scope = ArchiveScope(since, sessions=(current.id,), attr_ids=said, placed=True)
    last = catalog.entries(scope, limit=1, newest=True)
    digests = {text_digest(prompt), text_digest(prompt.strip())}
    return last[0] if last and last[0].digest in digests else None


def _chosen(stretches: list[TopicSegment], limit: int, current: int | None) -> list[TopicSegment]:
    own = [stretch for stretch in stretches if stretch.session == current]
    others = [stretch for stretch in stretches if stretch.session != current]
    own = segmentation.thinned(own, limit - min(len(others), limit // 3))
    return own + segmentation.thinned(others, limit - len(own))


def _keys_read(stretch: TopicSegment) -> list[int | None]:
    keys: list[int | None] = [turn.key for turn in stretch.turns[:_HEADLINE_TURNS]]
    return keys + [k for t in stretch.turns[-_FLAGGED_TURNS:] for k in (t.key, t.reply_key)]


def _opening(message: Message, mask: Mask) -> str:
    """The masked start of a text. A key that the first cut splits goes with the second cut."""
    if len(message.text) <= 3 * _LOOKED_AT:
        return mask(message.text)[:_LOOKED_AT]
    return mask(message.text[: 3 * _LOOKED_AT])[:-_LOOKED_AT][:_LOOKED_AT]


def _topic(
    stretch: TopicSegment, texts: MessageCache, marks: dict[str, Mark], mask: Mask
) -> Topic | None:
    chosen: tuple[Message, str] | None = None
    for _, message in filter(None, (texts.get(t.key) for t in stretch.turns[:_HEADLINE_TURNS])):
        clause, names_subject = headline(_opening(message, mask))
        if clause and (names_subject or chosen is None):
            chosen = message, clause
            if names_subject:
                break
    if chosen is None:
        return None
    message, clause = chosen
    return Topic(
        id=message.id,
        message_id=message.id,
        at=stretch.turns[0].at,
        end=stretch.end,
        headline=clause,
        project=message.project,
        session=message.session,
        flagged=_flags(stretch, texts, mask),
        mark=marks.get(message.id),
    )


def _flags(stretch: TopicSegment, texts: MessageCache, mask: Mask) -> tuple[FlaggedSentence, ...]:
    """The last few, the person's own before the assistant's, in time order."""
    turns = stretch.turns[-_FLAGGED_TURNS:][::-1]
    keys = [turn.key for turn in turns] + [turn.reply_key for turn in turns]
    found: dict[str, FlaggedSentence] = {}
    for entry, message in filter(None, map(texts.get, keys)):
        # Masking is the slow step, and few messages have a flag.
        if next(flagged_sentences(message.text[:_LOOKED_AT]), None):
            for kind, text in reversed(list(flagged_sentences(_opening(message, mask)))):
                found.setdefault(
                    text, FlaggedSentence(kind, message.id, entry.at, text, message.role)
                )
        if len(found) >= FLAGS_PER_TOPIC:
            break
    kept = list(found.values())[:FLAGS_PER_TOPIC][::-1]
    return tuple(sorted(kept, key=lambda line: line.at))


def _kept_by_hand(
    archive: IndexedArchive,
    marks: dict[str, Mark],
    shown: set[str],
    project: str | None,
    session: str | None,
    start: int,
    mask: Mask,
) -> list[Topic]:
    """Own topics, and priorities of any age that are no topic's headline."""
    belongs = project_test(project)
    topics = [
        Topic(
            own.id, None, own.at, own.at, mask(own.text), own.project, None, (), marks.get(own.id)
        )
        for own in own_topics(archive)
        if (own.at >= start or marks.get(own.id) == "priority")
        and (own.project is None or belongs(own.project))
    ]
    wanted = [id_hash(i) for i, mark in marks.items() if mark == "priority" and i not in shown]
    entries = sorted(archive.catalog.by_hashes(wanted), key=lambda entry: entry.key)
    for entry, message in archive.catalog.read(entries):
        here = message.project is None or belongs(message.project) or message.session == session
        if here and not message.forgotten:
            topics.append(_priority(entry, message, mask))
    return topics


def _priority(entry: MessageRef, message: Message, mask: Mask) -> Topic:
    return Topic(
        id=message.id,
        message_id=message.id,
        at=entry.at,
        end=entry.at,
        headline=headline(_opening(message, mask))[0],
        project=message.project,
        session=message.session,
        mark="priority",
        role=message.role,
    )


def _last_said(
    catalog: MessageCatalog,
    project: str | None,
    session: str | None,
    end: int | None,
    asked: int | None,
) -> int | None:
    """When the last session before this moment fell silent, however long ago."""
    among = None if project is None else project_sessions(catalog, project, session)
    said = catalog.attr_ids_of_type("text")
    moments = [
        entry.at
        for number in last_active_sessions(catalog, among, end, 3)
        for entry in catalog.entries(
            ArchiveScope(None, end, (number,), said, True), limit=2, newest=True
        )
        if entry.key != asked
    ]
    return max(moments, default=None)
