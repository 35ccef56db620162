"""Rules for sessions by number: our third conversation, 2 sessions ago."""

from indexing.text.languages.time_words import NEEDS_BREAK, NO_NOUN_AFTER
from indexing.timeparse.chart_parser import add, rule
from indexing.timeparse.numerals import FIRST_YEAR, ParsedNumber
from indexing.timeparse.times import SessionOrdinals

Count = tuple[int, int]


def _sessions(first: int, last: int) -> SessionOrdinals:
    return SessionOrdinals(min(first, last), max(first, last), NO_NOUN_AFTER)


def _numbered_sessions(
    first: ParsedNumber, last: ParsedNumber | None = None
) -> SessionOrdinals | None:
    numbers = (first.value, (last or first).value)
    if min(numbers) < 1 or max(numbers) >= FIRST_YEAR:
        return None
    return _sessions(*numbers)._replace(
        ambiguity=NO_NOUN_AFTER if max(numbers) < 400 else NEEDS_BREAK
    )  # HTTP codes


@rule("sessions", "from|between? SESSIONS to SESSIONS", "between SESSIONS and SESSIONS")
def _session_range(first: SessionOrdinals, last: SessionOrdinals) -> SessionOrdinals | None:
    if (first.first > 0) != (last.last > 0):
        return SessionOrdinals(first.first, last.last, NO_NOUN_AFTER) if first.first > 0 else None
    return _sessions(min(first.first, last.first), max(first.last, last.last))


@rule("sessions", "not SESSIONS comma? but one_before", "session before_that SESSIONS")
def _session_before(sessions: SessionOrdinals) -> SessionOrdinals | None:
    return None if sessions.first == 1 else _sessions(sessions.first - 1, sessions.first - 1)


def _latest_sessions(count: Count) -> SessionOrdinals | None:
    return _sessions(-count[1], -1) if count[1] else None


add("sessions", "the|our SESSIONS", lambda sessions: sessions if sessions.ambiguity else None)
add("sessions", "SESSIONS range_end", lambda sessions: sessions)
add("sessions", "SESSIONS s session", lambda sessions: sessions)
add("sessions", "NTH counter? s? session", _numbered_sessions)
add("sessions", "session number? NUM", _numbered_sessions)
add("sessions", "session number? NUM to|and NUM", _numbered_sessions)
add("sessions", "session from|between NUM to|and NUM", _numbered_sessions)
add("sessions", "NTH to|and the|our? NTH s? session", _numbered_sessions)
add("sessions", "NTH session to the? NTH", _numbered_sessions)
add("sessions", "between SESSIONS", lambda sessions: sessions)
add(
    "sessions",
    "NTH COUNT session",
    lambda n, c: _sessions(1, c[1]) if n.value == 1 <= c[1] else None,
)
add(
    "sessions",
    "COUNT NTH session",
    lambda c, n: _sessions(1, c[1]) if n.value == 1 <= c[1] else None,
)
add("sessions", "this session", lambda: _sessions(0, 0))
add("sessions", "session this_after", lambda: _sessions(0, 0))
add("sessions", "last|past|latest s? session", lambda: _sessions(-1, -1))
add("sessions", "session last_after", lambda: _sessions(-1, -1))
add("sessions", "session before_last", lambda: _sessions(-2, -2))
add("sessions", "NTH_BACK session", lambda back: _sessions(back, back))
add("sessions", "NTH dash? to? dash? final session", lambda n: _sessions(-n.value, -n.value))
add("sessions", "last|past|latest|these s? COUNT counter? s? session", _latest_sessions)
add("sessions", "COUNT last|past session", _latest_sessions)
add("sessions", "COUNT counter ago s session", lambda count: _sessions(-count[1], -count[0]))
add("sessions", "COUNT session ago", lambda count: _sessions(-count[1], -count[0]))
add("sessions", "ago_first COUNT session", lambda count: _sessions(-count[1], -count[0]))
