"""Build "where are we now": the topics of the last two days, and open priorities."""

from collections.abc import Callable, Set
from typing import Any

import msgspec

from indexing.clock import from_ms, stamp, to_ms
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.keys import id_hash, text_digest
from indexing.index.session_queries import last_active_sessions
from indexing.indexed_archive import IndexedArchive
from indexing.message import Message, Role
from indexing.projects import ProjectMap
from indexing.topics import segmentation
from indexing.topics.clauses import Kind, flagged_sentences, headline, opening
from indexing.topics.cues import subject_words
from indexing.topics.marks import Mark, current_marks, own_topics
from indexing.topics.pastes import surely_typed
from indexing.topics.projects import sessions_in_project
from indexing.topics.segmentation import PAUSE_MS, MessageCache, TopicSegment

HOUR_MS = 3_600_000
WINDOW_MS = 48 * HOUR_MS
DEFAULT_LIMIT = 30
FLAGS_PER_TOPIC = 3
_FLAGGED_TURNS = 30
_HEADLINE_TURNS = 3
_MAX_CHARACTERS = 3000
_QUICK_MS = 15_000
_JUST_SENT_MS = 60_000
Mask = Callable[[str], str]


class FlaggedSentence(msgspec.Struct, frozen=True):
    """A verbatim sentence that a cue phrase flagged, such as a decision or a promise."""

    kind: Kind
    message_id: str
    at: int
    text: str
    role: Role


class TopicEnding(msgspec.Struct, frozen=True):
    """The verbatim start of a topic's last reply."""

    message_id: str
    at: int
    text: str
    final: bool
    """False if tools still ran after it: the turn was interrupted, or is going on."""

    @property
    def label(self) -> str:
        return "ended" if self.final else "stopped at"


class Topic(msgspec.Struct, frozen=True):
    """A part of a session under a verbatim headline, a priority, or a user-added topic."""

    id: str
    """The id to mark: that of the headline's message, or of the user-added topic."""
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
    ending: TopicEnding | None = None
    """None if its last prompt has no reply."""


class RecentTopics(msgspec.Struct, frozen=True):
    """The topics in time order, and how many were left out. Times are in milliseconds."""

    now: int
    topics: list[Topic]
    left_out: int
    resuming_after: int | None
    """Milliseconds since anything was last said, when that is a pause."""

    @property
    def resuming(self) -> str:
        """A phrase such as "resuming after 9 hours"; empty if there was no pause."""
        if self.resuming_after is None:
            return ""
        minutes = self.resuming_after // 60_000
        if minutes < 120:
            return f"resuming after {minutes} minutes"
        hours = round(minutes / 60)
        return f"resuming after {f'{hours} hours' if hours < 48 else f'{round(hours / 24)} days'}"

    def as_json(self) -> dict[str, Any]:
        """Return the object that `now --json` prints."""
        topics = msgspec.to_builtins(self.topics)
        endings = [topic["ending"] for topic in topics if topic["ending"]]
        for record in [*topics, *endings, *(line for t in topics for line in t["flagged"])]:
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
    """Return at most `limit` topics (0 for all), plus every priority and user-added topic.

    `session` is the current one, whose topics are the last to be dropped. `prompt` is being asked
    in it, and is ignored if it is archived already. `mask` is applied to each text before
    truncation.
    """
    catalog, now = archive.catalog, to_ms(archive.settings.now())
    start = now - WINDOW_MS
    current = catalog.session_named(session) if session else None
    current_id = current.id if current else None
    sessions = (
        None if project is None else sessions_in_project(archive, project, session, since=start)
    )
    scope = ArchiveScope(start, latest_time(archive), sessions, placed=True)
    asked = ref.key if (ref := archived_prompt(archive, prompt, session)) else None
    texts = MessageCache(catalog)
    turns = segmentation.recent_turns(catalog, scope, asked)
    segments = segmentation.split_topics(turns, texts, current_id)
    shown = _select_segments(segments, limit or len(segments), current_id)
    texts.load(key for segment in shown for key in _keys_to_load(segment))
    marks = current_marks(archive)
    topics = [topic for segment in shown if (topic := _topic(segment, texts, marks, mask))]
    left_out = len(segments) - len(topics)
    topics += manual_topics(archive, project, session, mask, {topic.id for topic in topics})
    last = max((turn.end for turn in turns), default=None)
    if last is None:
        last = _last_speech_time(archive, project, session, scope.end, asked)
    topics.sort(key=lambda topic: topic.at)
    return RecentTopics(now, topics, left_out, pause_before(now, last))


