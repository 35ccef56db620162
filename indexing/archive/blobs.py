"""Images and attachments, named by their hash."""

import os

from indexing.archive import files
from indexing.archive.layout import Layout


def store_blob(layout: Layout, name: str, data: bytes) -> None:
    path = os.path.join(layout.blobs, name)
    if not os.path.exists(path):
        files.make_folder(layout.blobs)
        files.replace(path, [data])
