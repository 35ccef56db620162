"""The result type shared by all checks. Kept light, since front ends import it."""

from typing import Literal

import msgspec

Area = Literal["archive", "index", "sources", "model", "install", "clipboard", "hooks"]
Level = Literal["ok", "warning", "damage"]
_MAX_LISTED = 10


class DoctorFinding(msgspec.Struct, frozen=True):
    """One result of a check. `mend` is the suggested fix, named as in the JSON output."""

    area: Area
    level: Level
    text: str
    mend: str | None = None


def collapse_repeats(findings: list[DoctorFinding]) -> list[DoctorFinding]:
    """Keep the first few findings of each suggested fix, and replace the rest by a count."""
    groups: dict[str | None, list[DoctorFinding]] = {}
    for finding in findings:
        groups.setdefault(finding.mend, []).append(finding)
    listed = []
    for group in groups.values():
        listed += group[:_MAX_LISTED]
        if rest := group[_MAX_LISTED:]:
            listed.append(msgspec.structs.replace(rest[0], text=f"And {len(rest):,} more like it."))
    return listed
