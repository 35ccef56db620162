"""Convert a reply's HTML back to the Markdown that it was rendered from."""

import re
from html.parser import HTMLParser

_MARKS = {"strong": "**", "b": "**", "em": "*", "i": "*", "code": "`"}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PARAGRAPHS = ("p", "div", "table", "blockquote", "hr", "pre", *_HEADINGS)


def markdown_of(html: str) -> str:
    """Return all the text of an HTML fragment, with its lists, code, links and emphasis."""
    parser = _MarkdownWriter()
    parser.feed(html.replace("<![", "&lt;!["))  # the parser raises on unknown marked sections
    parser.close()
    return "".join(parser.pieces).strip()


class _MarkdownWriter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._lists: list[int | None] = []  # each open list's last number, if it is ordered
        self._link: str | None = None
        self._in_code_block = self._at_item_start = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _PARAGRAPHS and not self._at_item_start:
            self._break(2)
        if tag == "pre":
            self._in_code_block = True
            self.pieces.append("```\n")
        elif tag in _HEADINGS:
            self.pieces.append("#" * int(tag[1]) + " ")
        elif tag in ("ol", "ul"):
            self._break(1 if self._lists else 2)
            self._lists.append(0 if tag == "ol" else None)
        elif tag == "li":
            self._item()
        elif tag in ("br", "td", "th"):
            self.pieces.append("\n" if tag == "br" else "| ")
        elif tag == "a" and (link := dict(attrs).get("href")):
            self._link = link
            self.pieces.append("[")
        elif tag == "img":
            self.pieces.append(f"![{dict(attrs).get('alt') or ''}]({dict(attrs).get('src') or ''})")
        elif tag in _MARKS and not self._in_code_block:
            self.pieces.append(_MARKS[tag])

    def handle_endtag(self, tag: str) -> None:
        if tag == "pre":
            self._in_code_block = False
            self._break(1)
            self.pieces.append("```")
        elif tag in ("td", "th", "tr"):
            self.pieces.append("|\n" if tag == "tr" else " ")
        elif tag in ("ol", "ul") and self._lists:
            self._lists.pop()
            self._break(1 if self._lists else 2)
        elif tag == "a" and self._link:
            self.pieces.append(f"]({self._link})")
            self._link = None
        elif tag in _MARKS and not self._in_code_block:
            self.pieces.append(_MARKS[tag])
        if tag in _PARAGRAPHS:
            self._break(1 if self._lists else 2)

    def handle_data(self, data: str) -> None:
        between_tags = re.fullmatch(r"\s*\n\s*", data) and not self._in_code_block
        if data and not between_tags:
            self.pieces.append(data)
            self._at_item_start = False

    def _item(self) -> None:
        self._break(1)
        mark = "- "
        if self._lists and (last := self._lists[-1]) is not None:
            self._lists[-1], mark = last + 1, f"{last + 1}. "
        self.pieces.append("   " * (len(self._lists) - 1) + mark)
        self._at_item_start = True

    def _break(self, lines: int) -> None:
        tail = "".join(self.pieces[-2:])
        if missing := max(lines - (len(tail) - len(tail.rstrip("\n"))), 0):
            self.pieces.append("\n" * missing)
