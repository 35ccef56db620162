"""The archive record. Its fields and ids are a stored format: see docs/archive.md."""

from _blake2 import blake2b  # importing it through hashlib loads OpenSSL, which costs 3 ms
from typing import Any, Literal

import msgspec

Role = Literal["user", "assistant", "system"]
Type = Literal["text", "action", "meta"]

# Values of `Message.kind` that lmem acts on. Source readers may use others, such as a source's own
# name for a line of an unknown kind.
TOOL_CALL = "tool_call"
TOOL_RESULT = "tool_result"
THINKING = "thinking"
TITLE = "title"
SHARED = "shared"
RECALLED = "recalled"  # lmem's own output, echoed by a transcript: kept, never searched
PROGRAM = "program"  # a prompt that a program wrote, such as a plugin's or a warm-up
USAGE = "usage"  # a record that exists only to carry `Message.usage`
WITHDRAWN = "withdrawn"  # a better reader no longer yields it: kept, never shown or searched

# Opens every block that lmem hands to a model, so that readers can tell it from conversation.
FENCE_TAG = "lmem-history"

_new_hasher = blake2b(digest_size=10).copy  # a copy costs less than setting one up


class TokenUsage(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The tokens of one model request. `input` does not include cached tokens."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    request: str | None = None
    """Records with the same value describe one request, and only the last of them counts."""


class Message(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """One block of content, verbatim. Text may hold lone surrogates and NUL."""

    ts: str
    actor: str
    role: Role
    type: Type
    text: str
    model: str | None
    session: str | None
    id: str
    source: str
    project: str | None = None
    kind: str | None = None
    seq: int | None = None
    parent: str | None = None
    agent: str | None = None
    tool: str | None = None
    call_id: str | None = None
    is_error: bool = False
    git_branch: str | None = None
    blobs: tuple[str, ...] = ()
    variant: str | None = None
    """`edited`, `regenerated` or `rewind` where an alternative begins; `abandoned` off the path."""
    partial: bool = False
    """The source held only part of the text, so this never replaces a stored version."""
    placed: str | None = None
    """Its time on the timeline, if that differs because the session's clock went backwards."""
    supersedes: str | None = None
    shares: tuple[str, ...] = ()
    forgotten: bool = False
    extra: dict[str, Any] | None = None
    machine: str | None = None
    """The machine that first archived it."""
    cwd: str | None = None
    """A tool call's working folder, if that is not `project`."""
    exit_code: int | None = None
    usage: TokenUsage | None = None
    pasted: tuple[tuple[int, int], ...] = ()
    """The spans of a prompt's text that were pasted rather than typed."""
    input_shape: Any = None
    """What is needed besides `text` to recover a tool call's input exactly, if anything."""
    revision: int = 0
    """The version of the reader that made it. Of two versions of a record, the higher wins."""

    @property
    def typed(self) -> bool:
        """True if the user typed this message."""
        return self.role == "user" and self.type == "text"

    @property
    def unpasted_text(self) -> str:
        """The text with a line break in place of each paste: the speaker's own words."""
        text = self.text
        for start, end in reversed(self.pasted):
            text = f"{text[:start]}\n{text[end:]}"
        return text

    @property
    def is_speech(self) -> bool:
        """True for conversation text, as opposed to tool activity and metadata."""
        return self.type == "text"


def make_id(*parts: object) -> str:
    """Return a stable id from what identifies a message, such as (source, source id, block)."""
    return hashed_id("\x1f".join(map(str, parts)))


def hashed_id(joined: str) -> str:
    """Return the id for parts that are already joined with U+001F."""
    hasher = _new_hasher()
    hasher.update(joined.encode("utf-8", "surrogatepass"))
    return hasher.hexdigest()
