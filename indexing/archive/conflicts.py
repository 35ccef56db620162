"""Recognizing the conflict copies that file syncers leave beside day files and journals.

A journal's own name must be of lower-case letters and underscores, or it reads as a copy.
"""

import os
import re
from contextlib import suppress

_DATE = r"\d{4}-\d\d-\d\d"
_MARK = r"""(?:
    \.sync-conflict-\d{8}-\d{6}(?:-\w+)?   # Syncthing
  | _conflict-\d{8}-\d{6}                  # ownCloud, older Nextcloud
  | \ ?\(.+\)                              # Dropbox, Nextcloud, Google Drive, in any language
  | \ \d+                                  # iCloud
  | -.+                                    # OneDrive adds the computer's name
)"""
_COPY = rf"({_DATE}|[a-z_]+?){_MARK}(?:[ .(_-].*)?"


def copied_name(name: str) -> str | None:
    """Return the day or journal that a file name, without its suffix, is a conflict copy of."""
    if name.isidentifier() or (len(name) == len("2026-12-16") and name[4::3] == "--"):
        return None  # lmem's own names, for which no command should compile the pattern
    match = re.fullmatch(_COPY, name, re.VERBOSE)
    return match[1] if match else None


def conflict_copies(folder: str, suffix: str = ".jsonl") -> dict[str, str]:
    """Return the conflict copies in a folder: by path, the name that each is a copy of."""
    found = {}
    with suppress(FileNotFoundError):
        # Nearly all are days' own names, and every command asks.
        own = len("2026-12-16") + len(suffix)
        for name in [n for n in os.listdir(folder) if len(n) != own or n[4:10:3] != "--"]:
            if name.endswith(suffix) and (base := copied_name(name.removesuffix(suffix))):
                found[os.path.join(folder, name)] = base
    return dict(sorted(found.items()))