def pause_before(now: int, last: int | None) -> int | None:
    """Return the time since the last activity, if that is long enough to be a pause."""
    return now - last if last is not None and now - last >= PAUSE_MS else None


def latest_time(archive: IndexedArchive) -> int:
    """Return the exclusive end of the past."""
    # Another machine's clock may run a little ahead, so allow five minutes unless `now` is fixed.
    return to_ms(archive.settings.now()) + (1 if archive.settings.fixed_now else 300_000)


def archived_prompt(archive: IndexedArchive, prompt: str, session: str | None) -> MessageRef | None:
    """Return the current prompt's message, if it was just archived as its session's last."""
    catalog = archive.catalog
    if not (prompt and session and (current := catalog.session_named(session))):
        return None
    speech = catalog.attr_ids_of_type("text")
    since = to_ms(archive.settings.now()) - _JUST_SENT_MS
    scope = ArchiveScope(since, sessions=(current.id,), attr_ids=speech, placed=True)
    last = catalog.entries(scope, limit=1, newest=True)
    if last and last[0].digest in {text_digest(prompt), text_digest(prompt.strip())}:
        return last[0]
    return None


def _select_segments(
    segments: list[TopicSegment], limit: int, current: int | None
) -> list[TopicSegment]:
    """Choose `limit` segments, reserving up to a third for other sessions."""
    own = [segment for segment in segments if segment.session == current]
    others = [segment for segment in segments if segment.session != current]
    own = segmentation.downsample(own, limit - min(len(others), limit // 3))
    return own + segmentation.downsample(others, limit - len(own))


def _keys_to_load(segment: TopicSegment) -> list[int | None]:
    keys: list[int | None] = [turn.key for turn in segment.turns[:_HEADLINE_TURNS]]
    return keys + [k for t in segment.turns[-_FLAGGED_TURNS:] for k in (t.key, t.reply_key)]


def _masked_start(text: str, mask: Mask) -> str:
    """Return the masked start of a text. Masking reads further, so no secret is split."""
    if len(text) <= 3 * _MAX_CHARACTERS:
        return mask(text)[:_MAX_CHARACTERS]
    return mask(text[: 3 * _MAX_CHARACTERS])[:-_MAX_CHARACTERS][:_MAX_CHARACTERS]


def _topic(
    segment: TopicSegment, texts: MessageCache, marks: dict[str, Mark], mask: Mask
) -> Topic | None:
    """Build a segment's topic; None if its first prompts yield no headline."""
    chosen: tuple[Message, str] | None = None
    for _, message in filter(None, (texts.get(t.key) for t in segment.turns[:_HEADLINE_TURNS])):
        # A paste may name the subject, if nothing was typed beside it.
        text = _masked_start(message.unpasted_text.strip() or message.text, mask)
        clause, names_subject = headline(text)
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
        at=segment.turns[0].at,
        end=segment.end,
        headline=clause,
        project=message.project,
        session=message.session,
        flagged=_flags(segment, texts, mask),
        mark=marks.get(message.id),
        ending=_ending(segment, texts, mask),
    )


def _ending(segment: TopicSegment, texts: MessageCache, mask: Mask) -> TopicEnding | None:
    """Return the start of the last reply, passing over one that only answers thanks."""
    turn = segment.turns[-1]
    said = texts.start(turn.key)
    is_thanks = len(said) < 30 and not subject_words(said) and turn.end - turn.at < _QUICK_MS
    if is_thanks and len(segment.turns) > 1 and len(texts.start(turn.reply_key)) < 80:
        turn = segment.turns[-2]
    if not (found := texts.get(turn.reply_key) or texts.last_reply(turn)):
        return None
    ref, reply = found
    text = opening(_masked_start(reply.text, mask))
    return TopicEnding(reply.id, ref.at, text, final=turn.reply_key is not None)


def _flags(segment: TopicSegment, texts: MessageCache, mask: Mask) -> tuple[FlaggedSentence, ...]:
    """Return the last few flagged sentences in time order, preferring the user's."""
    turns = segment.turns[-_FLAGGED_TURNS:][::-1]
    keys = [turn.key for turn in turns] + [turn.reply_key for turn in turns]
    found: dict[str, FlaggedSentence] = {}
    for ref, message in filter(None, map(texts.get, keys)):
        # Masking is the slow step, and few messages have a flag.
        said = message.unpasted_text
        if next(flagged_sentences(said[:_MAX_CHARACTERS]), None):
            said = _masked_start(said, mask)
            flagged = flagged_sentences(surely_typed(said) if message.typed else said)
            for kind, text in reversed(list(flagged)):
                # An assistant's "I'll ..." announces what the same reply goes on to do.
                if kind != "promise" or message.role != "assistant":
                    found.setdefault(
                        text, FlaggedSentence(kind, message.id, ref.at, text, message.role)
                    )
        if len(found) >= FLAGS_PER_TOPIC:
            break
    kept = list(found.values())[:FLAGS_PER_TOPIC][::-1]
    return tuple(sorted(kept, key=lambda line: line.at))


def manual_topics(
    archive: IndexedArchive,
    project: str | None,
    session: str | None,
    mask: Mask,
    shown: Set[str] = frozenset(),
) -> list[Topic]:
    """Return user-added topics, and priorities of any age that are not already shown."""
    marks, start = current_marks(archive), to_ms(archive.settings.now()) - WINDOW_MS
    belongs = ProjectMap(archive.layout).same_as(project)
    topics = [
        Topic(
            own.id, None, own.at, own.at, mask(own.text), own.project, None, (), marks.get(own.id)
        )
        for own in own_topics(archive)
        if (own.at >= start or marks.get(own.id) == "priority")
        and (own.project is None or belongs(own.project))
    ]
    wanted = [id_hash(i) for i, mark in marks.items() if mark == "priority" and i not in shown]
    refs = sorted(archive.catalog.by_hashes(wanted), key=lambda ref: ref.key)
    for ref, message in archive.catalog.read(refs):
        here = message.project is None or belongs(message.project) or message.session == session
        if here and not message.forgotten:
            topics.append(_priority_topic(ref, message, mask))
    return topics


def _priority_topic(ref: MessageRef, message: Message, mask: Mask) -> Topic:
    return Topic(
        id=message.id,
        message_id=message.id,
        at=ref.at,
        end=ref.at,
        headline=headline(_masked_start(message.text, mask))[0],
        project=message.project,
        session=message.session,
        mark="priority",
        role=message.role,
    )


def _last_speech_time(
    archive: IndexedArchive,
    project: str | None,
    session: str | None,
    end: int | None,
    asked: int | None,
) -> int | None:
    """Return the time of the last speech before `end`, however long ago."""
    catalog = archive.catalog
    among = None if project is None else sessions_in_project(archive, project, session)
    speech = catalog.attr_ids_of_type("text")
    moments = [
        ref.at
        for session_id in last_active_sessions(catalog, among, end, 3)
        for ref in catalog.entries(
            ArchiveScope(None, end, (session_id,), speech, True), limit=2, newest=True
        )
        if ref.key != asked
    ]
    return max(moments, default=None)
