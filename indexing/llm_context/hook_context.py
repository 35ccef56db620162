"""Build what a hook says: at a start, how the last work ended; with a prompt, only what helps."""

from typing import Literal

import msgspec

from indexing.facts.fact import Fact
from indexing.facts.store import FactStore
from indexing.index.flags import PROMPT, REPLY
from indexing.index.turn_queries import edge_ref, time_position, with_flag
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.error_lines import error_lines, may_be_error
from indexing.llm_context.meanwhile import meanwhile_lines
from indexing.llm_context.overview import fact_lines, now_line, topic_lines
from indexing.llm_context.quoting import ContextFormatter, budget_inside_fence, fenced, size
from indexing.llm_context.session_state import CurrentSession, SessionState
from indexing.message import make_id
from indexing.topics.recent import RecentTopics, Topic, manual_topics, pause_before, recent_topics

Occasion = Literal["start", "compact", "clear", "prompt", "chat"]
"""`compact` and `clear` are starts that follow a loss of context. A chat keeps no context."""

FACTS = 5
_CHARACTERS_PER_TOPIC = 160
# Shares of what is left of the budget when their turn comes.
_OWN_WORDS_SHARE, _FACTS_SHARE, _TOPICS_SHARE, _MEANWHILE_SHARE = 0.7, 0.25, 0.3, 0.4
_SHORTEST_TOPICS, _SHORTEST_OWN_WORDS = 240, 1000
_PROMPT_EDGE = 20_000
_BEHIND = "lmem is still catching up, so lines may be missing."


class HookContext(msgspec.Struct, frozen=True):
    """The context for one event, and a record of what it contains."""

    text: str
    facts: list[Fact]
    """The facts that the model now has for this prompt, for `FactStore.use`."""
    state: SessionState
    """To be passed with the session's next event."""


def build_hook_context(
    archive: IndexedArchive,
    prompt: str,
    *,
    session: str | None,
    project: str | None,
    budget: int,
    occasion: Occasion = "chat",
    by_meaning: bool = False,
    state: SessionState | None = None,
    behind: bool = False,
) -> HookContext:
    """Build at most `budget` characters of context, only from `project` if one is given.

    `behind` says that a transcript is still waiting to be archived.
    """
    current = CurrentSession(archive, session, project, prompt, state or SessionState())
    if len(prompt) > 2 * _PROMPT_EDGE:  # people write before or after what they paste
        prompt = f"{prompt[:_PROMPT_EDGE]}\n{prompt[-_PROMPT_EDGE:]}"
    if occasion == "prompt" and current.was_compacted_unannounced():
        occasion = "compact"
    block = _Block(current, prompt, budget_inside_fence(budget), by_meaning, behind)
    if occasion == "prompt":
        block.answer_prompt()
    elif occasion == "chat":
        block.answer_chat()
    else:
        block.open_session(occasion)
    return block.finished()


