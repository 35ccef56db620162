"""Decide whether a prompt refers to the past, from the words that the person typed."""

import re
from typing import Literal

import msgspec

from indexing.llm_context.session_state import CurrentSession
from indexing.retrieval.answer import ParsedQuery
from indexing.timeparse.prefilter import has_no_anchor
from indexing.topics.clauses import sentences
from indexing.topics.cues import cue_phrases, has_cue, plain, split_at_cue, subject_words
from indexing.topics.pastes import surely_typed

_SHORT_PROMPT = 200
_LONGEST_QUESTION = 400
_EDGE_SENTENCES = 6
_SHORT_SUBJECT = 3


class HistoryRequest(msgspec.Struct, frozen=True):
    """What a prompt wants from the past."""

    kind: Literal["catch_up", "as_before", "question", "mention"]
    """A `mention` refers to the past in passing, so only a sure match is worth quoting."""
    query: ParsedQuery
    prompt: str
    explicit: bool = True
    """False if the wording may not be about the past at all, so that only a close match counts."""


def read_request(current: CurrentSession, prompt: str) -> HistoryRequest | None:
    """Return what a prompt wants from the past; None for most prompts."""
    typed = surely_typed(_without_tagged_pastes(prompt))
    prose = list(sentences(typed))
    if len(prose) <= 1 and len(typed) <= _SHORT_PROMPT:
        prose = [typed] * bool(typed)
    elif len(prose) > 2 * _EDGE_SENTENCES:
        prose = prose[:_EDGE_SENTENCES] + prose[-_EDGE_SENTENCES:]

    return (
        _catch_up(current, prose, prompt)
        or _as_before(current, prose, prompt)
        or _reference(current, prose, prompt)
    )


def _catch_up(current: CurrentSession, prose: list[str], prompt: str) -> HistoryRequest | None:
    """Return the request of "where were we?", or of "continue" where nothing else can be meant."""
    for sentence in prose:
        parts = _split_at_own_cue(sentence, "catching_up")
        if not (parts or has_cue(plain(sentence), "going_on")):
            continue
        query = _parse(current, sentence)
        if parts and not query.counted and query.phrase and query.phrase not in " ".join(parts):
            return None  # "what did we do last Monday?" asks about the whole day
        words = _parse(current, " ".join(parts)).words if parts else query.words
        subject = [word for word in words if _is_subject(word)]
        dated = bool(query.phrase) and _names_the_past(query, current.now, "")
        opens = len(prose) <= 2 and len(subject) <= _SHORT_SUBJECT and current.last_prompt() is None
        if parts or dated or opens:
            if subject:
                query = _parse(current, f"{' '.join(subject)} {query.phrase}")
            else:
                query = msgspec.structs.replace(query, terms=())
            return HistoryRequest("catch_up", query, prompt, explicit=bool(parts or dated))
    return None


def _as_before(current: CurrentSession, prose: list[str], prompt: str) -> HistoryRequest | None:
    """Return the request of "the same way we did X"."""
    for sentence in prose:
        if parts := _split_outside_quotes(sentence, "as_before"):
            # In "Page the orders like we did for invoices", the past is about invoices.
            for text in (parts[1], " ".join(parts), " ".join(prose)):
                if any(map(_is_subject, (query := _parse(current, text)).words)):
                    # Here "last time" is when it was last done, and not the last session.
                    if query.counted and has_cue(plain(query.phrase), "may_look_back"):
                        query = _parse(current, text.replace(query.phrase, " "))
                    return HistoryRequest("as_before", query, prompt)
        elif parts := _split_outside_quotes(sentence, "compares"):
            query = _parse(current, parts[1] if subject_words(parts[1]) else parts[0])
            subject = [word for word in query.words if _is_subject(word)]
            if len(subject) > 1 or has_cue(plain(parts[1]), "past_actor"):
                query = _parse(current, f"{' '.join(subject)} {query.phrase}")
                return HistoryRequest("as_before", query, prompt, explicit=False)
    return None


