"""`memory.attachments`: the images and files that messages list in `blobs`."""

import os
import re
from contextlib import suppress

from indexing.facade.base import MemoryArea

_NAME = r"[0-9a-f]{64}(?:\.\w{1,16})?"
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


class AttachmentsApi(MemoryArea):
    """Finds attachments by name. A name comes from a record, so it is never trusted as a path."""

    def path(self, name: str) -> str | None:
        """Return an attachment's file, or None if it is not stored."""
        path = os.path.join(self._archive.layout.blobs, name)
        return path if re.fullmatch(_NAME, name) and os.path.isfile(path) else None

    def picture_type(self, name: str) -> str | None:
        """Return the media type of a raster image, going by its content and not its suffix."""
        if path := self.path(name):
            with suppress(OSError), open(path, "rb") as file:
                head = file.read(16)
                return next((kind for kind, x in _SIGNATURES.items() if re.match(x, head)), None)
        return None
