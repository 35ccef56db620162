"""Recognise an error that was seen before, and say how it ended."""

from collections.abc import Iterator

from indexing.clock import stamp_ms
from indexing.index.catalog import ArchiveScope, MessageRef
from indexing.index.context_queries import keys_with_tokens, without_huge
from indexing.index.flags import EDIT, OPENS_TURN, REPLY
from indexing.index.schema import FTS_TEXT, FTS_TOOLS
from indexing.index.terms import tokens_of
from indexing.index.turn_queries import (
    after,
    edge_ref,
    prompt_before,
    session_span,
    time_position,
    with_flag,
)
from indexing.llm_context.error_lines import error_lines, is_specific, stable_words
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.llm_context.session_state import CurrentSession
from indexing.llm_context.turn_lines import (
    files_line,
    is_cut_short,
    message_lines,
    reply_note,
    turn_lines,
)
from indexing.message import TOOL_RESULT, Message, make_id
from indexing.sessions.endings import calls_to_rerun
from indexing.sessions.turns import TurnReader, read_calls
from indexing.sessions.types import Turn
from indexing.tool_calls.kinds import tool_kind
from indexing.tool_calls.types import ToolCall
from indexing.topics.cues import has_cue, plain, subject_words
from indexing.topics.pastes import typed_text

_ERRORS_TRIED = 6
_CANDIDATES = 12
_SEARCHED_WORDS = 8
_FOLLOWED_TURNS = 8
_MAX_LENGTH = 1500
_DIFF_LENGTH = 400


def known_error_lines(
    current: CurrentSession, errors: list[str], formatter: ContextFormatter, length: int
) -> tuple[list[str], set[str]]:
    """Return lines on the first of these errors that was seen before, and hashes for them."""
    scope = current.quotable(ArchiveScope(sessions=current.project_sessions()))
    specific = [words for words in map(stable_words, errors) if is_specific(words)]
    for words in specific[:_ERRORS_TRIED]:
        for ref, message, line in _occurrences(current, scope, words, formatter):
            attempts, following = _attempts(current, ref, words)
            steps = _fix_within_turn(current, ref, message, attempts)
            if not (steps or (attempts and attempts[-1].reply)):
                continue
            name = make_id("error", steps[-1].message.id if steps else attempts[-1].id)
            if name in current.state.given:
                return [], set()
            seen = [
                "This error was seen before:",
                formatter.heading(ref.ts, message),
                formatter.cut(line, 200),
            ]
            room = min(length, _MAX_LENGTH) - size(seen)
            if steps:
                outcome = _step_lines(current, ref, steps, attempts[0], formatter, room)
            else:
                outcome = _outcome_lines(current, attempts, following, formatter, room)
            return (seen + outcome, {name}) if outcome else ([], set())
    return [], set()


def _occurrences(
    current: CurrentSession, scope: ArchiveScope, words: list[str], formatter: ContextFormatter
) -> Iterator[tuple[MessageRef, Message, str]]:
    """Yield each session's last sighting of an error, newest first, with its masked line."""
    catalog = current.catalog
    # The person may have typed on after the error, so only its start is required.
    tokens = [token for word in words[:3] for token in tokens_of(word)]
    longer = [token for word in words[:_SEARCHED_WORDS] for token in tokens_of(word)]
    sessions = set()
    for wanted in (longer, tokens) if longer != tokens else (tokens,):
        keys = [
            key
            for table in (FTS_TOOLS, FTS_TEXT)
            for key in keys_with_tokens(catalog, table, wanted, scope, _CANDIDATES)
        ]
        for ref in sorted(catalog.by_keys(keys), key=lambda ref: ref.order, reverse=True):
            message = None if ref.session in sessions else catalog.message(ref)
            if not (message and _can_fail(message) and _same_error(message.text, words)):
                continue
            if line := _same_error(formatter.mask(message.text), words):
                sessions.add(ref.session)
                yield ref, message, line


def _can_fail(message: Message) -> bool:
    """Return True for a command's output or a prompt; a file that was read only names errors."""
    if message.kind == TOOL_RESULT:
        return message.is_error or tool_kind(message.source, message.tool) in ("shell", "other")
    return message.typed or message.kind == "command_output"


def _same_error(text: str, words: list[str]) -> str | None:
    """Return the line of a text that states this error. Either may go on after the other ends."""
    for line in error_lines(text):
        found = stable_words(line)
        shared = min(len(found), len(words))
        if found[:shared] == words[:shared] and (
            found == words or (shared > 2 and is_specific(found[:shared]))
        ):
            return line
    return None


def _attempts(
    current: CurrentSession, ref: MessageRef, words: list[str]
) -> tuple[list[Turn], Turn | None]:
    """Return the turns that worked on an error, and the one that followed them."""
    catalog, end = current.catalog, time_position(current.end)
    prompt = prompt_before(catalog, ref.session, after(ref))
    later = with_flag(session_span(ref.session, after(ref), end), OPENS_TURN)
    prompts = catalog.entries(later, limit=_FOLLOWED_TURNS + 1)
    end = prompts[-1].order if len(prompts) > _FOLLOWED_TURNS else end
    attempts: list[Turn] = []
    for turn in TurnReader(catalog).between(ref.session, prompt.order if prompt else None, end):
        if turn.prompt and turn.prompt.variant == "abandoned":
            continue
        if attempts and not _goes_on(attempts[-1], turn, words):
            return attempts, turn
        attempts.append(turn)
    return attempts, None


