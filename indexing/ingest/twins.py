"""Messages that arrive twice without a common id: from a transcript, and from a copy of it."""

from indexing.index.catalog import Catalog, Entry, Scope
from indexing.index.indexer import Line
from indexing.message import Message

# Sources that may repeat a transcript, and how far their time may lie from the transcript's.
# Claude Code's history stamps a prompt when it is typed, the transcript when it is delivered.
COPY_SLACK_MS = {"generic": 1000, "lossless-memory": 1000, "claude-code-history": 600_000}
_SAME_MOMENT_MS = 1000


class Twins:
    """Pairs each stored message at most once, so that two real "ok"s stay two."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._paired: set[int] = set()
        self._counterparts: dict[tuple[bool, str, str], list[int]] = {}
        self._slack = 0

    def refresh(self) -> None:
        self._counterparts.clear()
        for number, voice in self._catalog.voices().items():
            self._slack = max(self._slack, COPY_SLACK_MS.get(voice.source, 0))
            wanted_by = (voice.source not in COPY_SLACK_MS, voice.role, voice.type)
            self._counterparts.setdefault(wanted_by, []).append(number)

    def next_file(self) -> None:
        self._paired.clear()

    def find(self, line: Line) -> Message | None:
        """The stored message of the other sort that says the same at the same time."""
        message = line.message
        voices = self._counterparts.get(
            (message.source in COPY_SLACK_MS, message.role, message.type)
        )
        if not voices or message.agent:
            return None
        slack = COPY_SLACK_MS.get(message.source, self._slack)
        near = self._catalog.entries(Scope(line.ts - slack, line.ts + slack, voices=tuple(voices)))
        near = [entry for entry in near if entry.key not in self._paired]
        near.sort(key=lambda entry: abs(entry.ts - line.ts))
        candidates = sorted(self._catalog.read(near), key=lambda pair: pair[1].forgotten)
        for entry, stored in candidates:
            if _same(line, entry, stored):
                self._paired.add(entry.key)
                return stored
        return None


def _same(line: Line, entry: Entry, stored: Message) -> bool:
    message, apart = line.message, abs(entry.ts - line.ts)
    slack = COPY_SLACK_MS.get(message.source) or COPY_SLACK_MS[stored.source]
    sessions_differ = bool(message.session and stored.session and message.session != stored.session)
    if apart >= slack or (sessions_differ and apart >= _SAME_MOMENT_MS):
        return False
    if stored.forgotten:  # its text is gone, so only the time can tell
        return apart < _SAME_MOMENT_MS or message.source in COPY_SLACK_MS
    return stored.text.strip() == message.text.strip()
