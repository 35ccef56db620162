"""Extending a forgotten text to the records that its `forget` never saw.

The log names only the records that one archive held at the time. Another machine, a backup or a
newer reader can have more from before then. Applying the log to an uncut record reveals the text,
which is the only chance to remove it from those too.
"""

from collections.abc import Container, Iterator, Mapping
from itertools import groupby

from indexing.archive.day_files import DayFiles
from indexing.forget.log import ForgetEvent, ForgetLog
from indexing.forget.record_cuts import VersionCuts, find_cuts
from indexing.forget.redaction import Redactor
from indexing.message import Message


def journal_unseen(
    log: ForgetLog, texts: Mapping[str, ForgetEvent], ids: Container[str] | None = None
) -> bool:
    """Journal cuts for the records that predate a text's forgetting and still hold it.

    With `ids`, only those are looked at. Returns True if there are any, in which case an
    erasure is due.
    """
    days, found = DayFiles(log.paths), False
    # One forget at a time, so that every machine makes the same cuts in the same order.
    by_time = sorted((event.ts, text) for text, event in texts.items())
    for ts, group in groupby(by_time, lambda item: item[0]):
        redactor = Redactor(text for _, text in group)
        holding = {
            record.id
            for line, record in _records(days)
            if record.ts[:19] <= ts[:19]
            and (ids is None or record.id in ids)
            and redactor.may_be_in_line(line)
            and find_cuts(log.apply(record), redactor)
        }
        versions: dict[str, list[Message]] = {}
        for _, record in _records(days) if holding else ():
            if record.id in holding:
                versions.setdefault(record.id, []).append(log.apply(record))
        if versions:
            log.record(*(_event(its, redactor, ts) for its in versions.values()), erase=True)
            found = True
    return found


def _records(days: DayFiles) -> Iterator[tuple[bytes, Message]]:
    for day in sorted(days.stamps()):
        yield from ((line, r) for line, r in days.scan(day) if isinstance(r, Message))


def _event(versions: list[Message], redactor: Redactor, ts: str) -> ForgetEvent:
    cuts = [VersionCuts(len(message.text), find_cuts(message, redactor)) for message in versions]
    # The first version that fits is applied, and one without cuts fits on length alone.
    cuts.sort(key=lambda version: -len(version.cuts))
    return ForgetEvent(versions[0].id, versions=tuple(cuts), times=(versions[0].ts,), ts=ts)
