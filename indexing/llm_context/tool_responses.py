"""Answers to a model's own questions, each within the MCP budget."""

from indexing.clock import to_ms
from indexing.facts.fact import Category, Fact
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.excerpt_lines import excerpt_lines, how_read
from indexing.llm_context.overview import now_line, topic_lines
from indexing.llm_context.quoting import ContextFormatter, fenced, room_inside, size
from indexing.retrieval.engine import recall
from indexing.retrieval.query import parse_query
from indexing.topics.projects import folder_named
from indexing.topics.recent import recent_topics

_FOOTER_ROOM = 60


def recall_answer(archive: IndexedArchive, text: str, limit: int, notes: list[str]) -> str:
    quoter, now = ContextFormatter(archive.settings), archive.settings.now()
    query = parse_query(archive, text, now=now)
    answer = recall(archive, query, limit=limit, meaning="auto")
    found = "Found" if answer.hits else "Nothing found"
    lines = [f"{quoter.now(to_ms(now))}.", f"{found} for: {how_read(answer.query, quoter)}"]
    for note in notes + answer.notes:
        # The search counts what its limit left out; the count below adds what the budget did.
        line = quoter.label(note.rpartition("left out.")[2], 300)
        if line and size([*lines, line]) <= _room(archive) // 2:
            lines.append(line)
    room = _room(archive) - size(lines)
    longest = max(400, room // (len(answer.hits) or 1) - 90)
    return fenced(lines + excerpt_lines(answer, quoter, room, longest=longest, with_project=True))


def now_answer(archive: IndexedArchive, project: str | None, notes: list[str]) -> str:
    quoter = ContextFormatter(archive.settings)
    now = recent_topics(
        archive, project=project and folder_named(archive.catalog, project), mask=quoter.mask
    )
    lines = [now_line(now, quoter), *notes]
    return fenced(lines + topic_lines(now, quoter, _room(archive) - size(lines), detailed=True))


def facts_answer(archive: IndexedArchive, query: str, limit: int) -> str:
    book, quoter = FactStore(archive), ContextFormatter(archive.settings)
    lines: list[str] = []
    shown = []
    for fact in book.top(query, limit, by_meaning=bool(query)):
        if size([*lines, line := _fact_line(fact, quoter)]) <= _room(archive) - _FOOTER_ROOM:
            lines.append(line)
            shown.append(fact)
    book.use(shown)
    if (more := sum(fact.state == "active" for fact in book.all()) - len(shown)) > 0:
        lines.append(f"{more:,} more left out.")
    return fenced(lines or ["No facts are saved."])


def remember_answer(archive: IndexedArchive, text: str, category: Category | None) -> str:
    fact = FactStore(archive).add(text, category=category)
    line = _fact_line(fact, ContextFormatter(archive.settings))
    return fenced(["Saved:", line[: _room(archive) - _FOOTER_ROOM]])


def _fact_line(fact: Fact, quoter: ContextFormatter) -> str:
    source = f", from message id {quoter.label(fact.message_id, 200)}" if fact.message_id else ""
    return f"- {fact.category}: {' '.join(quoter.mask(fact.text).split())} (fact {fact.id}{source})"


def _room(archive: IndexedArchive) -> int:
    return room_inside(archive.settings.config.assistant.mcp_budget)
