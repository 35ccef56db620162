"""Answers to a model's own questions, each within the MCP budget."""

from indexing.briefing.fence import Quoter, fenced, room_inside, size
from indexing.briefing.overview import now_line, topic_lines
from indexing.briefing.quotes import excerpt_lines, how_read
from indexing.clock import to_ms
from indexing.facts.book import FactBook
from indexing.facts.fact import Category, Fact
from indexing.memory import Memory
from indexing.recall.query import parse_query
from indexing.recall.search import recall
from indexing.topics.flow import where_we_are
from indexing.topics.projects import folder_named

_FOOTER_ROOM = 60


def recall_answer(memory: Memory, text: str, limit: int, notes: list[str]) -> str:
    quoter, now = Quoter(memory.settings), memory.settings.now()
    query = parse_query(memory, text, now=now)
    answer = recall(memory, query, limit=limit, meaning="auto")
    found = "Found" if answer.hits else "Nothing found"
    lines = [f"{quoter.now(to_ms(now))}.", f"{found} for: {how_read(answer.query, quoter)}"]
    for note in notes + answer.notes:
        # The search counts what its limit left out; the count below adds what the budget did.
        line = quoter.label(note.rpartition("left out.")[2], 300)
        if line and size([*lines, line]) <= _room(memory) // 2:
            lines.append(line)
    room = _room(memory) - size(lines)
    longest = max(400, room // (len(answer.hits) or 1) - 90)
    return fenced(lines + excerpt_lines(answer, quoter, room, longest=longest, with_project=True))


def now_answer(memory: Memory, project: str | None, notes: list[str]) -> str:
    quoter = Quoter(memory.settings)
    now = where_we_are(
        memory, project=project and folder_named(memory.catalog, project), mask=quoter.mask
    )
    lines = [now_line(now, quoter), *notes]
    return fenced(lines + topic_lines(now, quoter, _room(memory) - size(lines), detailed=True))


def facts_answer(memory: Memory, query: str, limit: int) -> str:
    book, quoter = FactBook(memory), Quoter(memory.settings)
    lines: list[str] = []
    shown = []
    for fact in book.top(query, limit, by_meaning=bool(query)):
        if size([*lines, line := _fact_line(fact, quoter)]) <= _room(memory) - _FOOTER_ROOM:
            lines.append(line)
            shown.append(fact)
    book.use(shown)
    if (more := sum(fact.state == "active" for fact in book.all()) - len(shown)) > 0:
        lines.append(f"{more:,} more left out.")
    return fenced(lines or ["No facts are saved."])


def remember_answer(memory: Memory, text: str, category: Category | None) -> str:
    fact = FactBook(memory).add(text, category=category)
    line = _fact_line(fact, Quoter(memory.settings))
    return fenced(["Saved:", line[: _room(memory) - _FOOTER_ROOM]])


def _fact_line(fact: Fact, quoter: Quoter) -> str:
    source = f", from message id {quoter.label(fact.message_id, 200)}" if fact.message_id else ""
    return f"- {fact.category}: {' '.join(quoter.mask(fact.text).split())} (fact {fact.id}{source})"


def _room(memory: Memory) -> int:
    return room_inside(memory.settings.config.assistant.mcp_budget)
