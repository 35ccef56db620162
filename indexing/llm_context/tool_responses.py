"""Build the responses of the MCP tools, each within the configured budget."""

from indexing.clock import to_ms
from indexing.facts.fact import Category, Fact
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.excerpt_lines import describe_query, excerpt_lines
from indexing.llm_context.overview import now_line, topic_lines
from indexing.llm_context.quoting import ContextFormatter, budget_inside_fence, fenced, size
from indexing.retrieval.engine import recall
from indexing.retrieval.outcomes import with_turns
from indexing.retrieval.query import parse_query
from indexing.topics.projects import folder_named
from indexing.topics.recent import recent_topics

_FOOTER_SIZE = 60


def recall_answer(archive: IndexedArchive, text: str, limit: int, notes: list[str]) -> str:
    """Search the archive and return excerpts of the hits."""
    formatter, now = ContextFormatter(archive.settings), archive.settings.now()
    query = parse_query(archive, text, now=now)
    answer = with_turns(archive.catalog, recall(archive, query, limit=limit, meaning="auto"))
    found = "Found" if answer.hits else "Nothing found"
    lines = [
        f"{formatter.now(to_ms(now))}.",
        f"{found} for: {describe_query(answer.query, formatter)}",
    ]
    for note in notes + answer.notes:
        # The search counts what its limit left out; the count below adds what the budget did.
        line = formatter.label(note.rpartition("left out.")[2], 300)
        if line and size([*lines, line]) <= _budget(archive) // 2:
            lines.append(line)
    remaining = _budget(archive) - size(lines)
    longest = max(400, remaining // (len(answer.hits) or 1) - 90)
    return fenced(
        lines + excerpt_lines(answer, formatter, remaining, longest=longest, with_project=True)
    )


def now_answer(archive: IndexedArchive, project: str | None, notes: list[str]) -> str:
    """Return the recent topics, for one project or for all."""
    formatter = ContextFormatter(archive.settings)
    now = recent_topics(
        archive, project=project and folder_named(archive.catalog, project), mask=formatter.mask
    )
    lines = [now_line(now, formatter), *notes]
    return fenced(
        lines + topic_lines(now, formatter, _budget(archive) - size(lines), detailed=True)
    )


def facts_answer(archive: IndexedArchive, query: str, limit: int) -> str:
    """Return the facts that best match a query, and record their use."""
    store, formatter = FactStore(archive), ContextFormatter(archive.settings)
    lines: list[str] = []
    shown = []
    for fact in store.top(query, limit, by_meaning=bool(query)):
        if size([*lines, line := _fact_line(fact, formatter)]) <= _budget(archive) - _FOOTER_SIZE:
            lines.append(line)
            shown.append(fact)
    store.use(shown)
    if (more := sum(fact.state == "active" for fact in store.all()) - len(shown)) > 0:
        lines.append(f"{more:,} more left out.")
    return fenced(lines or ["No facts are saved."])


def remember_answer(archive: IndexedArchive, text: str, category: Category | None) -> str:
    """Save a fact and return a confirmation."""
    fact = FactStore(archive).add(text, category=category)
    line = _fact_line(fact, ContextFormatter(archive.settings))
    return fenced(["Saved:", line[: _budget(archive) - _FOOTER_SIZE]])


def _fact_line(fact: Fact, formatter: ContextFormatter) -> str:
    source = f", from message id {formatter.label(fact.message_id, 200)}" if fact.message_id else ""
    return (
        f"- {fact.category}: {' '.join(formatter.mask(fact.text).split())} (fact {fact.id}{source})"
    )


def _budget(archive: IndexedArchive) -> int:
    return budget_inside_fence(archive.settings.config.assistant.mcp_budget)
