"""Claude Code's prompt history. The `claude_code` source discovers it, after the transcripts."""

import os

from indexing.sources.formats.claude_code import SPEC as CLAUDE_CODE
from indexing.sources.spec import DuplicateRank, SourceSpec, has_keys

PASTE_PLACEHOLDER = r"\[(?:Pasted text|\.\.\.Truncated text) #(\d+)[^\]\n]*\]"

SPEC = SourceSpec(
    name="claude-code-history",
    assistant="Claude Code",
    reader=f"{__name__}.reader",
    version=2,
    sniff_json=has_keys("display timestamp"),
    roots=CLAUDE_CODE.roots,
    mixes_projects=True,
    rank=DuplicateRank.PROMPT_HISTORY,
    paste_placeholder=PASTE_PLACEHOLDER,
    side_folders=lambda path: [os.path.join(os.path.dirname(path), "paste-cache")],
)
