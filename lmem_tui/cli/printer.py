"""Printing lists: laid out, coloured and paged on a terminal, and one line an item in a pipe."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import chain, islice

import click

from indexing.clock import from_ms
from lmem_tui.cli.options import QueryCommand
from lmem_tui.formatting import one_line, visible

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"
_COLOR_CHOICES = ("auto", "always", "never")
_PIPE_WIDTH = 100


class PrintingCommand(QueryCommand):
    """A command with `--long`, and with `--color`, which alone means `--color=always`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        options = [
            "--color=always" if word == "--color" and following not in _COLOR_CHOICES else word
            for word, following in zip(args[:end], [*args[1:], ""], strict=False)
        ]
        return super().parse_args(ctx, [*options, *args[end:]])


color_option = click.option(
    "--color", type=click.Choice(_COLOR_CHOICES), default="auto", show_default=True,
    help="When to use colour.",
)  # fmt: skip
long_option = click.option("--long", is_flag=True, help="Use the terminal's layout in a pipe too.")


class Printer:
    """Formats and prints a command's lines. Its methods make text safe for a terminal."""

    def __init__(self, zone: tzinfo, color: str, *, long: bool) -> None:
        self._zone = zone
        self._is_terminal = sys.stdout.isatty()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._color = color == "always" or (color == "auto" and self._is_terminal and not plain)
        self.long = long or self._is_terminal
        self.width, self._height = shutil.get_terminal_size((_PIPE_WIDTH, 24))

    def style(self, text: str, code: str) -> str:
        text = visible(text)
        return f"\x1b[{code}m{text}\x1b[0m" if self._color and code and text else text

    def time(self, ms: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
        return self.style(self.plain_time(ms, pattern), GREEN)

    def plain_time(self, ms: int, pattern: str) -> str:
        return from_ms(ms).astimezone(self._zone).strftime(pattern)

    def details(self, *parts: str | None) -> str:
        """Return the parts that are not empty, dimmed and separated by dots."""
        return self.style(" · ".join(one_line(part, 1000) for part in parts if part), DIM)

    def preview(self, lead: str, text: str, code: str = "", rows: int = 1) -> Iterator[str]:
        """Yield the start of a text after `lead`, in at most `rows` rows of the terminal."""
        from textwrap import wrap

        room = max(20, self.width - len(lead) - 1)
        line = one_line(text, rows * room + 1)
        for number, row in enumerate(wrap(line, room, max_lines=rows, placeholder=" …")):
            yield (" " * len(lead) if number else self.style(lead, DIM)) + self.style(row, code)

    def block(self, text: str, code: str = "", indent: str = "  ") -> Iterator[str]:
        """Yield every line of a text, indented."""
        for line in visible(text).split("\n"):
            yield indent + self.style(line, code)

    def diff(self, text: str, indent: str = "  ") -> Iterator[str]:
        """Yield the lines of a diff in their colours."""
        for line in visible(text).removesuffix("\n").split("\n") if text else ():
            yield indent + self.style(line, {"+": GREEN, "-": RED, "@": CYAN}.get(line[:1], DIM))

    def print(self, lines: Iterable[str]) -> None:
        """Print lines, through the pager if they would not fit on the terminal."""
        rest = (line + "\n" for line in lines)
        first = list(islice(rest, self._height - 1))
        if self._is_terminal and len(first) == self._height - 1:
            click.echo_via_pager(chain(first, rest), color=self._color)
        else:
            sys.stdout.writelines(chain(first, rest))


def flattened(text: str) -> str:
    """Return a whole text as one tab-free line, with ⏎ for its line breaks."""
    return visible(text).replace("\t", " ").replace("\n", " ⏎ ")
