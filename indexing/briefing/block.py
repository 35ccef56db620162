"""The block that goes with a prompt: where we are now, five facts, and what it looks back at."""

from collections.abc import Set

import msgspec

from indexing.briefing.fence import Quoter, fenced, room_inside, size
from indexing.briefing.overview import fact_lines, now_line, topic_lines
from indexing.facts.book import FactBook
from indexing.facts.fact import Fact
from indexing.memory import Memory
from indexing.message import make_id
from indexing.topics.flow import Now, where_we_are
from indexing.topics.projects import project_test

FACTS = 5
_CHARACTERS_PER_TOPIC = 160
_FACTS_SHARE, _TOPICS_SHARE = 0.25, 0.3
_BEHIND = "lmem is still catching up, so lines may be missing."
_UNCHANGED = "Topics are as in the last lmem block."


class Briefing(msgspec.Struct, frozen=True):
    text: str
    facts: list[Fact]
    """The facts that the model now has for this prompt, for `FactBook.use`."""
    given: frozenset[str]
    """Hashes of what the model has been told, to pass as `known` while its context lasts."""


def brief(
    memory: Memory,
    prompt: str,
    *,
    session: str | None,
    project: str | None,
    budget: int,
    by_meaning: bool = False,
    known: Set[str] = frozenset(),
    behind: bool = False,
) -> Briefing:
    """At most `budget` characters. With a `project`, nothing that was said in another.

    `behind` says that a transcript is still waiting to be archived.
    """
    quoter, room = Quoter(memory.settings), room_inside(budget)
    limit = max(3, budget // _CHARACTERS_PER_TOPIC)
    now = where_we_are(
        memory, project=project, session=session, limit=limit, prompt=prompt, mask=quoter.mask
    )
    opening = [now_line(now, quoter), *[_BEHIND] * behind]
    room -= size(opening)

    best = _facts(memory, prompt, session, project, by_meaning)
    fresh = [fact for fact in best if _fact_hash(fact) not in known]
    facts, shown = fact_lines(fresh, quoter, int(room * _FACTS_SHARE))
    room -= size(facts)

    state = _topics_hash(now)

    def topics_within(room: int) -> list[str]:
        return [_UNCHANGED] if state in known else topic_lines(now, quoter, room, session=session)

    topics, excerpts = topics_within(room), []
    if prompt.strip():
        reserved = min(size(topics), int(room * _TOPICS_SHARE))
        excerpts = _excerpts(memory, prompt, session, project, by_meaning, quoter, room - reserved)
    given = {name for name in known if not name.startswith("topics ")}
    given.update(map(_fact_hash, shown))
    if size(topics + excerpts) <= room:
        given.add(state)
    else:  # squeezed by the excerpts, so the next prompt gets them in full
        topics = topics_within(room - size(excerpts))
    told = [fact for fact in best if _fact_hash(fact) in given]
    return Briefing(fenced(opening + topics + facts + excerpts), told, frozenset(given))


def _excerpts(
    memory: Memory,
    prompt: str,
    session: str | None,
    project: str | None,
    by_meaning: bool,
    quoter: Quoter,
    room: int,
) -> list[str]:
    # Imported late: a session's start has no prompt, and needs no search.
    from indexing.briefing.looking_back import look_back

    answer = look_back(memory, prompt, session=session, project=project, by_meaning=by_meaning)
    if answer is None:
        return []
    from indexing.briefing.quotes import excerpt_lines, how_read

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
    memory: Memory, prompt: str, session: str | None, project: str | None, by_meaning: bool
) -> list[Fact]:
    """A fact that was saved by hand, or said outside any project, holds everywhere."""
    belongs, catalog, facts = project_test(project), memory.catalog, []
    for fact in FactBook(memory).top(prompt, FACTS if project is None else 20 * FACTS, by_meaning):
        entry = catalog.by_id(fact.message_id) if fact.message_id and not fact.pinned else None
        origins = catalog.sessions([entry.session]) if entry else []
        if all(s.project is None or s.name == session or belongs(s.project) for s in origins):
            facts.append(fact)
            if len(facts) == FACTS:
                break
    return facts


def _fact_hash(fact: Fact) -> str:
    return f"fact {make_id(fact.id, fact.text)}"


def _topics_hash(now: Now) -> str:
    parts = [(t.id, t.mark, [line.message_id for line in t.flagged]) for t in now.topics]
    return f"topics {make_id(*parts)}"
