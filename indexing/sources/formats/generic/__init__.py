"""Any JSON or CSV file of messages with a time, a role and a text, including lmem's own records."""

from indexing.sources.spec import Confidence, DuplicateRank, JsonObject, SourceSpec


def _sniff_json(fields: JsonObject) -> Confidence:
    from indexing.sources.formats.generic.columns import is_message

    if {"ts", "role", "text"} <= fields.keys():
        return Confidence.CERTAIN  # the documented fields, whatever others it has
    return Confidence.POSSIBLE if is_message(fields) else Confidence.NONE


def _sniff_text(head: str) -> Confidence:
    from indexing.sources.formats.generic.columns import is_header
    from indexing.sources.readers.csv_tables import find_header

    return Confidence.POSSIBLE if find_header(head, is_header) else Confidence.NONE


SPEC = SourceSpec(
    name="generic",
    assistant=None,
    reader=f"{__name__}.reader",
    sniff_json=_sniff_json,
    sniff_text=_sniff_text,
    repeats="respelling",
    rank=DuplicateRank.COPY,
)