def _reference(current: CurrentSession, prose: list[str], prompt: str) -> HistoryRequest | None:
    """Return the request of a prompt that asks about the past or mentions it."""
    asking = [sentence for sentence in prose if _looks_back(sentence)]
    # "Do you remember?" has its subject in the sentence next to it.
    about = asking if len(subject_words(" ".join(asking))) > 1 else prose
    if not (text := " ".join(about)):
        return None
    if not asking and has_no_anchor(text):  # most prompts; saves loading the query parser
        return None
    query = _parse(current, text)
    dated = next((s for s in about if query.phrase and query.phrase in s), "")
    if dated and _specifies(dated.partition(query.phrase)[0].removesuffix("from ")):
        dated = ""
    if re.search(r"\d{4}-\d\d-\d\d[T ]\d\d:", dated):  # a timestamp out of a log
        dated = ""
    if not asking and not (dated and _names_the_past(query, current.now, dated)):
        return None
    if not asking and dated != text and len(subject_words(dated)) > 1:
        query = _parse(current, dated)
    if not (query.phrase or query.filters or subject_words(text)):
        return None
    asks = any(map(_asks, asking)) if asking else _asks(dated) or len(text.split()) <= 3
    if all(has_cue(plain(word), "any_work") or not _is_subject(word) for word in query.words):
        if not (query.phrase or query.filters):
            return None  # "what did you change?"
        query = msgspec.structs.replace(query, words=(), terms=())
    if asks and (query.phrase or not all(map(_may_not_look_back, asking))):
        return HistoryRequest("question", query, prompt)
    # "The tests that you added last week" names earlier work, unlike "parse 2026-03-01".
    explicit = bool(dated) and has_cue(plain(dated), "past_actor")
    return HistoryRequest("mention", query, prompt, explicit)


def _split_outside_quotes(sentence: str, cue: str) -> tuple[str, str] | None:
    """Split a sentence at a cue, unless the cue stands inside quotation marks."""
    parts = split_at_cue(sentence, cue)
    return None if parts and parts[0] and sum(map(parts[0].count, '"“”`')) % 2 else parts


def _split_at_own_cue(sentence: str, cue: str) -> tuple[str, str] | None:
    """Split a sentence at a cue, unless it is quoted or says what a program is to do."""
    parts = _split_outside_quotes(sentence, cue)
    return None if parts and _specifies(parts[0]) else parts


def _specifies(opening: str) -> bool:
    """Return True for "The app should ...", but not for "We should ..." or "Should we ..."."""
    words = plain(opening)
    return has_cue(words, "specifies") and not has_cue(words, "past_actor")


def _parse(current: CurrentSession, text: str) -> ParsedQuery:
    """Parse a question. A date in code, in quotes or in a file's name is not a time."""
    from indexing.retrieval.query import parse_query

    archive, among, text = current.archive, current.project_sessions, text[:_LONGEST_QUESTION]
    query = parse_query(archive, text, other_languages=False, among=among)
    phrase = re.escape(query.phrase)
    if query.phrase and re.search(
        rf"[/_.=`\w-]{phrase}|{phrase}[/_.=`-]\w|`[^`]*{phrase}.*`", text
    ):
        is_spaced = query.phrase.isascii()
        return parse_query(archive, text, as_words=True) if is_spaced else query
    return query


def _without_tagged_pastes(prompt: str) -> str:
    if "</pasted_content" not in prompt:
        return prompt
    before = prompt.partition("<pasted_content")[0].rstrip().rstrip(":")
    after = prompt.rpartition("</pasted_content")[2].partition(">")[2]
    return f"{before}\n{after}"


def _is_subject(word: str) -> bool:
    return bool(subject_words(word)) and not has_cue(plain(word), "resuming")


def _is_question(sentence: str) -> bool:
    return "?" in sentence or "？" in sentence


def _looks_back(sentence: str) -> bool:
    """Return True for "what did we decide?", but not for "remember to run the tests"."""
    words = plain(sentence)
    if not _split_outside_quotes(sentence, "looking_back"):
        return False
    if _is_question(sentence):
        return True
    opening = f" {' '.join(words.split()[:3])} "
    # "Earlier rows come first" and "make it remember the filter" are about a program.
    if _may_not_look_back(sentence) and not has_cue(words, "past_actor"):
        return len(words.split()) <= _SHORT_SUBJECT
    return not has_cue(opening, "instruction")


def _may_not_look_back(sentence: str) -> bool:
    """Return True if a sentence's only cues are those that often mean something else."""
    words = plain(sentence)
    return cue_phrases(words, "looking_back") <= cue_phrases(words, "may_look_back")


def _asks(sentence: str) -> bool:
    """Return True if a sentence asks about the past, rather than for work that mentions it."""
    words = plain(sentence)
    opening = f" {' '.join(words.split()[:5])} "
    if has_cue(opening, "looking_back") or (not sentence.isascii() and _is_question(sentence)):
        return True
    return _is_question(sentence) and not has_cue(words, "request")


def _names_the_past(query: ParsedQuery, now: int, sentence: str) -> bool:
    """Return True if the time phrase looks back: "what broke today?", not "ship it today"."""
    scope = query.scope
    if scope.start is not None and scope.start > now:
        return False
    over = scope.end is not None and scope.end <= now
    return over or query.counted is not None or _asks(sentence)
