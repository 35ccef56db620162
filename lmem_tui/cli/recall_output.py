"""Running one query and printing its results. Imports no click, for fast start-up."""

from datetime import datetime

from msgspec.structs import replace

from indexing.clock import from_ms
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
from lmem_tui.formatting import visible

DEFAULT_LIMIT = 20
_EXCERPT_CHARACTERS = 800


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
    answer = memory.search.recall(text, limit=limit, meaning=mode, now=now)
    return replace(answer, notes=[*answer.notes, *context.notes])


def print_recall(
    context: GlobalOptions, text: str, limit: int, *, meaning: bool = False, as_json: bool = False
) -> None:
    with context.open_synced() as memory:
        answer = run_query(context, memory, text, limit, meaning)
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
    sessions = memory.search.sessions_of(answer)
    labels = {session.id: session_label(session) for session in sessions}
    previous = None
    for hit in answer.hits:
        if hit.entry.session != previous:
            previous = hit.entry.session
            print("\n" + styled(f"--- {labels.get(previous, '')} ---", "36"))
        when = f"{from_ms(hit.entry.ts).astimezone(zone):%a %Y-%m-%d %H:%M:%S}"
        about = " · ".join(part for part in (match_label(hit), visible(hit.message.id)) if part)
        print(f"\n{styled(when, '32')} {styled(speaker(hit.message), '1')}  {styled(about, '2')}")
        print("  " + _excerpt(answer.query, hit).replace("\n", "\n  "))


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
