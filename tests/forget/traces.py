"""Searching every byte that lmem wrote, with decoders that share no code with `forget`."""

import base64
import codecs
import io
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

import zstandard

from indexing.originals.store import OriginalStore


def decompressed(path):
    data = Path(path).read_bytes()
    if not data.startswith(b"\x28\xb5\x2f\xfd"):
        return data
    reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True)
    return reader.read() + b"\n" + data  # the metadata is not compressed


def readings(data, depth=4):
    """Yield the bytes, and what they say once escapes, NULs or Base64 are undone."""
    yield data
    yield data.replace(b"\0", b"")
    yield unquote_to_bytes(data)
    if depth and b"\\" in (data := data.replace(b"\0", b"")):
        escape = rb"\\(?:u[0-9a-fA-F]{4}|[\\nr\"])"
        plain = re.sub(
            escape,
            lambda m: codecs.decode(m[0], "unicode_escape").encode("utf-8", "replace"),
            data.replace(b"\\/", b"/") if b"\\\\/" not in data else data,
        )
        yield from readings(plain, depth - 1)
    unwrapped = data.replace(b"\n", b"").translate(bytes.maketrans(b"-_", b"+/"))
    for run in set(re.findall(rb"[A-Za-z0-9+/]{12,}", unwrapped)):
        for shift in range(4):
            with suppress(ValueError):
                yield base64.b64decode(run[shift:][: (len(run) - shift) // 4 * 4]).replace(
                    b"\0", b""
                )


def files_with(folder, word):
    """Return the files under a folder from which an ASCII word can be read, in any letter case."""
    wanted = word.lower().encode()
    return sorted(
        str(path.relative_to(folder))
        for path in Path(folder).rglob("*")
        if path.is_file() and any(wanted in x.lower() for x in readings(decompressed(path)))
    )


def originals_of(memory):
    """Return the content of each original, by its file's name."""
    store = OriginalStore(memory.layout)
    return {original.path.rpartition("/")[2]: store.read(original) for original in store.all()}
