"""Aider's chat history, of which each project has its own."""

import os
from collections.abc import Iterator

from indexing.sources.filesystem import stat_file
from indexing.sources.spec import Confidence, SourceFile, SourceSpec

HISTORY_NAME = ".aider.chat.history.md"
SESSION_HEADER = "# aider chat started at "


def _configured() -> list[str]:
    path = os.path.expanduser(os.environ.get("AIDER_CHAT_HISTORY_FILE", ""))
    return [path] if os.path.isabs(path) else []


def _discover() -> Iterator[SourceFile]:
    for path in _configured():
        yield from stat_file(path, SPEC.name)


def _sniff(text: str) -> Confidence:
    if f"\n{SESSION_HEADER}" in "\n" + text:
        return Confidence.CERTAIN
    # An excerpt, or a file whose first session is long.
    lines = text.replace("\r", "").split("\n")
    has_prompt = any(line.startswith("#### ") and line.endswith("  ") for line in lines)
    has_output = any(line.startswith("> ") and line.endswith("  ") for line in lines)
    return Confidence.LIKELY if has_prompt and has_output else Confidence.NONE


SPEC: SourceSpec = SourceSpec(
    name="aider",
    assistant="Aider",
    reader=f"{__name__}.reader",
    roots=_configured,
    discover=_discover,
    project_files=(HISTORY_NAME,),
    claims_file=lambda name: name.endswith(HISTORY_NAME[1:]),
    sniff_text=_sniff,
    edits_in_replies=True,
    resume_command="aider --restore-chat-history",
)
