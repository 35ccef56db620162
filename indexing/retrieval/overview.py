"""Answer "what did we do last week?" with prompts and endings from across the period."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from indexing.clock import DAY_MS
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.session_queries import program_sessions
from indexing.index.turn_queries import final_reply, prompt_refs
from indexing.retrieval.languages import GREETINGS
from indexing.retrieval.selection import SearchContext
from indexing.text.normalize import fold

# A project's prompts by day, the most telling last.
_Days = dict[int, list[MessageRef]]


def period_overview(context: SearchContext, scope: ArchiveScope, limit: int) -> list[MessageRef]:
    """Return at most `limit` prompts and final replies, spread over projects and days."""
    catalog, attrs_by_id = context.catalog, context.message_attrs
    prompts = [
        ref
        for ref in prompt_refs(catalog, scope)
        if (attrs := attrs_by_id[ref.attr_id]).typed and not attrs.forgotten
    ]
    sessions = {ref.session for ref in prompts}
    sessions -= program_sessions(catalog, sessions)
    project_of = {row.id: row.project for row in catalog.sessions(sessions)}
    opening = {ref.session: ref for ref in reversed(prompts) if not attrs_by_id[ref.attr_id].kind}
    projects: dict[str | None, _Days] = defaultdict(lambda: defaultdict(list))
    # A session's first prompt states its task, and a long one says more than "yes, go on".
    for ref in sorted(prompts, key=lambda ref: (opening.get(ref.session) == ref, ref.length)):
        if ref.session in project_of:
            projects[project_of[ref.session]][ref.at // DAY_MS].append(ref)
    count = max((limit + 1) // 2, min(len(projects), limit))
    telling = (ref for ref in _spread(list(projects.values())) if not _is_greeting(context, ref))
    chosen = list(islice(telling, count))
    room, refs = limit - len(chosen), []
    for prompt in chosen:
        refs.append(prompt)
        ending = final_reply(catalog, prompt) if room else None
        if ending and catalog.by_keys([ending.key], scope):
            refs.append(ending)
            room -= 1
    return refs


def _is_greeting(context: SearchContext, prompt: MessageRef) -> bool:
    message = context.catalog.message(prompt)
    return message is not None and fold(message.text[:40]).strip(" \n.!") in GREETINGS


def _spread(projects: list[_Days]) -> Iterator[MessageRef]:
    """Yield a prompt of each project in turn, from its day that is furthest from those taken."""
    taken: Counter[int] = Counter()
    projects.sort(key=len)  # a project with few days has the least choice
    unvisited = [set(days) for days in projects]

    def need(day: int) -> tuple[int, int, int]:
        return -taken[day], min((abs(day - other) for other in taken), default=0), day

    while any(projects):
        for days, fresh in zip(projects, unvisited, strict=True):
            if days:
                day = max(fresh or days, key=need)
                taken[day] += 1
                fresh.discard(day)
                yield days[day].pop()
                if not days[day]:
                    del days[day]
