"""What a check says."""

from typing import Literal

import msgspec

Area = Literal["archive", "index", "sources", "model", "clipboard", "hooks"]
Level = Literal["ok", "warning", "damage"]
_LISTED = 10


class DoctorFinding(msgspec.Struct, frozen=True):
    area: Area
    level: Level
    text: str
    mend: str | None = None


def shortened(findings: list[DoctorFinding]) -> list[DoctorFinding]:
    """Of findings that have the same remedy, the first few and a count."""
    groups: dict[str | None, list[DoctorFinding]] = {}
    for finding in findings:
        groups.setdefault(finding.mend, []).append(finding)
    listed = []
    for group in groups.values():
        listed += group[:_LISTED]
        if rest := group[_LISTED:]:
            listed.append(msgspec.structs.replace(rest[0], text=f"And {len(rest):,} more like it."))
    return listed
