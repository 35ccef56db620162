"""Report what other sessions changed or decided in the project since this one's last turn."""

from indexing.index.catalog import ArchiveScope, MessageCatalog, SessionRow
from indexing.index.context_queries import without_huge
from indexing.index.flags import ANSWER, PROMPT, REPLY
from indexing.index.turn_queries import changed_paths, session_span, time_position, with_flag
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.llm_context.session_state import CurrentSession
from indexing.message import make_id
from indexing.projects import ProjectMap
from indexing.topics.clauses import flagged_sentences
from indexing.topics.pastes import surely_typed

# Work is archived when its turn ends, so some of it arrives well after it was done.
_LATE_MS = 2 * 3_600_000
_MAX_SESSIONS = 3
_MAX_READ = 20
_DECISIONS = 2
_FILES_LENGTH = 240
_FOOTER_SIZE = 40


def meanwhile_lines(
    current: CurrentSession, formatter: ContextFormatter, length: int
) -> tuple[list[str], dict[str, int]]:
    """Return lines on others' unreported work, and how far each session is now reported."""
    catalog, state, since = current.catalog, current.state, _since(current)
    project = current.project or (current.row.project if current.row else None)
    active = [row for row in catalog.sessions(since=since) if row.name != current.name]
    names = {row.id: make_id(row.name) for row in active}
    reported = {name: at for name, at in state.reported.items() if at >= since}
    unseen = [row for row in active if (row.last or 0) > reported.get(names[row.id], since)]
    if not (unseen and project):
        return [], reported
    belongs = ProjectMap(current.archive.layout).same_as(project)
    unseen = [row for row in unseen if row.project and belongs(row.project)]
    lines = ["Meanwhile in this project:"]
    shown = more = 0
    for row in sorted(unseen, key=lambda row: row.last or 0, reverse=True)[:_MAX_READ]:
        start = time_position(reported.get(names[row.id], since) + 1)
        scope = session_span(row.id, start, time_position(current.end), shared=False)
        found = _session_lines(catalog, row, scope, formatter)
        if found and shown < _MAX_SESSIONS and size(lines + found) <= length - _FOOTER_SIZE:
            lines, shown = lines + found, shown + 1
        elif found:
            more += 1
    reported |= {names[row.id]: min(row.last or 0, current.end - 1) for row in unseen}
    if more:
        lines.append(f"Work in {more} {'more ' * bool(shown)}session{'s' * (more > 1)} left out.")
    return (lines if (shown or more) and size(lines) <= length else []), reported


def _since(current: CurrentSession) -> int:
    """Return the time after which others' work is news."""
    first_seen, last = current.state.first_seen, current.last_prompt()
    if last is None:
        return current.now if first_seen is None else first_seen
    return last.at if first_seen is None else min(last.at, max(first_seen, last.at - _LATE_MS))


def _session_lines(
    catalog: MessageCatalog, row: SessionRow, scope: ArchiveScope, formatter: ContextFormatter
) -> list[str]:
    paths = list(dict.fromkeys(path for _, path, _, _ in reversed(changed_paths(catalog, scope))))
    decisions = _decisions(catalog, scope, formatter)
    if not (paths or decisions):
        return []
    from indexing.llm_context.last_work import session_label
    from indexing.llm_context.turn_lines import files_line

    heading = f'- {session_label(row, formatter)}, "{formatter.label(row.title, 70)}"'
    files = files_line("  changed", paths, row.project, formatter, _FILES_LENGTH)
    return [heading, *files, *decisions]


def _decisions(
    catalog: MessageCatalog, scope: ArchiveScope, formatter: ContextFormatter
) -> list[str]:
    """Return the last decisions among the person's words and the last reply."""
    scope = without_huge(scope)
    refs = catalog.entries(with_flag(scope, PROMPT | ANSWER), limit=_MAX_READ, newest=True)
    found = []
    for ref, message in catalog.read(
        catalog.entries(with_flag(scope, REPLY), limit=1, newest=True) + refs
    ):
        text = formatter.mask_start(message.unpasted_text, 4000)
        flagged = flagged_sentences(surely_typed(text) if message.typed else text)
        said = [sentence for kind, sentence in flagged if kind == "decision"]
        for sentence in [text] if message.kind == "answer" else said:
            when = formatter.time(ref.at, "%H:%M")
            found.append(
                (ref.order, f'  {when} {message.role}: "{formatter.label(sentence, 160)}"')
            )
    return [line for _, line in sorted(found[-_DECISIONS:])]
