"""Keeping the history of a JSON file that is rewritten after every message in linear space.

A generation that differs little from the next is replaced by the strings that only it held.
"""

import re

WHOLE_GENERATIONS = 3
"""A file has this many generations before any is reduced to its strings."""
MAX_COMPARED_BYTES = 64 << 20
REPLACED_SUFFIX = ".replaced"
_STRING = re.compile(rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"')


def removed_strings(old: bytes, new: bytes) -> list[bytes] | None:
    """Return the JSON strings that a rewrite removed, or None if `old` should be kept whole."""
    if not old[:64].lstrip().startswith((b"{", b"[")) or b"\0" in old[:4]:
        return None
    kept = set(_STRING.findall(new))
    removed = [string for string in dict.fromkeys(_STRING.findall(old)) if string not in kept]
    return removed if sum(map(len, removed)) * 4 <= len(old) else None