def _fix_within_turn(
    current: CurrentSession, ref: MessageRef, message: Message, attempts: list[Turn]
) -> list[ToolCall]:
    """Return the calls that got past an error, if its turn then went on to other work.

    The turn's ending is then about that work. `ref` is the error's last sighting.
    """
    if message.kind != TOOL_RESULT or not attempts:
        return []
    turn, steps = attempts[0], calls_to_rerun(current.catalog, ref, attempts[0])
    paths = {diff.path for call in steps for diff in call.diffs}
    for later in attempts[1:]:  # "that didn't work" makes these steps an abandoned attempt
        if _objects(later) and paths & {file.path for file in later.files}:
            return []
    if not steps or is_cut_short(turn) or not (paths or steps[-1].failed):
        return steps
    rest = session_span(
        ref.session, time_position(stamp_ms(steps[-1].message.ts)), after(turn.last)
    )
    return steps if edge_ref(current.catalog, with_flag(rest, EDIT), newest=True) else []


def _step_lines(
    current: CurrentSession,
    ref: MessageRef,
    steps: list[ToolCall],
    turn: Turn,
    formatter: ContextFormatter,
    length: int,
) -> list[str]:
    """Return what the assistant said of an error, its last edit, and the run without the error."""
    rerun = steps[-1]
    result = "failed in another way" if rerun.failed else "passed"
    command = formatter.cut(rerun.command or "", max(min(length // 4, 300), 2))
    closing = [f"The next run {result}: {command}"]
    paths = [diff.path for call in steps if not call.failed for diff in call.diffs]
    project = rerun.message.project
    files = files_line("Changed", list(dict.fromkeys(paths)), project, formatter, length // 6)
    diff = _diff_lines(steps, formatter, min(length // 3, _DIFF_LENGTH))
    lines = ["What came next in that turn:"]
    span = session_span(ref.session, after(ref), time_position(stamp_ms(rerun.message.ts) + 1))
    said = current.catalog.entries(without_huge(with_flag(span, REPLY)), limit=1)
    for _, message in current.catalog.read(said):
        room = min(length - size(lines + files + diff + closing), _DIFF_LENGTH)
        lines += message_lines(message, formatter, room)
    lines += files + diff + closing
    if rerun.failed:  # these steps may have been given up later
        room = min(length - size(lines), _DIFF_LENGTH)
        lines += message_lines(turn.reply, formatter, room, reply_note(turn))
    return lines if size(lines) <= length else []


def _goes_on(previous: Turn, turn: Turn, words: list[str]) -> bool:
    """Return True if a turn is still about the error that the previous one worked on."""
    if is_cut_short(previous) and not previous.files:  # interrupted, or the person's own command
        return True
    said = typed_text(turn.prompt.text) if turn.prompt else ""
    subject = subject_words(said)
    if not previous.files and turn.files and len(subject) < 3:  # "yes, do that"
        return True
    objects = any(has_cue(plain(said[:150]), cue) for cue in ("unresolved", "correction"))
    if not turn.files:  # so "thanks, it doesn't fail now" does not replace the fix
        return objects and bool(turn.calls or not previous.files or len(subject) < 3)
    if objects and (len(subject) < 6 or has_cue(plain(said[:30]), "unresolved")):
        return True
    same_files = {file.path for file in previous.files} & {file.path for file in turn.files}
    named = subject & subject_words(" ".join(words[1:]))
    return (objects and bool(same_files or named)) or (len(named) > 1 and not previous.files)


def _outcome_lines(
    current: CurrentSession,
    attempts: list[Turn],
    following: Turn | None,
    formatter: ContextFormatter,
    length: int,
) -> list[str]:
    """Return the last attempt, its last edit, and what the person said next."""
    changed = [turn for turn in attempts if turn.files]
    last = attempts[-1]
    if changed and not last.calls and not _objects(last):
        last, following = changed[-1], attempts[attempts.index(changed[-1]) + 1]
    tried = sum(turn.start < last.start for turn in changed)
    title = f"How it ended, after {tried} earlier attempt{'s' * (tried > 1)}:"
    lines = [title if tried else "How it ended:"]
    verdict = following.prompt if following and _is_verdict(following) else None
    closing = message_lines(verdict, formatter, min(length // 5, 200), "said next")
    diff = _last_diff(current, last, formatter, min(length // 3, _DIFF_LENGTH))
    turn = turn_lines(last, formatter, length - size(lines + closing + diff))
    return lines + turn + diff + closing if turn else []


def _objects(turn: Turn) -> bool:
    said = plain(typed_text(turn.prompt.text)[:30]) if turn.prompt else ""
    return has_cue(said, "unresolved")


def _is_verdict(turn: Turn) -> bool:
    """Return True for a short remark, such as "that works", rather than the next task."""
    return bool(turn.prompt and len(turn.prompt.text) < 100 and not turn.files)


def _last_diff(
    current: CurrentSession, turn: Turn, formatter: ContextFormatter, length: int
) -> list[str]:
    """Return the changed lines of a turn's last edit, if they fit whole."""
    span = session_span(turn.first.session, turn.first.order, after(turn.last))
    refs = current.catalog.entries(without_huge(with_flag(span, EDIT)), limit=3, newest=True)
    return _diff_lines(list(read_calls(current.catalog, refs).values()), formatter, length)


def _diff_lines(calls: list[ToolCall], formatter: ContextFormatter, length: int) -> list[str]:
    if not (calls := [call for call in calls if call.diffs and not call.failed]):
        return []
    diff = calls[-1].diffs[-1]
    masked = formatter.mask(diff.diff) if len(diff.diff) < 20 * _DIFF_LENGTH else ""
    changes = "\n".join(line for line in masked.split("\n") if line.startswith(("+", "-")))
    path = formatter.path(diff.path, calls[-1].message.project)
    lines = [f"Its last edit, to {path}:", formatter.cut(changes, length)]
    return lines if changes and size(lines) <= length else []
