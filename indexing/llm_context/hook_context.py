"""Build the context sent with a prompt: recent topics, facts and recalled excerpts."""

from collections.abc import Set

import msgspec

from indexing.facts.fact import Fact
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.overview import fact_lines, now_line, topic_lines
from indexing.llm_context.quoting import ContextFormatter, budget_inside_fence, fenced, size
from indexing.message import make_id
from indexing.projects import ProjectMap
from indexing.topics.recent import RecentTopics, recent_topics

FACTS = 5
_CHARACTERS_PER_TOPIC = 160
_FACTS_SHARE, _TOPICS_SHARE = 0.25, 0.3
_BEHIND = "lmem is still catching up, so lines may be missing."
_UNCHANGED = "Topics are as in the last lmem block."


class HookContext(msgspec.Struct, frozen=True):
    """The context for one prompt, and a record of what it contains."""

    text: str
    facts: list[Fact]
    """The facts that the model now has for this prompt, for `FactStore.use`."""
    given: frozenset[str]
    """Hashes of what the model was sent. Pass them as `known` while its context lasts."""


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
    """Build at most `budget` characters of context, only from `project` if one is given.

    `known` holds hashes of what was already sent. `behind` says that a transcript is still waiting
    to be archived.
    """
    formatter, remaining = ContextFormatter(archive.settings), budget_inside_fence(budget)
    limit = max(3, budget // _CHARACTERS_PER_TOPIC)
    now = recent_topics(
        archive, project=project, session=session, limit=limit, prompt=prompt, mask=formatter.mask
    )
    opening = [now_line(now, formatter), *[_BEHIND] * behind]
    remaining -= size(opening)

    best = _facts(archive, prompt, session, project, by_meaning)
    fresh = [fact for fact in best if _fact_hash(fact) not in known]
    facts, shown = fact_lines(fresh, formatter, int(remaining * _FACTS_SHARE))
    remaining -= size(facts)

    state = _topics_hash(now)

    def topics_within(remaining: int) -> list[str]:
        return (
            [_UNCHANGED]
            if state in known
            else topic_lines(now, formatter, remaining, session=session)
        )

    topics, excerpts = topics_within(remaining), []
    if prompt.strip():
        reserved = min(size(topics), int(remaining * _TOPICS_SHARE))
        excerpts = _excerpts(
            archive, prompt, session, project, by_meaning, formatter, remaining - reserved
        )
    given = {name for name in known if not name.startswith("topics ")}
    given.update(map(_fact_hash, shown))
    if size(topics + excerpts) <= remaining:
        given.add(state)
    else:  # shortened to fit the excerpts, so the next prompt gets them in full
        topics = topics_within(remaining - size(excerpts))
    in_context = [fact for fact in best if _fact_hash(fact) in given]
    return HookContext(fenced(opening + topics + facts + excerpts), in_context, frozenset(given))


def _excerpts(
    archive: IndexedArchive,
    prompt: str,
    session: str | None,
    project: str | None,
    by_meaning: bool,
    formatter: ContextFormatter,
    remaining: int,
) -> list[str]:
    """Return a heading and excerpts if the prompt asks about the past."""
    # Imported late: a session's start has no prompt, and needs no search.
    from indexing.llm_context.prompt_recall import recall_for_prompt

    answer = recall_for_prompt(
        archive, prompt, session=session, project=project, by_meaning=by_meaning
    )
    if answer is None:
        return []
    from indexing.llm_context.excerpt_lines import describe_query, excerpt_lines

    where = "" if project is None else " in this project"
    found = "Said before" if answer.hits else "Nothing found"
    heading = (
        f"{found}{where} ({describe_query(answer.query, formatter)}){':' if answer.hits else '.'}"
    )
    if size([heading]) > remaining // 2:
        heading = f"{found}{where}:"
    remaining -= size([heading])
    longest = max(200, remaining // min(4, len(answer.hits) or 1) - 70)
    lines = excerpt_lines(
        answer, formatter, remaining, longest=longest, with_project=project is None
    )
    return [heading, *lines]


def _facts(
    archive: IndexedArchive, prompt: str, session: str | None, project: str | None, by_meaning: bool
) -> list[Fact]:
    """Return the best facts for a project, including pinned ones and those with no project."""
    belongs, catalog, facts = ProjectMap(archive.layout).same_as(project), archive.catalog, []
    for fact in FactStore(archive).top(
        prompt, FACTS if project is None else 20 * FACTS, by_meaning
    ):
        ref = catalog.by_id(fact.message_id) if fact.message_id and not fact.pinned else None
        origins = catalog.sessions([ref.session]) if ref else []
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
