"""Split a Markdown or plain-text log into messages, at the lines that name a speaker."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from indexing.message import make_id
from indexing.sources.events import ReadNote, ReadProblem
from indexing.sources.formats.generic.columns import Conversation, Utterance
from indexing.sources.formats.generic.speakers import role_of
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.code_pages import choose_encoding
from indexing.sources.readers.timestamps import is_time

_MAX_LABEL_LENGTH = 120
_CLOCK = r"\d{1,2}[:h]\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
_DATE = r"(?:\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|(?:\d\d?\.? \w{3,9}\.?|\w{3,9}\.? \d\d?,?) \d{4})"
_STAMP = rf"(?:{_DATE}(?:,?(?: at)? ?[T ]{_CLOCK})?|{_CLOCK})(?:Z| ?UTC| ?[+-]\d\d:?\d\d)?"
_TIME = rf"\[[^\]]*\d[^\]]*\]|\([^)]*\d[^)]*\)|{_STAMP}"
_SPEAKER_LINE = re.compile(
    rf"(?P<mark>#{{1,6}} +|[>*-] +)?(?P<bold>[*_]{{1,3}})?(?:(?P<before>{_TIME})[ \t|–—-]*)?"
    r"(?P<bold2>[*_]{1,3})?(?:[^\x00-\u2300\w]+ ?)?"
    r"(?P<name>[^\W\d_](?:[\w.-]*[^\W_])?(?: [^\W_][\w.-]*){0,2}?)(?: said| wrote)?[*_]{0,3}"
    rf"(?:[ ,@|·–—-]+(?:at )?[*_]?(?P<after>{_TIME}))?[*_]{{0,3}}"
    r"(?:(?P<colon>[:：])(?(bold)[*_]{0,3}|(?(bold2)[*_]{0,3}))[ \t]?|\s*$)"
)
# A logger's line: the speaker follows the time, in brackets or between tabs.
_LOGGER_LINE = re.compile(rf"({_TIME})(?: +[\[<]([\w .-]{{1,30}})[\]>]:? ?|\t([\w .-]{{1,30}})\t)")
_DATE_LINE = re.compile(r"(?:#{1,6} +|[=-]{2,} *|\**(?:Date|Created|Day)\**:\** *)(.*?)[ =*-]*")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})([^`]*)$")


class _Label(NamedTuple):
    """The start of a line that may name a speaker."""

    style: tuple[str, bool, bool]
    """Its Markdown marker, and whether it is bold and follows a time."""
    name: str
    time: str
    rest: str


class LogLayout(NamedTuple):
    """How one file writes its speakers. Lines in other styles are part of a message."""

    style: tuple[str, bool, bool]
    person: str | None
    """The person's name, if the file does not call them "User" or the like."""
    questions: bool
    """Whether "Question" and "Answer" name speakers, rather than the items of a list."""

    def takes(self, label: _Label) -> bool:
        """Return True if the label starts a message."""
        if label.style != self.style:
            return False
        if label.name == self.person:
            return True
        # Replies often have lines that start with "Answer:", "Model:" or "Function:".
        if label.name.lower() in _PAIRED_LABELS:
            return self.questions
        return role_of(label.name) is not None and label.name.lower() not in _COMMON_WORDS


_PAIRED_LABELS = ("question", "answer", "prompt", "response")
_COMMON_WORDS = ("function", "tool", "developer", "model", "cursor")


def find_layout(head: str) -> LogLayout | None:
    """Return the layout of the first style in which a person and an assistant both speak."""
    by_style: dict[tuple[str, bool, bool], list[str]] = {}
    for _, label, _ in _labelled(io.StringIO(head, newline=None)):
        if label:
            by_style.setdefault(label.style, []).append(label.name)
    for style, names in by_style.items():
        for questions in (False, True):
            layout = LogLayout(style, None, questions)
            taken = [name for name in names if layout.takes(_Label(style, name, "", ""))]
            if {"user", "assistant"} <= set(map(role_of, taken)):
                return layout
    for style, names in by_style.items():
        # The person is whoever speaks before most of the assistant's turns.
        layout = LogLayout(style, None, False)
        turns = [n for n, name in enumerate(names) if layout.takes(_Label(style, name, "", ""))]
        before = Counter(names[n - 1] for n in turns if n and role_of(names[n]) == "assistant")
        for name, count in before.most_common(1):
            if role_of(name) is None and (count > 1 or names[:1] == [name] or style[2]):
                return layout._replace(person=name)
    return None


