"""Build the responses of the MCP tools, each within the configured budget."""

import os

from indexing.clock import to_ms
from indexing.errors import LmemError
from indexing.facts.fact import Category, Fact
from indexing.facts.store import FactStore
from indexing.indexed_archive import IndexedArchive
from indexing.llm_context.excerpt_lines import describe_query, excerpt_lines
from indexing.llm_context.last_work import find_last_work, last_work_lines
from indexing.llm_context.overview import fact_line, now_line, topic_lines
from indexing.llm_context.quoting import ContextFormatter, budget_inside_fence, fenced, size
from indexing.llm_context.session_state import CurrentSession, SessionState
from indexing.retrieval.answer import SearchResult
from indexing.retrieval.engine import recall
from indexing.retrieval.highlight import FoldedText
from indexing.retrieval.outcomes import with_turns
from indexing.retrieval.query import parse_query
from indexing.retrieval.ranking.loose_terms import LooseTerms
from indexing.retrieval.selection import ExactSelection, SearchContext
from indexing.topics.projects import folder_named
from indexing.topics.recent import recent_topics

_FOOTER_SIZE = 60
_SHORTEST_HIT, _LONGEST_HIT = 300, 700
_GUESSES_LENGTH = 1300
_SUPPORT = 3
_LAST_WORK_LENGTH = 2000


def recall_answer(archive: IndexedArchive, text: str, limit: int, notes: list[str]) -> str:
    """Search the archive and return excerpts of the hits."""
    formatter, now = ContextFormatter(archive.settings), archive.settings.now()
    query = parse_query(archive, text, now=now)
    answer = with_turns(archive.catalog, recall(archive, query, limit=limit, meaning="auto"))
    budget, found = _budget(archive), "Found" if answer.hits else "Nothing found"
    if answer.hits and _only_guesses(archive, answer):
        # Most likely it was never discussed, which should cost little to learn.
        budget, found = min(budget, _GUESSES_LENGTH), "Nothing sure, only guesses,"
    elif answer.hits and not _is_well_supported(answer):
        # Such a hit is nearly always either the first or no answer at all.
        budget, found = min(budget, _GUESSES_LENGTH), "No exact match, only the closest,"
    lines = [
        f"{formatter.now(to_ms(now))}.",
        f"{found} for: {describe_query(answer.query, formatter)}",
    ]
    for note in notes + answer.notes:
        # The search counts what its limit left out; the count below adds what the budget did.
        line = formatter.label(note.rpartition("left out.")[2], 300)
        if line and size([*lines, line]) <= budget // 2:
            lines.append(line)
    remaining = budget - size(lines)
    longest = min(max(_SHORTEST_HIT, remaining // (len(answer.hits) or 1) - 140), _LONGEST_HIT)
    hits = excerpt_lines(
        answer, formatter, remaining, longest=longest, with_project=True, with_session=True
    )
    return fenced(lines + hits)


def _only_guesses(archive: IndexedArchive, answer: SearchResult) -> bool:
    """Return True if every hit is weak, or the query has a name that was never written."""
    if any(hit.match in ("exact", "time") and not hit.weak for hit in answer.hits):
        return False
    selection = ExactSelection(SearchContext(archive.catalog), answer.query)
    return all(hit.weak for hit in answer.hits) or LooseTerms(selection).has_unknown_name


def _is_well_supported(answer: SearchResult) -> bool:
    """Return True if a hit is exact, or several hold enough of the words to rule out chance."""
    sure, terms = [hit for hit in answer.hits if not hit.weak], answer.query.terms
    if any(hit.match != "semantic" for hit in sure):
        return True
    counts = (sum(map(FoldedText(hit.message.text).contains, terms)) for hit in sure)
    return sum(count >= min(len(terms), _SUPPORT) for count in counts) >= _SUPPORT


def now_answer(archive: IndexedArchive, project: str | None, notes: list[str]) -> str:
    """Return the recent topics, for one project or for all, and how the last work ended."""
    formatter = ContextFormatter(archive.settings)
    folder = project and folder_named(archive.catalog, project)
    now = recent_topics(archive, project=folder, mask=formatter.mask)
    lines = [now_line(now, formatter), *notes]
    remaining, work = _budget(archive) - size(lines), []
    if ending := find_last_work(CurrentSession(archive, None, folder, "", SessionState())):
        length = min(remaining // 2, _LAST_WORK_LENGTH)
        work = last_work_lines(ending, "The last work", formatter, length, detailed=False)
    return fenced(lines + topic_lines(now, formatter, remaining - size(work), detailed=True) + work)


def facts_answer(archive: IndexedArchive, query: str, limit: int, notes: list[str]) -> str:
    """Return the facts that best match a query, and record their use."""
    store, formatter = FactStore(archive), ContextFormatter(archive.settings)
    lines = list(notes)
    shown = []
    for fact in store.top(query, limit, by_meaning=bool(query)):
        if size([*lines, line := _fact_line(fact, formatter)]) <= _budget(archive) - _FOOTER_SIZE:
            lines.append(line)
            shown.append(fact)
    store.use(shown)
    if (more := sum(fact.state == "active" for fact in store.all()) - len(shown)) > 0:
        lines.append(f"{more:,} more left out.")
    return fenced(lines + ["No facts are saved."] * (lines == notes))


def remember_answer(
    archive: IndexedArchive,
    text: str,
    category: Category | None,
    project: str | None,
    notes: list[str],
) -> str:
    """Save a fact, for one project or for all, and return a confirmation."""
    fact = FactStore(archive).add(text, category=category, project=_folder(archive, project))
    line = _fact_line(fact, ContextFormatter(archive.settings))
    return fenced([*notes, "Saved:", line[: _budget(archive) - size(notes) - _FOOTER_SIZE]])


def _folder(archive: IndexedArchive, project: str | None) -> str | None:
    """Return the folder of a project that is given by its path or its name."""
    if not (project := (project or "").strip()):
        return None
    folder = os.path.expanduser(folder_named(archive.catalog, project))
    if folder == ".":
        return os.getcwd()
    if not (folder.startswith(("/", "\\")) or folder[1:2] == ":"):
        raise LmemError(f'no project is named "{project[:80]}"; give its absolute folder')
    return folder


def _fact_line(fact: Fact, formatter: ContextFormatter) -> str:
    source = f", from message id {formatter.label(fact.message_id, 200)}" if fact.message_id else ""
    where = f", in project {formatter.folder(fact.project)}" if fact.project else ""
    return f"{fact_line(fact, formatter)} (fact {fact.id}{where}{source})"


def _budget(archive: IndexedArchive) -> int:
    return budget_inside_fence(archive.settings.config.assistant.mcp_budget)
