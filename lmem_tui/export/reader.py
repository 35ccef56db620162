"""The lookups that all export formats share."""

from collections.abc import Iterable
from typing import TypeVar

from indexing.facade.timeline import ToolCall
from indexing.memory import Memory, MessageRef, SessionRow
from indexing.message import Message
from lmem_tui.export.masking import SecretMasker

T = TypeVar("T")
StoredMessage = tuple[MessageRef, Message]


class ExportReader:
    """Reads what an export needs besides its messages, masked if `masker` is given."""

    def __init__(self, memory: Memory, masker: SecretMasker | None = None) -> None:
        self.zone = memory.settings.zone
        self.attachments = memory.attachments
        self._memory = memory
        self._masker = masker

    def masked(self, value: T) -> T:
        return self._masker.mask(value) if self._masker else value

    def sessions(self, ids: Iterable[int], /) -> list[SessionRow]:
        return self.masked(self._memory.timeline.sessions(ids))

    def calls(self, messages: Iterable[Message]) -> dict[str, ToolCall]:
        return self.masked(self._memory.sessions.calls(messages))