def rows(
    source: SourceInput, layout: LogLayout
) -> Iterator[tuple[int, dict[str, Any]] | ReadProblem | ReadNote]:
    """Yield each message's first line number and fields. Text above the first one is context."""
    if isinstance(chosen := choose_encoding(source), ReadProblem):
        yield chosen
        return
    encoding, note = chosen
    if note:
        yield note
    conversation: Conversation | None = None
    above: list[tuple[int, dict[str, Any]]] = []
    with io.TextIOWrapper(source.open(), encoding, "surrogateescape") as file:
        for number, fields in _blocks(file, layout):
            if not fields["role"]:
                above = [(number, fields)]
                continue
            if conversation is None:
                heading = (
                    re.match(r"# +(.*\S) *(?:\n\s*\n|\n|$)", above[0][1]["text"]) if above else None
                )
                title = heading[1] if heading else None
                id = make_id("text log", title or "", fields["ts"], fields["text"])
                conversation = Conversation(id, title)
                for line, context in above:
                    if text := context["text"][heading.end() if heading else 0 :]:
                        values = {"ts": fields["ts"], "role": "system", "type": "meta"}
                        yield line, Utterance(values | {"text": text}, conversation)
            yield number, Utterance(fields, conversation)


def _blocks(lines: Iterable[str], layout: LogLayout) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the text under each speaker, and that above the first with an empty role."""
    start, day, is_new_day = 1, "", False
    fields: dict[str, Any] = {"role": ""}
    body: list[str] = []

    def finished() -> Iterator[tuple[int, dict[str, Any]]]:
        text = re.sub(r"\n *\n(?:-{3,}|\*{3,})$", "", "".join(body).rstrip()).rstrip()
        if text := re.sub(r"^(?:[ \t]*\n)+", "", text):
            yield start, fields | {"text": text}

    # A date is a heading of the log only if a speaker follows it, or if it opens the file.
    date_at: tuple[int, str] | None = None
    for number, (line, label, in_code) in enumerate(_labelled(lines), 1):
        if label and layout.takes(label):
            if date_at:
                day, is_new_day = date_at[1], True
                if fields["role"]:
                    del body[date_at[0] :]
            yield from finished()
            time = label.time
            if re.match(_CLOCK, time) and not is_time(time):
                time = f"{re.sub(rf'[T ,]*{_CLOCK}.*', '', day)} {time}" if day else ""
            elif time:
                day = time
            fields = {"ts": time or (day if is_new_day else ""), "role": label.name}
            if label.name == layout.person:
                fields |= {"role": "user", "actor": label.name}
            if label.time and not time:
                fields["clock"] = label.time
            start, body, date_at, is_new_day = number, [label.rest], None, False
            continue
        if not in_code and (date := _date_in(line, bare=not fields["role"] or body[-1] == "\n")):
            date_at = len(body), date
        elif line.strip(" \n-") and fields["role"]:
            date_at = None
        body.append(line)
    yield from finished()


def _date_in(line: str, *, bare: bool) -> str | None:
    """Return the date that a line holds as a heading, or with `bare` on its own."""
    if len(line) > _MAX_LABEL_LENGTH or not re.search(r"\d{4}|\d[./]\d+[./]\d", line):
        return None
    match = _DATE_LINE.fullmatch(line.strip())
    text = match[1] if match else line.strip().strip("*") if bare else ""
    return text if is_time(text) else None


def _labelled(lines: Iterable[str]) -> Iterator[tuple[str, _Label | None, bool]]:
    """Yield each line, its label if it has one, and whether it is in a fenced code block."""
    fence = ""
    for line in lines:
        label = None if fence else _label(line)
        if match := _FENCE.match(label.rest if label else line):
            if not fence:
                fence = match[1]
            elif match[1].startswith(fence) and not match[2].strip():
                fence = ""
        yield line, label, bool(fence)


def _label(line: str) -> _Label | None:
    if (logged := _LOGGER_LINE.match(line[:_MAX_LABEL_LENGTH])) and not logged[1].startswith("("):
        name, rest = logged[2] or logged[3], line[logged.end() :]
        return _Label(("[]", False, True), name, logged[1].strip("[]"), rest)
    match = _SPEAKER_LINE.match(line[:_MAX_LABEL_LENGTH] + "…" * (len(line) > _MAX_LABEL_LENGTH))
    if not match:
        return None
    mark, bold = (match["mark"] or "").strip(), bool(match["bold"] or match["bold2"])
    time = (match["before"] or match["after"] or "").strip("[]() ")
    if time and not (is_time(time) or re.fullmatch(_STAMP, time)):
        if match["before"]:
            return None
        time = ""  # a model's name, as in "Assistant (gpt-4o)"
    if not (match["colon"] or bold or time or mark.startswith("#")):
        return None
    style = mark, bold, bool(match["before"])
    name = {"Q": "Question", "A": "Answer"}.get(match["name"], match["name"])
    return _Label(style, name, time, line[match.end() :])
