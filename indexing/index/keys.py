"""Message keys and hashes. A key is a UTC day and a line number, so times map to key ranges."""

from _blake2 import blake2b
from zlib import crc32

from indexing.clock import DAY_MS

# Two bits more would make the word index 4% larger, since FTS5 stores the deltas between keys.
LINE_BITS = 20
MAX_LINES_PER_DAY = 1 << LINE_BITS
FIRST_KEY, LAST_KEY = -(1 << 46), 1 << 46

# How far after its own time a message may be placed, to follow the one before it in its session.
MAX_LAG_MS = DAY_MS
ID_START_LENGTH = 4
_new_hasher = blake2b(digest_size=8).copy  # a copy costs less than setting one up


def make_key(day: int, line: int) -> int:
    """Return the key of a day file's line, counted from 0."""
    return day << LINE_BITS | line


def key_day(key: int) -> int:
    """Return the day of a key."""
    return key >> LINE_BITS


def key_range(start_ms: int | None, end_ms: int | None) -> tuple[int, int]:
    """Return the lowest and highest key that a message in a time range can have.

    An extra day on each side covers files copied in from tools that split days by local time.
    """
    low = FIRST_KEY if start_ms is None else make_key(start_ms // DAY_MS - 1, 0)
    high = LAST_KEY if end_ms is None else make_key((end_ms - 1) // DAY_MS + 2, 0) - 1
    return low, high


def id_hash(message_id: str) -> int:
    """Return the signed 64-bit hash by which the index stores a message id."""
    hasher = _new_hasher()
    hasher.update(message_id.encode("utf-8", "surrogatepass"))
    return int.from_bytes(hasher.digest(), signed=True)


def text_digest(text: str) -> int:
    """Return a CRC that tells a message's versions apart; signed, so SQLite stores 4 bytes."""
    return crc32(text.encode("utf-8", "surrogatepass")) - (1 << 31)


def id_start(message_id: str) -> str:
    """Return what the index keeps of an id, so that it can be looked up by its start."""
    return message_id[:ID_START_LENGTH] if message_id.isascii() else ""
