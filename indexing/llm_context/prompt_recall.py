"""Detect whether a prompt asks about the past, and search the archive for it."""

from functools import cache

from msgspec.structs import replace

from indexing.clock import to_ms
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery, SearchResult
from indexing.retrieval.query import parse_query
from indexing.topics.clauses import sentences
from indexing.topics.cues import has_cue, plain, subject_words
from indexing.topics.projects import sessions_in_project
from indexing.topics.recent import archived_prompt

RECENT_MESSAGES = 150_000
_HITS = 12
_SHORT_PROMPT = 200
_EDGE_CHARACTERS = 1000
_LONGEST_QUESTION = 400


def recall_for_prompt(
    archive: IndexedArchive,
    prompt: str,
    *,
    session: str | None,
    project: str | None,
    by_meaning: bool,
) -> SearchResult | None:
    """Search for a prompt that asks to remember or names a past time; else return None."""
    question, asks = _question(prompt)
    if not question:
        return None

    @cache
    def own_sessions() -> tuple[int, ...] | None:
        return None if project is None else sessions_in_project(archive, project, session)

    now = archive.settings.now()
    query = parse_query(archive, question, now=now, other_languages=False, among=own_sessions)
    if not (asks or _names_the_past(query, to_ms(now), question)):
        return None
    if not (query.phrase or query.filters or subject_words(question)):  # "Where were we?"
        return None
    from indexing.retrieval.engine import recall

    own = own_sessions()
    query = _restricted(archive, query, own)
    asked = archived_prompt(archive, prompt, session)

    def search(
        start: int | None, end: int | None, sessions: tuple[int, ...] | None
    ) -> SearchResult:
        # Exclude the prompt itself: as an exact match it would suppress all looser ones.
        end = asked.ts if asked and (end is None or end > asked.ts) else end
        scope = replace(query.scope, start=start, end=end, sessions=sessions)
        # Given a phrase, `recall` would widen to the whole archive, which a hook has no time for.
        narrow = replace(query, scope=scope, phrase="")
        result = recall(archive, narrow, limit=_HITS, meaning="auto" if by_meaning else "never")
        # The same question, asked before, matches best of all and answers nothing.
        hits = [hit for hit in result.hits if hit.message.text.strip() != prompt.strip()]
        return replace(
            result,
            query=replace(result.query, scope=query.scope, phrase=query.phrase),
            hits=hits,
            total=result.total - (len(result.hits) - len(hits)),
        )

    # Search recent messages first: a common word costs 50 ms per million messages.
    scope, horizon = query.scope, archive.catalog.start_of_newest(RECENT_MESSAGES)
    if not query.phrase:
        result = search(horizon, None, scope.sessions)
        if (
            horizon is not None
            and not _has_strong_hit(result)
            and _older_has_missing_term(archive, result, horizon)
        ):
            result = max(result, search(None, horizon, scope.sessions), key=_has_strong_hit)
        return result
    # Without a start the newest messages are returned, which suits resuming a session.
    resuming = query.counted and not query.terms and has_cue(plain(question), "resuming")
    result = search(None if resuming else scope.start, scope.end, scope.sessions)
    if not (asks or _is_question(question) or _has_strong_hit(result)):
        return None
    # People misremember the day.
    if query.terms and not result.hits and _has_strong_hit(wider := search(horizon, None, own)):
        return replace(wider, hits=[replace(hit, outside=True) for hit in wider.hits])
    return result


def _has_strong_hit(result: SearchResult) -> bool:
    return not all(hit.weak for hit in result.hits)


def _older_has_missing_term(archive: IndexedArchive, recent: SearchResult, horizon: int) -> bool:
    """Return True if older messages contain a term that the recent hits lack.

    Such a term is rare, so the look-up is cheap.
    """
    from indexing.retrieval.highlight import FoldedText
    from indexing.retrieval.selection import ExactSelection, SearchContext

    texts = [FoldedText(hit.message.text) for hit in recent.hits]
    lacking = [
        term for term in recent.query.terms if not any(text.contains(term) for text in texts)
    ]
    context = SearchContext(archive.catalog)
    key_range = ExactSelection(
        context, replace(recent.query, scope=ArchiveScope(end=horizon))
    ).key_range
    return bool(context.text_index.keys(context.text_index.any_of(lacking), key_range, 1))


def _is_question(text: str) -> bool:
    return "?" in text or "？" in text


def _restricted(
    archive: IndexedArchive, query: ParsedQuery, own: tuple[int, ...] | None
) -> ParsedQuery:
    """Restrict a query to the `own` sessions and, unless it filters otherwise, to speech."""
    sessions, attr_ids = query.scope.sessions, query.scope.attr_ids
    if own is not None:
        sessions = own if sessions is None else tuple(sorted({*own} & {*sessions}))
    if attr_ids is None:
        attr_ids = archive.catalog.attr_ids_of_type("text")
    return replace(query, scope=replace(query.scope, sessions=sessions, attr_ids=attr_ids))


def _question(prompt: str) -> tuple[str, bool]:
    """Return the part of a prompt to search for, and whether it explicitly asks to remember."""
    if len(prompt) > 2 * _EDGE_CHARACTERS:  # people write before or after what they paste
        head, tail = prompt[:_EDGE_CHARACTERS], prompt[-_EDGE_CHARACTERS:]
        prose = [*sentences(head), *sentences(tail.rpartition("```")[2])]
    else:
        prose = list(sentences(prompt))
    asking = [sentence for sentence in prose if has_cue(plain(sentence), "looking_back")]
    if len(prompt) <= _SHORT_PROMPT and len(prose) <= 1:
        return prompt.strip(), has_cue(plain(prompt), "looking_back")
    # "Do you remember?" has its subject in the sentence next to it.
    if asking and len(subject_words(" ".join(asking))) > 1:
        prose = asking
    elif len(prose) > 3:
        prose = list(dict.fromkeys([prose[0], *asking, prose[-1]]))
    return " ".join(prose)[:_LONGEST_QUESTION], bool(asking)


def _names_the_past(query: ParsedQuery, now: int, question: str) -> bool:
    """Return True if the time phrase looks back: "what broke today?", not "ship it today"."""
    if not query.phrase:
        return False
    over = query.scope.end is not None and query.scope.end <= now
    return over or query.scope.sessions is not None or _is_question(question)
