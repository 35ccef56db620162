"""Tell the error in a pasted stack trace from its frames.

The same error is reached by many paths, and a deep trace has far more words in its frames than
in its message.
"""

import re

import msgspec

_FRAME = (
    r'\bFile "[^"\n]+", line \d+(?:, in \S+)?(?:\r?\n {4}(?! *File ").*)*'  # Python, with its code
    r"|(?<!\S)at (?:[^\s(]+ ?){0,3}+\([^()\n]*:\d+\)"  # Java and JavaScript
    r"|(?<!\S)at (?:async )?\S+:\d+:\d+"  # an anonymous JavaScript function, and Rust
    r"|(?<!\S)from \S+:\d+:in [`'][^'\n]*'"  # Ruby
)
_HEADING = "Traceback (most recent call last):"
_FRAMES_AT_FULL_WEIGHT = 2


class StackTrace(msgspec.Struct, frozen=True):
    """What a trace says besides its frames, and the weight of a word that only a frame has."""

    error: str
    frame_weight: float


def parse_trace(text: str) -> StackTrace | None:
    """Return the parts of a trace, or None unless the text has several frames and an error."""
    if " line " not in text and ":" not in text:
        return None
    rest, frames = re.subn(_FRAME, " ", text)
    error = " ".join(rest.replace(_HEADING, " ").split())
    if frames <= _FRAMES_AT_FULL_WEIGHT or not error:
        return None
    return StackTrace(error, _FRAMES_AT_FULL_WEIGHT / frames)
