"""The language of time: text, now and zone in, a range out.

The grammar is loaded late, since loading it is a tenth of a whole `lmem recall`.
"""

from indexing.timephrases.gate import has_no_time_word
from indexing.timephrases.reading import Calendar, Reading, SessionSpan, TimeRange

__all__ = ["Calendar", "Reading", "SessionSpan", "TimeRange", "find_time", "read_time"]


def find_time(text: str, calendar: Calendar, *, other_languages: bool = True) -> Reading:
    """Find the time phrase in a query or a whole question. Doubtful phrases stay words."""
    if has_no_time_word(text):
        return Reading(None, "", text)
    from indexing.timephrases.finder import find_phrase

    return find_phrase(text, calendar, other_languages=other_languages)


def read_time(text: str, calendar: Calendar) -> Reading:
    """Read a text that is meant as a time and nothing else, so "may" and "2024" count."""
    from indexing.timephrases.finder import read_whole

    return read_whole(text, calendar)
