"""Whether a prompt asks about the past, and what the archive holds on it."""

from msgspec.structs import replace

from indexing.clock import to_ms
from indexing.memory import Memory
from indexing.recall.answer import Answer, Query
from indexing.recall.query import parse_query
from indexing.topics.clauses import sentences
from indexing.topics.cues import has_cue, plain, subject_words
from indexing.topics.flow import asked_key
from indexing.topics.projects import project_sessions

_HITS = 12
_SHORT_PROMPT = 200
_LOOKED_AT = 1000
_LONGEST_QUESTION = 400


def look_back(
    memory: Memory, prompt: str, *, session: str | None, project: str | None, by_meaning: bool
) -> Answer | None:
    """None unless the prompt asks to remember, or names a time that is past."""
    question, asks = _question(prompt)
    if not question:
        return None
    now = memory.settings.now()
    query = parse_query(memory, question, now=now, as_words=False, other_languages=False)
    if not (asks or _names_the_past(query, to_ms(now), question)):
        return None
    from indexing.recall.search import recall

    catalog, scope = memory.catalog, query.scope
    if scope.voices is None:
        said = tuple(n for n, voice in catalog.voices().items() if voice.type == "text")
        scope = replace(scope, voices=said)
    if project is not None:
        own = project_sessions(catalog, project, session)
        named = scope.sessions
        scope = replace(scope, sessions=own if named is None else tuple({*own} & {*named}))
    meaning = "auto" if by_meaning else "never"
    answer = recall(memory, replace(query, scope=scope), limit=_HITS, meaning=meaning)
    asked = asked_key(memory, prompt, session)
    # The same question, asked before, matches best of all and answers nothing.
    hits = [
        hit
        for hit in answer.hits
        if hit.entry.key != asked
        and not (hit.message.typed and hit.message.text.strip() == prompt.strip())
    ]
    if not asks and all(hit.weak or hit.outside for hit in hits):
        return None
    return replace(answer, hits=hits, total=answer.total - (len(answer.hits) - len(hits)))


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
