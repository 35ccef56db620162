"""Running one query and printing its results. Imports no click, for fast start-up."""

from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

from msgspec.structs import replace

from indexing.clock import from_ms
from indexing.facade.early_scan import load_search
from indexing.facade.search import (
    ParsedQuery,
    SearchHit,
    SearchResult,
    SemanticMode,
    excerpt,
    highlights,
)
from indexing.memory import Memory
from lmem_tui.cli.context import GlobalOptions
from lmem_tui.cli.output import print_json, styled, warn
from lmem_tui.formatting import one_line, visible

if TYPE_CHECKING:
    from indexing.message import Message

DEFAULT_LIMIT = 20
_EXCERPT_CHARACTERS = 800
_ASIDE_CHARACTERS = 200


def run_query(
    context: GlobalOptions,
    memory: Memory,
    text: str,
    limit: int,
    meaning: bool,
    now: datetime | None = None,
) -> SearchResult:
    """Return a query's results, with the notes of the preceding sync added."""
    mode: SemanticMode = "always" if meaning else "auto"
    return _with_sync_notes(context, memory.search.recall(text, limit=limit, meaning=mode, now=now))


def _with_sync_notes(context: GlobalOptions, answer: SearchResult) -> SearchResult:
    return replace(answer, notes=[*answer.notes, *context.notes])


def print_recall(
    context: GlobalOptions,
    text: str,
    limit: int,
    *,
    meaning: bool = False,
    as_json: bool = False,
    around: int = 0,
) -> None:
    """Print a query's hits, each with `around` messages on either side."""
    load_search()
    memory, answer = context.open_synced_with(
        lambda memory: None if meaning else memory.search.recall_if_exact(text, limit=limit)
    )
    with memory:
        if answer:
            answer = _with_sync_notes(context, answer)
        else:
            answer = run_query(context, memory, text, limit, meaning)
        if around:
            answer = memory.search.with_context(answer, around)
        if as_json:
            print_json(answer.as_json())
        else:
            _print_text(memory, answer)
            for note in answer.notes[: len(answer.notes) - len(context.notes)]:
                warn(note)


def _print_text(memory: Memory, answer: SearchResult) -> None:
    from lmem_tui.query_labels import match_label, reading_label
    from lmem_tui.transcript import session_label, speaker

    zone = memory.settings.zone
    print(styled(reading_label(answer, zone, memory.settings.now()), "2"))
    labels = {session.id: session_label(session) for session in memory.search.sessions_of(answer)}
    shown = {hit.message.id for hit in answer.hits}

    def aside(label: str, message: "Message | None") -> None:
        """Print the start of a message on one line, unless it is shown anyway."""
        if message and message.id not in shown:
            shown.add(message.id)
            print(styled(f"  {label}: {one_line(message.text, _ASIDE_CHARACTERS)}", "2"))

    for session, in_session in groupby(answer.hits, lambda hit: hit.entry.session):
        hits = list(in_session)
        name = visible(hits[0].message.session or "")
        heading = labels.get(session, "") + (f" · session {name}" if name else "")
        print("\n" + styled(f"--- {heading} ---", "36"))
        for hit, following in zip(hits, [*hits[1:], None], strict=True):
            when = f"{from_ms(hit.entry.ts).astimezone(zone):%a %Y-%m-%d %H:%M:%S}"
            repeats = f"last of {hit.repeats:,} times" if hit.repeats > 1 else ""
            about = " · ".join(filter(None, (match_label(hit), repeats, visible(hit.message.id))))
            print()
            turn = hit.turn if hit.match != "time" else None
            aside("asked", turn.prompt if turn else None)
            for message in hit.before:
                aside(speaker(message), message)
            print(f"{styled(when, '32')} {styled(speaker(hit.message), '1')}  {styled(about, '2')}")
            print("  " + _excerpt(answer.query, hit).replace("\n", "\n  "))
            for message in hit.after:
                aside(speaker(message), message)
            if turn and not (following and following.turn is turn):
                aside("ended", turn.reply)
                aside("said next", turn.next_prompt)
                aside(
                    "which ended",
                    next(filter(None, (h.next_reply for h in hits if h.turn is turn)), None),
                )


def _excerpt(query: ParsedQuery, hit: SearchHit) -> str:
    start, end = excerpt(query, hit, _EXCERPT_CHARACTERS)
    part = hit.message.text[start:end]
    shown, pieces, done = visible(part), [], 0
    for first, last in highlights(query, part):
        if first >= done:
            pieces += [shown[done:first], styled(shown[first:last], "1;33")]
            done = last
    cut_after = end < len(hit.message.text)
    return ("… " if start else "") + "".join(pieces) + shown[done:] + (" …" if cut_after else "")
