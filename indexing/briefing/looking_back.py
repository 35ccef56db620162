"""Whether a prompt asks about the past, and what the archive holds on it."""

from msgspec.structs import replace

from indexing.clock import to_ms
from indexing.memory import Memory
from indexing.recall.answer import Answer, Query
from indexing.recall.query import parse_query
from indexing.topics.clauses import sentences
from indexing.topics.cues import has_cue, plain, subject_words
from indexing.topics.flow import asked_entry
from indexing.topics.projects import project_sessions

_HITS = 12
_SHORT_PROMPT = 200
_LOOKED_AT = 1000
_LONGEST_QUESTION = 400
_LONGEST_FILTERS = 8000


def look_back(
    memory: Memory, prompt: str, *, session: str | None, project: str | None, by_meaning: bool
) -> Answer | None:
    """None unless the prompt asks to remember, or names a time that is past."""
    question, asks = _question(prompt)
    if not question:
        return None
    now = memory.settings.now()
    query = parse_query(memory, question, now=now, other_languages=False)
    if not (asks or _names_the_past(query, to_ms(now), question)):
        return None
    from indexing.recall.search import recall

    if project is not None:
        query = _within(memory, query, project_sessions(memory.catalog, project, session))
    scope = query.scope
    if scope.voices is None:
        said = tuple(n for n, voice in memory.catalog.voices().items() if voice.type == "text")
        scope = replace(scope, voices=said)
    # As the one message with all of its words, the prompt would end the search.
    asked = asked_entry(memory, prompt, session)
    if asked and (scope.end is None or scope.end > asked.ts):
        scope = replace(scope, end=asked.ts)
    answer = recall(
        memory, replace(query, scope=scope), limit=_HITS, meaning="auto" if by_meaning else "never"
    )
    # The same question, asked before, matches best of all and answers nothing.
    hits = [
        hit
        for hit in answer.hits
        if hit.entry != asked
        and not (hit.message.typed and hit.message.text.strip() == prompt.strip())
    ]
    if not asks and all(hit.weak or hit.outside for hit in hits):
        return None
    return replace(answer, hits=hits, total=answer.total - (len(answer.hits) - len(hits)))


def _within(memory: Memory, query: Query, own: tuple[int, ...]) -> Query:
    """The query, kept to these sessions even where the search widens its time."""
    if query.counted and own:
        # "Our last session" is the project's last, and sessions are counted within a filter.
        folders = sorted({s.project or "" for s in memory.catalog.sessions(own)} - {""})
        filters = " ".join(f'project:"{folder}"' for folder in folders)[:_LONGEST_FILTERS]
        again = parse_query(memory, f"{query.text} {filters}", other_languages=False)
        query = replace(again, filters=query.filters)
    named = query.scope.sessions
    sessions = own if named is None else tuple(sorted({*own} & {*named}))
    counted = (sessions, own) if query.counted else None
    return replace(query, scope=replace(query.scope, sessions=sessions), counted=counted)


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


def _names_the_past(query: Query, now: int, question: str) -> bool:
    """ "Ship it today" names a time without looking back; "what broke today?" does both."""
    if not query.phrase:
        return False
    over = query.scope.end is not None and query.scope.end <= now
    return over or query.scope.sessions is not None or question.endswith(("?", "？"))
