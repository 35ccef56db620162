"""The language of time: text, now and zone in, a range out."""

from indexing.timephrases.finder import find_time, read_time
from indexing.timephrases.reading import Calendar, Reading, SessionSpan, TimeRange

__all__ = ["Calendar", "Reading", "SessionSpan", "TimeRange", "find_time", "read_time"]
