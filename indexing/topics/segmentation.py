"""Split recent sessions into topic segments, at pauses and at changes of subject."""

from collections.abc import Iterable
from itertools import pairwise

import msgspec

from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef
from indexing.index.conversation_queries import ActivityRow, PromptQuery
from indexing.index.flags import REPLY
from indexing.index.turn_queries import edge_ref, session_span, time_position, with_flag
from indexing.message import Message
from indexing.topics.cues import has_cue, plain, subject_words

PAUSE_MS = 30 * 60_000
# Bounds on the work for a busy two days. Prompts beyond READ_TURNS are split at pauses only, and
# only their segments' first prompts are read.
MAX_TURNS = 3000
READ_TURNS = 150
READ_BYTES = 4 << 20
_COMPARED_CHARACTERS = 500
_COMPARED_TURNS = 4
_NEW_WORDS = 3
_COMMAND = "command"


class Exchange(msgspec.Struct, gc=False):
    """A prompt and the reply that ended its turn, skipping narration between tool calls."""

    key: int
    at: int
    session: int
    after_pause: bool
    end: int
    reply_key: int | None = None


class TopicSegment(msgspec.Struct, frozen=True):
    """Consecutive turns of one session on one subject."""

    turns: list[Exchange]

    @property
    def session(self) -> int:
        return self.turns[0].session

    @property
    def end(self) -> int:
        return self.turns[-1].end


class MessageCache:
    """Messages by key, each read once."""

    def __init__(self, catalog: MessageCatalog) -> None:
        self._catalog = catalog
        self._read: dict[int, tuple[MessageRef, Message]] = {}

    def load(self, keys: Iterable[int | None]) -> None:
        """Read the messages not yet cached, shortest first, up to READ_BYTES per call."""
        wanted = {key for key in keys if key is not None} - self._read.keys()
        refs, left = [], READ_BYTES
        for ref in sorted(self._catalog.by_keys(wanted), key=lambda ref: ref.length):
            if (left := left - ref.length) >= 0:
                refs.append(ref)
        refs.sort(key=lambda ref: ref.key)
        self._read.update((pair[0].key, pair) for pair in self._catalog.read(refs))

    def get(self, key: int | None) -> tuple[MessageRef, Message] | None:
        return None if key is None else self._read.get(key)

    def last_reply(self, turn: Exchange) -> tuple[MessageRef, Message] | None:
        """Return a turn's last reply, even if tool calls followed it."""
        span = session_span(turn.session, (turn.at, turn.key), time_position(turn.end + 1))
        ref = edge_ref(self._catalog, with_flag(span, REPLY), newest=True)
        self.load([key := ref.key if ref else None])
        return self.get(key)

    def start(self, key: int | None) -> str:
        """Return the beginning of a cached message's text, or an empty string."""
        found = self.get(key)
        return found[1].text[:_COMPARED_CHARACTERS] if found else ""

    def is_bare_command(self, key: int) -> bool:
        """Return True for a command with no subject of its own, such as /clear or !ls."""
        if not (found := self.get(key)) or found[1].kind != _COMMAND:
            return False
        return found[1].text.startswith("!") or len(subject_words(found[1].text)) < _NEW_WORDS


def recent_turns(
    catalog: MessageCatalog, scope: ArchiveScope, without: int | None
) -> list[Exchange]:
    """Return the scope's newest turns in time order, except the prompt with key `without`."""
    replies = {
        attr_id
        for attr_id, attrs in catalog.message_attrs().items()
        if attrs.role == "assistant" and attrs.is_speech and not attrs.forgotten
    }
    query = PromptQuery(catalog, scope, without)
    turns: list[Exchange] = []
    open_turns: dict[int, Exchange] = {}

    def close(turn: Exchange, last: ActivityRow | None) -> None:
        if last:
            turn.end, turn.reply_key = last.at, last.key if last.attr_id in replies else None

    for prompt in query.prompts(MAX_TURNS):
        if previous := open_turns.get(prompt.session):
            close(previous, prompt.previous)
        paused = previous is None or prompt.at - previous.end >= PAUSE_MS
        turns.append(Exchange(prompt.key, prompt.at, prompt.session, paused, prompt.at))
        open_turns[prompt.session] = turns[-1]
    for session, turn in open_turns.items():
        close(turn, query.last_activity(session))
    return turns


def split_topics(
    turns: list[Exchange], texts: MessageCache, current: int | None
) -> list[TopicSegment]:
    """Return segments sorted by end time. The current session's turns are read first."""
    read = sorted(turns, key=lambda turn: turn.session == current)[-READ_TURNS:]
    texts.load(key for turn in read for key in (turn.key, turn.reply_key))
    segments: list[TopicSegment] = []
    open_segments: dict[int, TopicSegment] = {}
    words: dict[int | None, set[str]] = {}

    def words_of(key: int | None) -> set[str]:
        if key not in words:
            words[key] = subject_words(texts.start(key))
        return words[key]

    def changes_subject(segment: TopicSegment, turn: Exchange) -> bool:
        if not (text := texts.start(turn.key)) or not texts.get(segment.turns[-1].key):
            return False
        own = words_of(turn.key)
        if own and has_cue(plain(text[:60]), "new_subject"):
            return True
        if len(own) < _NEW_WORDS or has_cue(plain(text[:100]), "same_subject"):
            return False
        earlier = segment.turns[:1] + segment.turns[-_COMPARED_TURNS:]
        # A segment of greetings has no subject to change from.
        if not any(words_of(other.key) for other in earlier):
            return False
        shared = {w for t in earlier for key in (t.key, t.reply_key) for w in own & words_of(key)}
        return len(shared) < 0.15 * len(own)

    for turn in turns:
        if turn.after_pause:
            open_segments.pop(turn.session, None)
        segment = open_segments.get(turn.session)
        if texts.is_bare_command(turn.key):
            if segment:
                segment.turns[-1].end = turn.end
            continue
        if segment is None or changes_subject(segment, turn):
            segment = open_segments[turn.session] = TopicSegment([])
            segments.append(segment)
        segment.turns.append(turn)
    return sorted(segments, key=lambda segment: segment.end)


def downsample(segments: list[TopicSegment], limit: int) -> list[TopicSegment]:
    """Keep `limit` segments: two thirds newest, the rest the longest of ever wider groups."""
    if len(segments) <= limit:
        return segments
    groups = limit // 3
    count = len(segments) - (limit - groups)
    older, recent = segments[:count][::-1], segments[count:]
    spare = count - groups
    edges = [n + round(spare * (n / groups) ** 2) for n in range(groups + 1)] if groups else []
    picked = [max(older[a:b], key=lambda segment: len(segment.turns)) for a, b in pairwise(edges)]
    return picked[::-1] + recent
