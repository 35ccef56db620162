"""Decide whether a prompt refers to the past, from the words that the person typed."""

import re
from typing import Literal

import msgspec

from indexing.llm_context.session_state import CurrentSession
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.query import parse_query
from indexing.topics.clauses import sentences
from indexing.topics.cues import has_cue, plain, split_at_cue, subject_words
from indexing.topics.pastes import surely_typed

_SHORT_PROMPT = 200
_LONGEST_QUESTION = 400
_EDGE_SENTENCES = 6


class HistoryRequest(msgspec.Struct, frozen=True):
    """What a prompt wants from the past."""

    kind: Literal["catch_up", "as_before", "question", "mention"]
    """A `mention` refers to the past in passing, so only a sure match is worth quoting."""
    query: ParsedQuery
    prompt: str


def read_request(current: CurrentSession, prompt: str) -> HistoryRequest | None:
    """Return what a prompt wants from the past; None for most prompts."""
    typed = surely_typed(_without_tagged_pastes(prompt))
    prose = list(sentences(typed))
    if len(prose) <= 1 and len(typed) <= _SHORT_PROMPT:
        prose = [typed] * bool(typed)
    elif len(prose) > 2 * _EDGE_SENTENCES:
        prose = prose[:_EDGE_SENTENCES] + prose[-_EDGE_SENTENCES:]

    def parse(text: str) -> ParsedQuery:
        return _parse(current, text[:_LONGEST_QUESTION])

    for sentence in prose:
        if parts := split_at_cue(sentence, "catching_up"):
            query = parse(sentence)
            subject = [w for w in parse(" ".join(parts)).words if _is_subject(w)]
            if subject:
                return HistoryRequest(
                    "catch_up", parse(f"{' '.join(subject)} {query.phrase}"), prompt
                )
            return HistoryRequest("catch_up", msgspec.structs.replace(query, terms=()), prompt)
    for sentence in prose:
        if parts := split_at_cue(sentence, "as_before"):
            # In "Page the orders like we did for invoices", the past is about invoices.
            for text in (parts[1], " ".join(parts), " ".join(prose)):
                if any(map(_is_subject, (query := parse(text)).words)):
                    return HistoryRequest("as_before", query, prompt)

    asking = [sentence for sentence in prose if _looks_back(sentence)]
    # "Do you remember?" has its subject in the sentence next to it.
    about = asking if len(subject_words(" ".join(asking))) > 1 else prose
    if not (text := " ".join(about)):
        return None
    query = parse(text)
    dated = next((s for s in about if query.phrase and query.phrase in s), "")
    if not asking and not (dated and _names_the_past(query, current.now, dated)):
        return None
    if not asking and dated != text and len(subject_words(dated)) > 1:
        query = parse(dated)
    if not (query.phrase or query.filters or subject_words(text)):
        return None
    asks = any(map(_asks, asking)) if asking else _asks(dated) or len(text.split()) <= 3
    return HistoryRequest("question" if asks else "mention", query, prompt)


def _parse(current: CurrentSession, text: str) -> ParsedQuery:
    """Parse a question. A date in code, in quotes or in a file's name is not a time."""
    archive, among = current.archive, current.project_sessions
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
    if not has_cue(words, "looking_back"):
        return False
    opening = f" {' '.join(words.split()[:3])} "
    return _is_question(sentence) or not has_cue(opening, "instruction")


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
