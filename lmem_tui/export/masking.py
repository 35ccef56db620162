"""Finding likely secrets in what is about to leave lmem, and masking them."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from indexing.facade.privacy import find_secrets, mask_secrets
from indexing.message import Message

T = TypeVar("T")

_NOT_TEXT = frozenset({"ts", "id", "parent", "supersedes", "shares", "blobs", "role", "type"})
# A shorter value or line would also match ordinary text.
_MIN_REPEATED_LENGTH = 6


class SecretMasker:
    """Collects secrets, then masks each wherever it stands, also without its telling context."""

    def __init__(self) -> None:
        self._found: set[str] = set()
        self._kinds: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    @property
    def count(self) -> int:
        return len(self._found)

    def scan(self, value: Message | str) -> None:
        """Remember the likely secrets in a text, or in a message's text and extra fields."""
        for text in _strings((value.text, value.extra) if isinstance(value, Message) else value):
            for match in find_secrets(text):
                self._found.add(secret := text[match.start : match.end])
                # By line, since a diff puts a sign before each line of a private key.
                for line in map(str.strip, secret.splitlines()):
                    if len(line) >= _MIN_REPEATED_LENGTH and line not in self._kinds:
                        self._kinds[line], self._pattern = match.kind, None

    def mask(self, value: T) -> T:
        """Return a text, or a message or tool call, with every string in it masked."""
        masked: T = self._mask(value)
        return masked

    def _mask(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._mask_text(value)
        if isinstance(value, msgspec.Struct):
            names = (name for name in value.__struct_fields__ if name not in _NOT_TEXT)
            changes = {name: self._mask(getattr(value, name)) for name in names}
            if isinstance(value, Message) and changes["text"] != value.text:
                # A masked copy must never replace the stored text, should it be imported.
                changes |= {"partial": True, "pasted": ()}
            return msgspec.structs.replace(value, **changes)
        if isinstance(value, dict):
            return {self._mask(key): self._mask(item) for key, item in value.items()}
        return type(value)(map(self._mask, value)) if isinstance(value, list | tuple) else value

    def _mask_text(self, text: str) -> str:
        text = mask_secrets(text)
        if not self._kinds:
            return text
        if self._pattern is None:
            longest_first = sorted(self._kinds, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(re.escape, longest_first)))
        text = self._pattern.sub(lambda match: f"[masked {self._kinds[match[0]]}]", text)
        if text.endswith("…"):  # a title may have been cut in the middle of one
            for secret, kind in self._kinds.items():
                start = text.rfind(secret[:_MIN_REPEATED_LENGTH])
                if start >= 0 and secret.startswith(text[start:-1]):
                    return f"{text[:start]}[masked {kind}]…"
        return text


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
