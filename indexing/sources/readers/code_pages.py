"""Choose the encoding of a text file that does not declare one.

Only UTF-8 and Windows-1252 are chosen. In a short file, detectors cannot tell Chinese from Korean,
and garbled text would stay in the archive, so any other file is refused with its possible readings.
"""

import re
from contextlib import suppress

from indexing.sources import inputs
from indexing.sources.events import ReadNote, ReadProblem
from indexing.sources.inputs import SourceInput

_CANDIDATES = (
    *("gbk", "cp932", "cp949", "big5", "cp1251", "cp1250"),
    *("cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "mac-roman"),
)
_PREVIEW_BYTES = 24
_LETTER = r"[A-Za-zÀ-ÖØ-öø-ÿ]"
# What other code pages look like when they are read as Windows-1252.
_GARBLED = re.compile(
    rf"[\ufffdÐðÝýÞþŠšŽžƒ¤¦¨¬¯¸ˆ˜]|[À-ÿ]{{3}}|[³¹¼¾±µ¶†‡‰º×÷][À-ÿ]|{_LETTER}[³¹¼¾¡¿£¥Ÿ]{_LETTER}"
    r"|[ß-ÿ][À-Þ]|[À-ÿ][¡¢£¥§©¶¹¼½¾¿]|(?<![A-Za-z])[À-ÿ]{2}(?![A-Za-z])"
)


def choose_encoding(source: SourceInput) -> tuple[str, ReadNote | None] | ReadProblem:
    """Return the encoding with a note if it is assumed, or the reason to refuse the file.

    A file is UTF-8 if at least half of its non-ASCII bytes are, since the rest is then damage.
    """
    valid = invalid = 0
    garbled: tuple[int, bytes] | None = None
    with source.open() as file:
        number = 1
        while chunk := file.read(inputs.CHUNK) + file.readline(inputs.CHUNK):
            if not chunk.isascii():
                kept = len(chunk.decode("utf-8", "ignore").encode())
                valid += kept - len(chunk.decode("ascii", "ignore"))
                invalid += len(chunk) - kept
                if not garbled and (match := _GARBLED.search(chunk.decode("cp1252", "replace"))):
                    start = chunk.rfind(b"\n", 0, match.start()) + 1
                    line = chunk[start:].partition(b"\n")[0]
                    garbled = number + chunk.count(b"\n", 0, start), line
            number += chunk.count(b"\n")
    if not invalid or valid >= (4 * invalid if garbled and valid < 8 else invalid):
        return "utf-8", None
    if garbled:
        advice = "not UTF-8: save it as UTF-8, or import it with --encoding NAME"
        return source.problem(garbled[0], f"{advice} ({_readings(garbled[1])})")
    assumed = "not UTF-8, so it was read as Windows-1252; --encoding names another code page"
    return "cp1252", ReadNote(f"{source.name}: {assumed}")


def _readings(line: bytes) -> str:
    """Return the start of a line's non-ASCII text in each code page that can hold the line."""
    start = next(n for n, byte in enumerate(line) if byte > 127)
    readings = []
    for name in _CANDIDATES:
        with suppress(UnicodeDecodeError):
            line.decode(name)
            text = line[start : start + _PREVIEW_BYTES].decode(name, "ignore").strip()
            if text.isprintable():
                readings.append(f"{name}: {text}")
    return "; ".join(readings)
