"""Read Gemini's `MyActivity.json`, which lists prompts newest first and names no conversations."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from indexing.clock import stamp_ms
from indexing.message import make_id
from indexing.sources.builder import ATTACHMENT, NOTICE, MessageBuilder
from indexing.sources.events import ReadNote, ReadProblem, SourceEvent
from indexing.sources.formats.gemini_takeout import SPEC, is_gemini_activity
from indexing.sources.formats.gemini_takeout.html_text import markdown_of
from indexing.sources.inputs import SourceInput
from indexing.sources.readers import json_documents
from indexing.sources.readers.json_values import as_list, as_object, render, utc_stamp

_SESSION_GAP_MS = 30 * 60_000
_PROMPTED = r"(?:Prompted|Asked)\s"
_OTHER_VERBS = r"(?:Created|Gave|Used|Selected|Cleared)\s"
_LINK = r"gemini\.google\.com/app/(?:c/)?([\w-]+)"
# With fewer titles, words that their prompts happen to share could be taken for the verb.
_TITLES_TO_LEARN_FROM = 5


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of each activity, oldest first."""
    if source.head_text().lstrip().startswith("<"):
        yield source.problem(None, "Takeout's HTML form: export My Activity again, as JSON")
        return
    activities: list[tuple[str, dict[str, Any]]] = []
    others = 0
    for piece in json_documents.objects(source):
        if isinstance(piece, ReadProblem):
            yield piece
        elif is_gemini_activity(piece[1]):
            try:
                activities.append((utc_stamp(piece[1]["time"]), piece[1]))
            except ValueError as error:
                yield source.problem(piece[0], error)
        else:
            others += 1
    if others:
        yield ReadNote(f"{source.name}: left out: {others} activities of other Google products")
    activities.reverse()
    activities.sort(key=lambda activity: stamp_ms(activity[0]))
    verb = _verb(
        {render(fields["title"]) for _, fields in activities if fields.get("safeHtmlItem")}
    )
    builders: dict[str, MessageBuilder] = {}
    repeats: Counter[str] = Counter()
    session, previous = "", -_SESSION_GAP_MS
    for ts, fields in activities:
        if link := re.search(_LINK, render([fields.get("details"), fields.get("titleUrl")])):
            session = link[1]
        elif stamp_ms(ts) - previous >= _SESSION_GAP_MS:
            session = make_id(SPEC.name, ts)
        builder = builders.setdefault(session, MessageBuilder(SPEC.name, "Gemini", session))
        builder.ts, previous = ts, stamp_ms(ts)
        repeats[ts] += 1
        yield from _activity(builder, make_id(SPEC.name, ts, repeats[ts]), fields, verb)


def _verb(titles: set[str]) -> str:
    """Return a pattern for what precedes each prompt, learning a translation from these titles."""
    titles = {title for title in titles if not re.match(_PROMPTED, title)}
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*titles, strict=False))
    shared = "".join(column[0] for column in columns)
    label = re.match("[^:\uff1a]{1,40}[:\uff1a]\\s?", shared) if len(titles) > 1 else None
    words = re.match(r".{1,40}\s", shared) if len(titles) >= _TITLES_TO_LEARN_FROM else None
    learnt = label or words
    return f"{_PROMPTED}|{re.escape(learnt[0])}" if learnt else _PROMPTED


def _is_prompt(subtitle: object) -> bool:
    fields = as_object(subtitle)
    return fields.get("name") == "User" and isinstance(fields.get("value"), str)


def _activity(
    builder: MessageBuilder, key: str, fields: dict[str, Any], verb: str
) -> Iterator[SourceEvent]:
    title, replies = render(fields["title"]), as_list(fields.get("safeHtmlItem"))
    subtitles = as_list(fields.get("subtitles"))
    if prompted := re.match(verb, title):
        yield from builder.prompt(key, title[prompted.end() :])
    elif typed := next((x for x in subtitles if _is_prompt(x)), None):
        yield from builder.prompt(key, typed["value"])
        fields = fields | {"subtitles": [x for x in subtitles if x is not typed]}
    elif replies and not re.match(_OTHER_VERBS, title):
        yield from builder.prompt(key, title)
    else:
        yield builder.meta(key, title, NOTICE)
    for name in ("subtitles", "attachedFiles", "imageFile"):
        if fields.get(name):
            yield builder.meta(make_id(key, name), render(fields[name]), ATTACHMENT)
    for n, reply in enumerate(replies):
        if text := markdown_of(render(as_object(reply).get("html", reply))):
            yield builder.reply(make_id(key, "reply", n), text)
