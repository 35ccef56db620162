"""Parse natural-language time phrases into UTC ranges or session numbers.

The grammar is imported on first use, since loading it takes a tenth of a whole `lmem recall`.
"""

from indexing.timeparse.prefilter import has_no_anchor, has_no_time_word
from indexing.timeparse.types import CalendarSettings, ParsedTime, SessionSpan, TimeRange

__all__ = ["CalendarSettings", "ParsedTime", "SessionSpan", "TimeRange", "find_time", "read_time"]


def find_time(text: str, calendar: CalendarSettings, *, other_languages: bool = True) -> ParsedTime:
    """Find the time phrase in a query. An ambiguous phrase is left as ordinary words."""
    if has_no_time_word(text) if other_languages else has_no_anchor(text):
        return ParsedTime(None, "", text)
    from indexing.timeparse.finder import find_phrase

    return find_phrase(text, calendar, other_languages=other_languages)


def read_time(text: str, calendar: CalendarSettings) -> ParsedTime:
    """Parse a text that is meant as a time and nothing else, so "may" and "2024" count."""
    from indexing.timeparse.finder import read_whole

    return read_whole(text, calendar)
