"""Split a session of Aider's history into prompts, replies and Aider's own output.

Nothing in the file is escaped. Aider ends its own lines with two spaces, which tells them from a
reply's headings and quotes; where an editor has removed those, code fences do.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

Speaker = Literal["prompt", "reply", "output"]

_PREFIXES = ("#### ", "> ")
_MODE_LINE = "-*- "
_ENDS_REPLY = r"> (?:Tokens: [\d.,]+k? sent|Applied edit to |Commit [0-9a-f]{7} )"


def passages(lines: list[str]) -> Iterator[tuple[Speaker, str]]:
    """Yield each run of one speaker's lines, without Aider's markup."""
    for speaker, run in groupby(_classified(lines), lambda pair: pair[0]):
        text = "\n".join(line for _, line in run)
        if text.strip():
            yield speaker, text.strip("\n")


def _classified(lines: list[str]) -> Iterator[tuple[Speaker, str]]:
    marked = [n for n, line in enumerate(lines) if line.endswith("  ")]
    has_spaces = any(lines[n].startswith(_PREFIXES) for n in marked)
    fence, output_end, after_own_line = "", -1, True
    for n, line in enumerate(lines):
        is_marked = line.endswith("  ") if has_spaces else not fence
        speaker: Speaker = "reply"
        if n <= output_end or (n == 0 and line.startswith(_MODE_LINE)):
            speaker = "output"
        elif is_marked and f"{line} ".startswith("#### "):
            speaker = "prompt"
        elif f"{line} ".startswith("> ") and (
            is_marked or after_own_line or re.match(_ENDS_REPLY, line)
        ):
            speaker = "output"
            # Output of many lines has the prefix on its first, and the spaces on its last.
            if has_spaces and not is_marked and (later := bisect(marked, n)) < len(marked):
                output_end = n if lines[marked[later]].startswith(_PREFIXES) else marked[later]
        fence = _fence_after(line, fence) if speaker == "reply" else ""
        after_own_line = speaker != "reply"  # a reply begins with a blank line
        own_text = re.sub("^(?:####|>) ?", "", line).removesuffix("  ")
        yield speaker, own_text if after_own_line else line


def _fence_after(line: str, fence: str) -> str:
    """Return the code fence that is open after a line."""
    if not (found := re.match(r"\s*(`{3,}|~{3,})([^`]*)$", line)):
        return fence
    closes = found[1].startswith(fence) and not found[2].strip()
    return found[1] if not fence else "" if closes else fence
