"""Derive the state in which a session stopped, reading only its end."""

from itertools import takewhile

import msgspec

from indexing.index import turn_queries as queries
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef, SessionRow
from indexing.index.context_queries import in_main_thread, without_huge
from indexing.index.flags import CALL, COMMAND, EDIT, OPENS_TURN
from indexing.index.turn_queries import Position, session_span, with_flag
from indexing.sessions.turns import TurnReader, read_calls
from indexing.sessions.types import Turn
from indexing.tool_calls.kinds import tool_kind
from indexing.tool_calls.types import TodoItem, ToolCall

# A failure further back than this was worked around, or was never the point.
_COMMANDS = 8
_COMMAND_TURNS = 3
_TODO_CALLS = 100
_RERUN = 16
_FINISHED = ("completed", "complete", "done", "cancelled", "canceled", "deleted")
# Their exit code answers a question: nothing matched, no such file, the files differ.
_PROBES = ("cat", "cd", "diff", "find", "grep", "head", "ls", "rg", "tail", "test", "which")


class SessionEnding(msgspec.Struct, frozen=True):
    """A session's last turns, and what it left changed, unfinished or failing."""

    session: SessionRow
    turns: list[Turn]
    paths: list[str]
    """Every file that it changed, the last changed first."""
    todos: list[TodoItem]
    failing: ToolCall | None
    """One of its last commands, which failed and did not succeed later."""

    @property
    def end(self) -> int:
        return self.turns[-1].end if self.turns else 0


def read_ending(
    catalog: MessageCatalog, session: SessionRow, end: Position | None, turns: int
) -> SessionEnding:
    """Return how a session stood at `end`, with up to `turns` of its last turns."""
    scope = session_span(session.id, None, end)
    prompts = catalog.entries(with_flag(scope, OPENS_TURN), limit=turns, newest=True)
    found = TurnReader(catalog).between(session.id, prompts[0].order if prompts else None, end)
    found = [turn for turn in found if not (turn.prompt and turn.prompt.variant == "abandoned")]
    changed = [path for _, path, _, _ in queries.changed_paths(catalog, scope)]
    recent = found[-_COMMAND_TURNS:]
    return SessionEnding(
        session,
        found,
        list(dict.fromkeys(reversed(changed))),
        _unfinished_todos(catalog, scope),
        _failing_command(catalog, session_span(session.id, recent[0].first.order, end))
        if recent
        else None,
    )


def calls_to_rerun(catalog: MessageCatalog, result: MessageRef, turn: Turn) -> list[ToolCall]:
    """Return a turn's edits and commands after a command's result, up to its program's next run.

    The list is empty if the program did not run again.
    """
    end = queries.after(result)
    before = with_flag(session_span(result.session, turn.first.order, end), COMMAND)
    earlier = read_calls(catalog, catalog.entries(without_huge(before), limit=4, newest=True))
    wanted = next((message.id for _, message in catalog.read([result])), None)
    failed = next((c for c in earlier.values() if c.result and c.result.id == wanted), None)
    if failed is None or not (program := program_words(failed.command or "")):
        return []
    later = with_flag(session_span(result.session, end, queries.after(turn.last)), COMMAND | EDIT)
    calls = []
    for call in read_calls(catalog, catalog.entries(without_huge(later), limit=_RERUN)).values():
        calls.append(call)
        ran = program_words(call.command or "") if call.result and not call.refused else ()
        # A wrong path is corrected in whatever command comes next.
        if ran and (ran == program or program[0] in _PROBES):
            return calls
    return []


def _unfinished_todos(catalog: MessageCatalog, scope: ArchiveScope) -> list[TodoItem]:
    """Return the open items of the last whole list, or of a list built an item at a time."""
    attrs = catalog.message_attrs().items()
    tools = [n for n, one in attrs if one.tool and tool_kind(one.source, one.tool) == "todo"]
    calls = without_huge(with_flag(in_main_thread(scope, tools), CALL))
    refs = catalog.entries(calls, limit=_TODO_CALLS, newest=True) if tools else []
    items: dict[object, TodoItem] = {}
    for call in read_calls(catalog, refs).values() if refs else ():
        if call.failed or not call.todos:
            continue
        if call.todos[0].id is None:
            items = dict(enumerate(call.todos))
            continue
        for todo in call.todos:
            old = items.get(key := todo.id or call.message.id, todo)
            items[key] = TodoItem(todo.text or old.text, todo.status or old.status)
    return [todo for todo in items.values() if todo.text and todo.status.lower() not in _FINISHED]


def _failing_command(catalog: MessageCatalog, scope: ArchiveScope) -> ToolCall | None:
    commands = without_huge(with_flag(scope, COMMAND))
    refs = catalog.entries(commands, limit=_COMMANDS, newest=True)
    succeeded = set()
    for call in reversed(read_calls(catalog, refs).values()) if refs else ():
        program = program_words(call.command or "")
        if call.refused or call.result is None or not program or program[0] in _PROBES:
            continue
        if not call.failed:
            succeeded.add(program)
        elif program not in succeeded:
            return call
    return None


def program_words(command: str) -> tuple[str, ...]:
    """Return the words that say what a command runs, such as `uv run pytest`, without arguments."""
    while command.startswith("cd ") and " && " in command:
        command = command.partition(" && ")[2]
    words = [word for word in command.split(None, 8)[:8] if "=" not in word]
    names = takewhile(lambda word: word.replace("-", "").replace(":", "").isalnum(), words[1:4])
    return (*words[:1], *takewhile(lambda word: word[0] != "-" or word == "-m", names))[:3]
