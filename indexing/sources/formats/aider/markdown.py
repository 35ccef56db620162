"""Split a session of Aider's history into prompts, replies and Aider's own output.

Nothing in the file is escaped. Aider ends its own lines with two spaces, which tells them from a
reply's headings and quotes; where an editor has removed those, code fences do.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

Speaker = Literal["prompt", "reply", "output"]

_ENDS_REPLY = r"> (?:Tokens: [\d.,]+k? sent|Applied edit to |Commit [0-9a-f]{7} )"


def passages(lines: list[str]) -> Iterator[tuple[Speaker, str]]:
    """Yield each run of one speaker's lines, without Aider's markup."""
    for speaker, run in groupby(_classified(lines), lambda pair: pair[0]):
        text = "\n".join(line for _, line in run)
        if text.strip():
            yield speaker, text.strip("\n")


def _classified(lines: list[str]) -> Iterator[tuple[Speaker, str]]:
    has_spaces = any(line.startswith(("#### ", "> ")) and line.endswith("  ") for line in lines)
    previous: Speaker | None = "output"  # None after a blank line
    fence, continues = "", False
    for line in lines:
        is_marked = line.endswith("  ") if has_spaces else not fence
        speaker: Speaker = "reply"
        if is_marked and (line.startswith("#### ") or line == "####"):
            speaker, continues = "prompt", False
        elif continues or (previous in ("prompt", "output") and line.strip() and has_spaces):
            # A reply begins after a blank line. Output of many lines is marked only at its ends.
            speaker = "output" if continues or line.startswith(">") or is_marked else "reply"
            continues = speaker == "output" and not is_marked and bool(line.strip())
        elif (is_marked and (line.startswith("> ") or line == ">")) or re.match(_ENDS_REPLY, line):
            speaker, continues = "output", has_spaces and not is_marked
        if speaker == "reply":
            fence = _fence_after(line, fence)
            yield speaker, line
        else:
            fence = ""
            yield speaker, re.sub("^(?:####|>) ?", "", line).removesuffix("  ")
        previous = speaker if line.strip() else None


def _fence_after(line: str, fence: str) -> str:
    """Return the code fence that is open after a line."""
    if not (found := re.match(r"\s*(`{3,}|~{3,})([^`]*)$", line)):
        return fence
    closes = found[1].startswith(fence) and not found[2].strip()
    return found[1] if not fence else "" if closes else fence
