"""lossless-memory's day files. They are detected as generic, whose reader labels their lines."""

from indexing.sources.formats import generic
from indexing.sources.spec import DuplicateRank, SourceSpec

SPEC = SourceSpec(
    name="lossless-memory", assistant=None, reader=generic.SPEC.reader, rank=DuplicateRank.COPY
)
