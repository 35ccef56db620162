"""Whether a prompt asks about the past, and what the archive holds on it."""

from functools import cache

from msgspec.structs import replace

from indexing.clock import to_ms
from indexing.index.catalog import ArchiveScope
from indexing.indexed_archive import IndexedArchive
from indexing.retrieval.answer import ParsedQuery, SearchResult
from indexing.retrieval.query import parse_query
from indexing.topics.clauses import sentences
from indexing.topics.cues import has_cue, plain, subject_words
from indexing.topics.projects import project_sessions
from indexing.topics.recent import asked_entry

RECENT_MESSAGES = 150_000
_HITS = 12
_SHORT_PROMPT = 200
_LOOKED_AT = 1000
_LONGEST_QUESTION = 400


def recall_for_prompt(
    archive: IndexedArchive,
    prompt: str,
    *,
    session: str | None,
    project: str | None,
    by_meaning: bool,
) -> SearchResult | None:
    """None unless the prompt asks to remember, or names a time that is past."""
    question, asks = _question(prompt)
    if not question:
        return None

    @cache
    def own_sessions() -> tuple[int, ...] | None:
        return None if project is None else project_sessions(archive.catalog, project, session)

    now = archive.settings.now()
    query = parse_query(archive, question, now=now, other_languages=False, among=own_sessions)
    if not (asks or _names_the_past(query, to_ms(now), question)):
        return None
    if not (query.phrase or query.filters or subject_words(question)):  # "Where were we?"
        return None
    from indexing.retrieval.engine import recall

    own = own_sessions()
    query = _within(archive, query, own)
    asked = asked_entry(archive, prompt, session)

    def search(
        start: int | None, end: int | None, sessions: tuple[int, ...] | None
    ) -> SearchResult:
        # As the one message with all of its words, the prompt would end the search.
        end = asked.ts if asked and (end is None or end > asked.ts) else end
        scope = replace(query.scope, start=start, end=end, sessions=sessions)
        # Given a phrase, `recall` would widen to the whole archive, which a hook has no time for.
        narrow = replace(query, scope=scope, phrase="")
        answer = recall(archive, narrow, limit=_HITS, meaning="auto" if by_meaning else "never")
        # The same question, asked before, matches best of all and answers nothing.
        hits = [hit for hit in answer.hits if hit.message.text.strip() != prompt.strip()]
        return replace(
            answer,
            query=replace(answer.query, scope=query.scope, phrase=query.phrase),
            hits=hits,
            total=answer.total - (len(answer.hits) - len(hits)),
        )

    # Search recent messages first: a common word costs 50 ms per million messages.
    scope, horizon = query.scope, archive.catalog.start_of_newest(RECENT_MESSAGES)
    if not query.phrase:
        answer = search(horizon, None, scope.sessions)
        if horizon is not None and not _is_solid(answer) and _older_helps(archive, answer, horizon):
            answer = max(answer, search(None, horizon, scope.sessions), key=_is_solid)
        return answer
    # With no start, the newest lines are given: a session is taken up from its end.
    resuming = query.counted and not query.terms and has_cue(plain(question), "resuming")
    answer = search(None if resuming else scope.start, scope.end, scope.sessions)
    if not (asks or _is_question(question) or _is_solid(answer)):
        return None
    # People misremember the day.
    if query.terms and not answer.hits and _is_solid(wider := search(horizon, None, own)):
        return replace(wider, hits=[replace(hit, outside=True) for hit in wider.hits])
    return answer


def _is_solid(answer: SearchResult) -> bool:
    return not all(hit.weak for hit in answer.hits)


def _older_helps(archive: IndexedArchive, recent: SearchResult, horizon: int) -> bool:
    """Whether older messages hold a word that the recent hits lack. Being rare, it is cheap."""
    from indexing.retrieval.highlight import FoldedText
    from indexing.retrieval.selection import ExactSelection, SearchContext

    texts = [FoldedText(hit.message.text) for hit in recent.hits]
    lacking = [term for term in recent.query.terms if not any(text.holds(term) for text in texts)]
    context = SearchContext(archive.catalog)
    area = ExactSelection(context, replace(recent.query, scope=ArchiveScope(end=horizon))).area
    return bool(context.said.keys(context.said.any_of(lacking), area, 1))


def _is_question(text: str) -> bool:
    return "?" in text or "？" in text


def _within(
    archive: IndexedArchive, query: ParsedQuery, own: tuple[int, ...] | None
) -> ParsedQuery:
    """The query, kept to these sessions and, unless it says otherwise, to what was said."""
    sessions, voices = query.scope.sessions, query.scope.attr_ids
    if own is not None:
        sessions = own if sessions is None else tuple(sorted({*own} & {*sessions}))
    if voices is None:
        voices = archive.catalog.attr_ids_of_type("text")
    return replace(query, scope=replace(query.scope, sessions=sessions, attr_ids=voices))


def _question(prompt: str) -> tuple[str, bool]:
    """The part of a prompt to search for, and whether it asks to remember in so many words."""
    if len(prompt) > 2 * _LOOKED_AT:  # people write before or after what they paste
        head, tail = prompt[:_LOOKED_AT], prompt[-_LOOKED_AT:]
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
    """ "Ship it today" names a time without looking back; "what broke today?" does both."""
    if not query.phrase:
        return False
    over = query.scope.end is not None and query.scope.end <= now
    return over or query.scope.sessions is not None or _is_question(question)
