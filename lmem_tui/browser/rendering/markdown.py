"""Style spans for Markdown and code. The source is styled, since rendering it drops characters."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

import msgspec
from rich.segment import Segment
from rich.style import Style

from lmem_tui.browser.rendering.wrapping import TAB
from lmem_tui.browser.theme import Palette

if TYPE_CHECKING:
    from pygments.lexer import Lexer

StyleSpan = tuple[int, int, Style]

_FENCE = re.compile(r"^[ \t]{0,8}(`{3,}|~{3,})[ \t]*([\w+#-]{0,20})[^`\n]*$", re.MULTILINE)
_PROSE = re.compile(
    r"(?P<heading>^#{1,6} .*)|(?P<quote>^> .*)|(?P<bullet>^ {0,12}(?:[-*+]|\d{1,3}[.)]) )"
    r"|(?P<code>`[^`\n]{1,200}`)|(?P<bold>\*\*[^*\n]{1,200}\*\*)"
    r"|(?P<italic>(?<![\w*])\*[^\s*][^*\n]{0,200}\*(?![\w*]))|(?P<link>https?://[^\s)>\]]+)",
    re.MULTILINE,
)


class CodeBlock(msgspec.Struct, frozen=True):
    """The offsets of a fenced code block, with and without its fences."""

    start: int
    end: int
    inner_start: int
    inner_end: int
    language: str


class LexerCache:
    """Pygments lexers, loaded on request because each takes tens of milliseconds."""

    def __init__(self) -> None:
        self.wanted: set[str] = set()
        self._loaded: dict[str, Lexer | None] = {"": None}

    def get(self, language: str) -> "Lexer | None":
        """Return a loaded lexer; otherwise add the language to `wanted` and return None."""
        if language not in self._loaded:
            self.wanted.add(language)
        return self._loaded.get(language)

    def load(self, languages: Iterable[str]) -> None:
        from pygments.lexers import get_lexer_by_name
        from pygments.util import ClassNotFound

        for language in languages:
            lexer = None
            with suppress(ClassNotFound):
                lexer = get_lexer_by_name(language)
            self._loaded[language] = lexer


def code_blocks(text: str) -> list[CodeBlock]:
    """Find the fenced code blocks. An unclosed one runs to the end of the text."""
    if "```" not in text and "~~~" not in text:
        return []
    blocks, opening = [], None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2]:
            language = opening[2].lower()
            blocks.append(
                CodeBlock(opening.start(), fence.end(), opening.end(), fence.start(), language)
            )
            opening = None
    if opening:
        blocks.append(
            CodeBlock(opening.start(), len(text), opening.end(), len(text), opening[2].lower())
        )
    return blocks


def prose_spans(text: str, start: int, end: int, colours: Palette) -> list[StyleSpan]:
    """Return the styles for Markdown outside code blocks."""
    spans: list[StyleSpan] = []
    styles = {
        "heading": colours.primary + colours.strong,
        "quote": colours.muted + colours.italic,
        "bullet": colours.primary,
        "code": colours.number,
        "bold": colours.strong,
        "italic": colours.italic,
        "link": colours.primary,
    }
    for match in _PROSE.finditer(text, start, end):
        (first, last), kind = match.span(), match.lastgroup or ""
        spans.append((first, last, styles[kind]))
        if delimiter := {"code": 1, "italic": 1, "bold": 2}.get(kind):
            spans += [
                (first, first + delimiter, colours.muted),
                (last - delimiter, last, colours.muted),
            ]
    return spans


def inline_spans(text: str, colours: Palette) -> list[StyleSpan]:
    """Return the styles for text that cannot be a heading, a quote or a list: a table's cell."""
    return [(a - 1, b - 1, s) for a, b, s in prose_spans(f"|{text}", 1, len(text) + 1, colours)]


def code_spans(
    text: str, start: int, end: int, lexer: "Lexer", colours: Palette
) -> list[StyleSpan]:
    """Return the syntax highlighting for a range of code."""
    styles = {
        "Keyword": colours.keyword,
        "Comment": colours.muted + colours.italic,
        "String": colours.string,
        "Number": colours.number,
        "Function": colours.primary,
        "Class": colours.primary,
        "Tag": colours.primary,
        "Builtin": colours.primary,
        "Decorator": colours.accent,
        "Inserted": colours.success,
        "Deleted": colours.error,
    }
    spans = []
    # A lexer reports offsets, and only those are used: it cannot change the text.
    for offset, token, value in lexer.get_tokens_unprocessed(text[start:end] + "\n"):
        if style := next((styles[name] for name in token if name in styles), None):
            spans.append((start + offset, start + offset + len(value), style))
    return spans


def segments(
    text: str, start: int, end: int, spans: Iterable[StyleSpan], base: Style
) -> list[Segment]:
    """Split a range of text into styled segments. Later spans override earlier ones."""
    near = [span for span in spans if span[0] < end and span[1] > start]
    if not near:
        return [Segment(text[start:end].replace("\t", TAB), base)]
    cuts = {start, end, *(cut for span in near for cut in span[:2] if start < cut < end)}
    pieces = []
    for first, last in pairwise(sorted(cuts)):
        style = base
        for span in near:
            if span[0] <= first < span[1]:
                style += span[2]
        pieces.append(Segment(text[first:last].replace("\t", TAB), style))
    return pieces
