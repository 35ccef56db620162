"""Codex's prompt history. The `codex` source discovers it, after the rollouts."""

from indexing.sources.formats.codex import SPEC as CODEX
from indexing.sources.spec import Confidence, DuplicateRank, JsonObject, SourceSpec


def _sniff_json(fields: JsonObject) -> Confidence:
    matches = fields.keys() == {"session_id", "ts", "text"}
    return Confidence.LIKELY if matches else Confidence.NONE


SPEC = SourceSpec(
    name="codex-history",
    assistant="Codex",
    reader=f"{__name__}.reader",
    roots=CODEX.roots,
    sniff_json=_sniff_json,
    rank=DuplicateRank.PROMPT_HISTORY,
    mixes_projects=True,
)
