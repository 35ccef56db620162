"""The block that goes with a prompt: where we are now, five facts, and what it looks back at."""

from collections.abc import Set

import msgspec

from indexing.facts.fact import Fact
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.overview import fact_lines, now_line, topic_lines
from indexing.llm_context.quoting import ContextFormatter, fenced, room_inside, size
from indexing.message import make_id
from indexing.topics.projects import project_test
from indexing.topics.recent import RecentTopics, recent_topics

FACTS = 5
_CHARACTERS_PER_TOPIC = 160
_FACTS_SHARE, _TOPICS_SHARE = 0.25, 0.3
_BEHIND = "lmem is still catching up, so lines may be missing."
_UNCHANGED = "Topics are as in the last lmem block."


class HookContext(msgspec.Struct, frozen=True):
    text: str
    facts: list[Fact]
    """The facts that the model now has for this prompt, for `FactStore.use`."""
    given: frozenset[str]
    """Hashes of what the model has been told, to pass as `known` while its context lasts."""


def build_hook_context(
    archive: IndexedArchive,
    prompt: str,
    *,
    session: str | None,
    project: str | None,
    budget: int,
    by_meaning: bool = False,
    known: Set[str] = frozenset(),
    behind: bool = False,
) -> HookContext:
    """At most `budget` characters. With a `project`, nothing that was said in another.

    `behind` says that a transcript is still waiting to be archived.
    """
    quoter, room = ContextFormatter(archive.settings), room_inside(budget)
    limit = max(3, budget // _CHARACTERS_PER_TOPIC)
    now = recent_topics(
        archive, project=project, session=session, limit=limit, prompt=prompt, mask=quoter.mask
    )
    opening = [now_line(now, quoter), *[_BEHIND] * behind]
    room -= size(opening)

    best = _facts(archive, prompt, session, project, by_meaning)
    fresh = [fact for fact in best if _fact_hash(fact) not in known]
    facts, shown = fact_lines(fresh, quoter, int(room * _FACTS_SHARE))
    room -= size(facts)

    state = _topics_hash(now)

    def topics_within(room: int) -> list[str]:
        return [_UNCHANGED] if state in known else topic_lines(now, quoter, room, session=session)

    topics, excerpts = topics_within(room), []
    if prompt.strip():
        reserved = min(size(topics), int(room * _TOPICS_SHARE))
        excerpts = _excerpts(archive, prompt, session, project, by_meaning, quoter, room - reserved)
    given = {name for name in known if not name.startswith("topics ")}
    given.update(map(_fact_hash, shown))
    if size(topics + excerpts) <= room:
        given.add(state)
    else:  # squeezed by the excerpts, so the next prompt gets them in full
        topics = topics_within(room - size(excerpts))
    told = [fact for fact in best if _fact_hash(fact) in given]
    return HookContext(fenced(opening + topics + facts + excerpts), told, frozenset(given))


def _excerpts(
    archive: IndexedArchive,
    prompt: str,
    session: str | None,
    project: str | None,
    by_meaning: bool,
    quoter: ContextFormatter,
    room: int,
) -> list[str]:
    # Imported late: a session's start has no prompt, and needs no search.
    from indexing.llm_context.prompt_recall import recall_for_prompt

    answer = recall_for_prompt(
        archive, prompt, session=session, project=project, by_meaning=by_meaning
    )
    if answer is None:
        return []
    from indexing.llm_context.excerpt_lines import excerpt_lines, how_read

    where = "" if project is None else " in this project"
    found = "Said before" if answer.hits else "Nothing found"
    heading = f"{found}{where} ({how_read(answer.query, quoter)}){':' if answer.hits else '.'}"
    if size([heading]) > room // 2:
        heading = f"{found}{where}:"
    room -= size([heading])
    longest = max(200, room // min(4, len(answer.hits) or 1) - 70)
    lines = excerpt_lines(answer, quoter, room, longest=longest, with_project=project is None)
    return [heading, *lines]


def _facts(
    archive: IndexedArchive, prompt: str, session: str | None, project: str | None, by_meaning: bool
) -> list[Fact]:
    """A fact that was saved by hand, or said outside any project, holds everywhere."""
    belongs, catalog, facts = project_test(project), archive.catalog, []
    for fact in FactStore(archive).top(
        prompt, FACTS if project is None else 20 * FACTS, by_meaning
    ):
        entry = catalog.by_id(fact.message_id) if fact.message_id and not fact.pinned else None
        origins = catalog.sessions([entry.session]) if entry else []
        if all(s.project is None or s.name == session or belongs(s.project) for s in origins):
            facts.append(fact)
            if len(facts) == FACTS:
                break
    return facts


def _fact_hash(fact: Fact) -> str:
    return f"fact {make_id(fact.id, fact.text)}"


def _topics_hash(now: RecentTopics) -> str:
    parts = [(t.id, t.mark, [line.message_id for line in t.flagged]) for t in now.topics]
    return f"topics {make_id(*parts)}"
