"""Give back what the person said in a session, after a compaction has summarized it away."""

from indexing.index.context_queries import without_huge
from indexing.index.flags import ANSWER, PROMPT
from indexing.index.turn_queries import with_flag
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.llm_context.session_state import CurrentSession
from indexing.message import Message
from indexing.topics.clauses import KINDS, sentences
from indexing.topics.cues import has_cue, plain, subject_words
from indexing.topics.pastes import typed_text

_TITLE = "The user's own words in this session, before it was compacted:"
_OLDEST, _NEWEST = 200, 600
_READ_BYTES = 2 << 20
_WHOLE = 300
_LONGEST = 600
_FOOTER_SIZE = 70
_OPENING_WORDS = 3
# What is kept first when not everything fits.
_REFUSAL, _RULE, _FIRST_REQUEST, _MENTIONS_RULE, _OTHER = range(5)


def own_words_lines(current: CurrentSession, formatter: ContextFormatter, length: int) -> list[str]:
    """Return the person's words in order; if not all fit, refusals and instructions first."""
    catalog, scope = current.catalog, with_flag(current.own(), PROMPT | ANSWER)
    readable = without_huge(scope)
    refs = {*catalog.entries(readable, limit=_OLDEST)}
    refs.update(catalog.entries(readable, limit=_NEWEST, newest=True))
    unread, left = catalog.count(scope), _READ_BYTES
    wanted = [r for r in sorted(refs, key=lambda r: r.length) if (left := left - r.length) >= 0]
    said: dict[str, tuple[int, tuple[int, int]]] = {}
    for ref, message in catalog.read(sorted(wanted, key=lambda ref: ref.order)):
        unread -= 1
        rank, text = _ranked_words(message, formatter, first=not said)
        if text:
            said[text] = min(rank, said.get(text, (rank,))[0]), ref.order

    length -= size([_TITLE]) + _FOOTER_SIZE
    kept = {}
    for text in _by_priority(said):
        rank, order = said[text]
        note = " (answering or refusing a tool call)" * (rank == _REFUSAL)
        line = f"- {formatter.time(order[0], '%a %H:%M')}{note}: {formatter.cut(text, _LONGEST)}"
        if size([line]) <= length:
            kept[order], length = line, length - size([line])
    lines = [kept[order] for order in sorted(kept)]
    if left_out := len(said) - len(kept) + unread:
        lines.append(f"{left_out:,} more left out; lmem's `read` gives the whole session.")
    return [_TITLE, *lines] if kept else []


def _by_priority(said: dict[str, tuple[int, tuple[int, int]]]) -> list[str]:
    """Order by rank, and within one from both ends: rules are set early, and corrected late."""
    ordered = []
    for rank in range(_OTHER + 1):
        texts = sorted((text for text in said if said[text][0] == rank), key=said.__getitem__)
        while texts:
            ordered.append(texts.pop())
            if texts and rank != _OTHER:
                ordered.append(texts.pop(0))
    return ordered


def _ranked_words(message: Message, formatter: ContextFormatter, first: bool) -> tuple[int, str]:
    """Return a message's rank and its typed words; of a long one, the sentences that instruct."""
    if message.forgotten or message.variant == "abandoned":
        return _OTHER, ""
    if message.kind == "answer":
        return _REFUSAL, formatter.mask(message.unpasted_text).strip()
    if message.kind == "command" and (message.text.startswith("!") or " " not in message.text):
        return _OTHER, ""
    text = typed_text(formatter.mask(message.unpasted_text))
    ranks = {sentence: _rank(sentence) for sentence in sentences(text)}
    rank = min([*ranks.values(), _FIRST_REQUEST if first else _OTHER])
    if rank == _OTHER and not subject_words(text):
        return rank, ""
    if len(text) > (_LONGEST if first else _WHOLE):
        best = min(ranks.values(), default=_OTHER)
        chosen = [sentence for sentence, own in ranks.items() if own < _OTHER]
        if sum(map(len, chosen)) > _LONGEST:
            chosen = [sentence for sentence in chosen if ranks[sentence] == best]
        text = " … ".join(chosen) or text
    return rank, text


def _rank(sentence: str) -> int:
    """Rank a sentence: "Never do that" is a rule, where "it is not there" only may be."""
    words = plain(sentence)
    if not any(has_cue(words, cue) for cue in ("instruction", *KINDS) if cue != "promise"):
        return _OTHER
    if sentence.endswith(("?", "？")):
        return _MENTIONS_RULE
    openings = [f" {' '.join(part.split()[:_OPENING_WORDS])} " for part in words.split(" , ")]
    opens = any(has_cue(opening, "instruction") for opening in openings)
    return _RULE if opens or not has_cue(words, "instruction") else _MENTIONS_RULE
