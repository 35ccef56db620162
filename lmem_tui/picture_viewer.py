"""Opening an attached picture in the system's viewer."""

import os
import shutil
import subprocess
import sys
from functools import cache
from tempfile import TemporaryDirectory

from indexing.errors import LmemError
from indexing.memory import Memory


def open_picture(memory: Memory, name: str) -> None:
    """Start the viewer on an attachment, which must be a raster image by its content."""
    path, media_type = memory.attachments.path(name), memory.attachments.picture_type(name)
    if not path:
        raise LmemError("that attachment is not stored in this archive")
    if not media_type:
        raise LmemError(f"only PNG, JPEG, GIF and WebP pictures are opened; the file is {path}")
    suffix = f".{media_type.removeprefix('image/')}"
    try:
        # The system picks a program by the suffix, and a transcript chose that.
        if not path.replace(".jpg", ".jpeg").endswith(suffix):
            path = shutil.copyfile(path, os.path.join(_copies().name, name[:16] + suffix))
        _start_viewer(path)
    except OSError as error:
        raise LmemError(f"cannot open {path}: {error.strerror}") from None


@cache
def _copies() -> TemporaryDirectory[str]:
    """Return a private folder that is removed when the program ends."""
    return TemporaryDirectory(prefix="lmem-pictures-", ignore_cleanup_errors=True)


def _start_viewer(path: str) -> None:
    if sys.platform == "win32":
        os.startfile(path)
        return
    # With no display, xdg-open would start a text browser on the terminal that is in use.
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    names = ["open"] if sys.platform == "darwin" else ["wslview", *["xdg-open"] * bool(has_display)]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        raise LmemError(f"no picture viewer can be reached from this terminal; the file is {path}")
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [program, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