class _Block:
    """The sections of one context, each fitted to what the earlier ones left."""

    def __init__(
        self, current: CurrentSession, prompt: str, length: int, by_meaning: bool, behind: bool
    ) -> None:
        self._current, self._prompt, self._by_meaning = current, prompt, by_meaning
        self._formatter = ContextFormatter(current.archive.settings)
        self._length, self._behind = length, behind
        self._lines: list[str] = []
        self._facts: list[Fact] = []
        self._given = set(current.state.given)
        self._reported = dict(current.state.reported)
        self._context_start = current.state.context_start

    def open_session(self, occasion: Occasion) -> None:
        """Add the person's words after a compaction, then the last work, facts and topics."""
        current, now = self._current, self._recent_topics()
        self._given = {_topic_hash(topic) for topic in now.topics}
        if occasion != "start":
            self._context_start = current.now
        opening = self._opening(now)
        if occasion == "compact":
            from indexing.llm_context.own_words import own_words_lines

            room = self._length - size(opening)
            room = min(room, max(int(room * _OWN_WORDS_SHARE), _SHORTEST_OWN_WORDS))
            self._lines += own_words_lines(current, self._formatter, room)
        self._lines += opening
        facts = self._fact_lines(self._share(_FACTS_SHARE))
        room = self._share(1) - size(facts)
        marked = any(topic.mark == "priority" or not topic.message_id for topic in now.topics)
        reserved = max(int(room * _TOPICS_SHARE), _SHORTEST_TOPICS) if marked else 0
        work, told = self._last_work(room - reserved, own=occasion == "compact")
        # Beside the last work, topics only add what it does not say.
        topics = [t for t in now.topics if t.mark == "priority" or t.flagged or t.id not in told]
        room -= size(work)
        if room >= _SHORTEST_TOPICS and (topics or not work):
            work += self._topic_lines(msgspec.structs.replace(now, topics=topics), room)
        self._lines += work + facts

    def answer_prompt(self) -> None:
        """Add the time, and only what is both new to the model and likely to help."""
        current = self._current
        last = edge_ref(current.catalog, with_flag(current.own(), PROMPT | REPLY), newest=True)
        now = RecentTopics(current.now, [], 0, pause_before(current.now, last.at if last else None))
        self._lines += self._opening(now)
        news, self._reported = meanwhile_lines(
            current, self._formatter, self._share(_MEANWHILE_SHARE)
        )
        self._lines += news
        marked = manual_topics(current.archive, current.project, current.name, self._formatter.mask)
        new = [topic for topic in marked if _topic_hash(topic) not in self._given]
        if new and (room := self._share(1)) >= _SHORTEST_TOPICS:
            room = max(int(room * _TOPICS_SHARE), _SHORTEST_TOPICS)
            self._lines += self._topic_lines(msgspec.structs.replace(now, topics=new), room)
            self._given.update(map(_topic_hash, new))
        self._lines += self._fact_lines(self._share(_FACTS_SHARE))
        self._lines += self._history(self._share(1), own_session=False)

    def answer_chat(self) -> None:
        """Add topics, facts and excerpts, all of which a chat needs with every prompt."""
        now = self._recent_topics()
        self._lines += self._opening(now)
        facts = self._fact_lines(self._share(_FACTS_SHARE))
        room = self._share(1) - size(facts)
        reserved = min(size(self._topic_lines(now, room)), int(room * _TOPICS_SHARE))
        history = self._history(room - reserved, own_session=True)
        self._lines += self._topic_lines(now, room - size(history)) + facts + history

    def finished(self) -> HookContext:
        """Return the fenced block, and the session's state once it is sent."""
        first_seen = self._current.state.first_seen or self._current.now
        state = SessionState(
            frozenset(self._given), first_seen, self._context_start, self._reported
        )
        return HookContext(fenced(self._lines), self._facts, state)

    def _share(self, share: float) -> int:
        return int((self._length - size(self._lines)) * share)

    def _opening(self, now: RecentTopics) -> list[str]:
        return [now_line(now, self._formatter), *[_BEHIND] * self._behind]

    def _recent_topics(self) -> RecentTopics:
        current = self._current
        return recent_topics(
            current.archive,
            project=current.project,
            session=current.name,
            limit=max(3, self._length // _CHARACTERS_PER_TOPIC),
            prompt=self._prompt,
            mask=self._formatter.mask,
        )

    def _topic_lines(self, now: RecentTopics, length: int) -> list[str]:
        return topic_lines(now, self._formatter, length, session=self._current.name)

    def _last_work(self, length: int, *, own: bool) -> tuple[list[str], set[str]]:
        """Return how the last work, or this session's, ended, and the ids of what is quoted."""
        from indexing.llm_context.last_work import find_last_work, last_work_lines
        from indexing.sessions.endings import read_ending

        current = self._current
        if own and current.row:
            ending = read_ending(current.catalog, current.row, time_position(current.end), 3)
            title = "Where this session stood"
        elif found := find_last_work(current):
            ending, title = found, _last_work_title(current)
            self._reported[make_id(found.session.name)] = found.end
        else:
            return [], set()
        if not ending.turns:
            return [], set()
        lines = last_work_lines(ending, title, self._formatter, length, detailed=False)
        return lines, {turn.id for turn in ending.turns if any(turn.id in line for line in lines)}

    def _fact_lines(self, length: int) -> list[str]:
        store, project = FactStore(self._current.archive), self._current.project
        best = store.top(self._prompt, FACTS, self._by_meaning, project)
        fresh = [fact for fact in best if _fact_hash(fact) not in self._given]
        lines, shown = fact_lines(fresh, self._formatter, length)
        self._given.update(map(_fact_hash, shown))
        self._facts = [fact for fact in best if _fact_hash(fact) in self._given]
        return lines

    def _history(self, length: int, *, own_session: bool) -> list[str]:
        """Return what the prompt calls for: an earlier error, the last work, or excerpts."""
        current, formatter = self._current, self._formatter
        if not self._prompt.strip():
            return []
        # Imported late, like each kind of answer: most prompts need none of them.
        from indexing.llm_context.prompt_recall import read_request

        lines: list[str] = []
        request = read_request(current, self._prompt)
        if may_be_error(self._prompt) and (errors := error_lines(self._prompt)):
            from indexing.llm_context.known_errors import known_error_lines

            lines, hashes = known_error_lines(current, errors, formatter, length)
            self._given |= hashes
        if request is None or (lines and not request.query.phrase):
            return lines
        from indexing.llm_context.prompt_answers import PromptAnswer

        answer = PromptAnswer(current, request, formatter, self._by_meaning, own_session)
        return lines + answer.lines(length - size(lines))


def _last_work_title(current: CurrentSession) -> str:
    return "The last work" + " in this project" * (current.project is not None)


def _fact_hash(fact: Fact) -> str:
    return make_id("fact", fact.id, fact.text)


def _topic_hash(topic: Topic) -> str:
    return make_id("topic", topic.id, topic.mark)
