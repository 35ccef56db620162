"""Choosing between two versions of a record that different reader versions made."""

from operator import attrgetter

from msgspec.structs import replace

from indexing.forget.redaction import FILLER
from indexing.message import WITHDRAWN, Message
from indexing.records import dumps

# These place or label a record. They shift with any change to a reader, and justify no correction.
_INCIDENTAL = {"seq", "parent", "placed", "supersedes", "shares", "machine", "revision"}
_content = attrgetter(*(name for name in Message.__struct_fields__ if name not in _INCIDENTAL))
# None of these can hold a forgotten word.
_WORDLESS = ("ts", "placed", "role", "type", "is_error", "exit_code", "revision")


def correction(stored: Message, newer: Message) -> Message | None:
    """Return the version that corrects `stored` to a newer reader's, or None if they agree."""
    if stored.forgotten:
        newer = _reclassified(stored, newer)
    elif (newer.partial and not stored.partial) or is_cut_copy(newer, stored):
        return None
    replaces_another = newer.supersedes not in (None, newer.id, stored.supersedes)
    if not replaces_another and (
        _content(newer) == _content(stored) or dumps(_content(newer)) == dumps(_content(stored))
    ):
        return None
    supersedes = newer.supersedes or stored.id
    return replace(newer, supersedes=supersedes, machine=stored.machine or newer.machine)


def is_cut_copy(arriving: Message, stored: Message) -> bool:
    """Return True if a kept message arrives from an original in which `forget` cut its text too.

    That happens when it repeats a forgotten message, and it must not replace the stored text.
    """
    return (
        not arriving.forgotten
        and arriving.text != stored.text
        and len(FILLER.findall(arriving.text)) > len(FILLER.findall(stored.text))
        and not arriving.text.startswith(stored.text)
    )


def withdrawal(stored: Message, revision: int) -> Message:
    """Return the version that hides a record which the reader no longer yields."""
    hidden = replace(stored, role="system", type="meta", kind=WITHDRAWN, usage=None)
    return replace(hidden, supersedes=stored.id, revision=revision)


def _reclassified(forgotten: Message, newer: Message) -> Message:
    """Correct a forgotten record, keeping every field of it that could hold text."""
    changes = {name: getattr(newer, name) for name in _WORDLESS}
    if (newer.role, newer.type) != (forgotten.role, forgotten.type):
        # A kind can be copied from the source, so only a plain word is taken.
        is_safe = (newer.kind or "kind").replace("_", "").isalpha()
        changes |= {"kind": newer.kind if is_safe else forgotten.kind}
        if newer.role == "system":
            changes |= {"actor": "System"}
    return replace(forgotten, **changes, usage=newer.usage, supersedes=None)
