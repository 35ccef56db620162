"""The lists of tool calls: edits to files (`E`), and shell commands (`$`)."""

from collections.abc import Callable, Hashable
from itertools import accumulate, groupby
from typing import TypeVar

from indexing.facade.timeline import CommandRun, FileEdit, Listing, ToolCall, command_output
from indexing.memory import Memory
from indexing.message import Message
from lmem_tui.browser.lists.model import ListModel, ListPage, ListSubject, ListTarget
from lmem_tui.browser.lists.preview import PreviewBuilder
from lmem_tui.browser.rendering.call_titles import diff_title
from lmem_tui.browser.rendering.rows import LabelPart
from lmem_tui.browser.rendering.wrapping import wrap
from lmem_tui.browser.theme import Palette
from lmem_tui.browser.widgets.row_list import ListLine
from lmem_tui.formatting import counted, one_line, project_label
from lmem_tui.session_labels import path_label, status_label

_Call = TypeVar("_Call", FileEdit, CommandRun)
_OUTPUT_LINES = 200
_LINE_LENGTH = 1000


class EditList(ListModel[FileEdit, FileEdit]):
    """Changes to files, newest first, each with its diff and the prompt that asked for it."""

    title = "Edits"
    placeholder = 'Search the edits: words, "a line", file:cart.py, last week'
    hints = ("E this file", "y copy diff")
    _first_of_prompt: frozenset[Hashable] = frozenset()

    def load(self, memory: Memory, query: str, *, thorough: bool) -> ListPage[FileEdit]:
        found = _as_typed(memory.sessions.edits, query, self.limit)
        runs = groupby(found.items, lambda edit: edit.prompt and edit.prompt.id)
        self._first_of_prompt = frozenset(self.key(next(edits)) for _, edits in runs)
        paths = {edit.change.path for edit in found.items}
        summary = counted(len(paths), "file") if paths else ""
        if len(paths) == 1:
            summary = path_label(paths.pop(), found.items[0].call.message.project)
        return ListPage(found.items, "" if found.more else summary, found.notes, found.more)

    def key(self, item: FileEdit) -> Hashable:
        return item.call.message.id, item.change.path

    def row(self, item: FileEdit, colours: Palette, width: int, *, short: bool) -> list[ListLine]:
        when, status = self.when(item.ref.ts), _status(item.call, colours)
        room = width - len(when) - 3 - sum(len(text) for text, _ in status)
        title = diff_title(item.change, item.call.message.project, colours, room) + status
        line = ListLine([("  ", colours.text), *title], [(when, colours.muted)])
        if self.key(item) not in self._first_of_prompt:
            return [line]
        prompt = one_line(item.prompt.text) if item.prompt else "(no prompt)"
        return [ListLine([("┃ ", colours.accent), (prompt, colours.muted)]), line]

    def detail(self, memory: Memory, item: FileEdit) -> FileEdit:
        return item

    def preview(self, detail: FileEdit, out: PreviewBuilder) -> None:
        call, colours = detail.call, out.colours
        out.line(*diff_title(detail.change, call.message.project, colours, out.width))
        out.facts(self.full_time(detail.ref.ts), *_origin(call.message))
        if detail.prompt:
            out.gap()
            out.prompt(detail.prompt, max(out.height // 6, 2))
        out.gap()
        if call.failed:
            reason = command_output(call.result) if call.result else ""
            out.text(f"✗ Not applied. {reason}", 3, colours.error)
        out.diff(detail.change.diff, detail.change.path)

    def target(self, memory: Memory, item: FileEdit) -> ListTarget:
        return ListTarget(item.call.message.id)

    def subject(self, item: FileEdit) -> ListSubject:
        return ListSubject(item.call.message.session, paths=(item.change.path,))

    def copied(self, item: FileEdit) -> tuple[str, str]:
        return item.change.diff, "the diff"


class CommandList(ListModel[CommandRun, tuple[CommandRun, Message | None]]):
    """Shell commands, newest first, each with its status and the end of its output."""

    title = "Commands"
    placeholder = "Search the commands: words, is:error, project:shop, yesterday"
    hints = ("y copy",)

    def load(self, memory: Memory, query: str, *, thorough: bool) -> ListPage[CommandRun]:
        found = _as_typed(memory.sessions.commands, query, self.limit)
        failed = sum(run.call.failed for run in found.items)
        summary = f"{failed:,} failed" if failed and not found.more else ""
        return ListPage(found.items, summary, found.notes, found.more)

    def key(self, item: CommandRun) -> Hashable:
        return item.call.message.id

    def row(self, item: CommandRun, colours: Palette, width: int, *, short: bool) -> list[ListLine]:
        call, mark = item.call, ("  ", colours.muted)
        if call.failed or call.result:
            mark = ("✗ ", colours.error) if call.failed else ("✓ ", colours.success)
        command = (one_line(item.command), colours.text)
        return [ListLine([mark, command], [(self.when(item.ref.ts), colours.muted)])]

    def detail(self, memory: Memory, item: CommandRun) -> tuple[CommandRun, Message | None]:
        return item, memory.sessions.prompt_of(item.call.message)

    def preview(self, detail: tuple[CommandRun, Message | None], out: PreviewBuilder) -> None:
        (run, prompt), colours = detail, out.colours
        out.text(f"$ {run.command}", 200, colours.strong)
        out.facts(self.full_time(run.ref.ts), *_origin(run.call.message), run.call.subject)
        if prompt:
            out.gap()
            out.prompt(prompt, 1 if out.height < 15 else 3)
        if not run.call.result:
            out.heading("No result was recorded")
            return
        lines = command_output(run.call.result).rstrip().splitlines()
        # A command's outcome is at its end, so that is what the first screenful shows.
        room = max(out.height - len(out.strips) - 2, 3)
        heights = (
            len(wrap(line[:_LINE_LENGTH], out.width - 1)) for line in lines[: -room - 1 : -1]
        )
        count = max(sum(total <= room for total in accumulate(heights)), 1)
        title = "End of the output" if len(lines) > count else "Output" if lines else "No output"
        out.gap()
        out.line((title, colours.primary + colours.strong), *_status(run.call, colours))
        out.text("\n".join(lines[-count:]), _OUTPUT_LINES)
        if earlier := lines[:-count]:
            out.heading("Start of the output", counted(len(earlier), "line"))
            out.text("\n".join(earlier[:_OUTPUT_LINES]), 2 * _OUTPUT_LINES)
            out.more(len(earlier) - _OUTPUT_LINES)

    def target(self, memory: Memory, item: CommandRun) -> ListTarget:
        return ListTarget(item.call.message.id)

    def subject(self, item: CommandRun) -> ListSubject:
        return ListSubject(item.call.message.session)

    def copied(self, item: CommandRun) -> tuple[str, str]:
        return item.command, "the command"


def _status(call: ToolCall, colours: Palette) -> list[LabelPart]:
    return [(f"  ✗ {status_label(call)}", colours.error)] if call.failed else []


def _origin(message: Message) -> tuple[str | None, ...]:
    return project_label(message.project), message.git_branch, message.actor


def _as_typed(find: Callable[..., Listing[_Call]], query: str, limit: int) -> Listing[_Call]:
    """Run a query; if it finds nothing, try its last word as a prefix, as if half typed."""
    found = find(query, limit=limit)
    if not found.items and query.rpartition(" ")[2].isalnum():
        longer = find(f"{query}*", limit=limit)
        return longer if longer.items else found
    return found
