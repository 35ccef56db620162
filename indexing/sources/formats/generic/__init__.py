"""Any JSON, CSV, Markdown or plain-text log of messages, including lmem's own records."""

from indexing.sources.spec import Confidence, DuplicateRank, JsonObject, SourceSpec


def _sniff_json(fields: JsonObject) -> Confidence:
    from indexing.sources.formats.generic.columns import is_message

    if {"ts", "role", "text"} <= fields.keys():
        return Confidence.CERTAIN  # the documented fields, whatever others it has
    return Confidence.POSSIBLE if is_message(fields) else Confidence.NONE


def _sniff_text(head: str) -> Confidence:
    from indexing.sources.formats.generic.columns import is_header
    from indexing.sources.formats.generic.text_logs import find_layout
    from indexing.sources.readers.csv_tables import find_header

    is_log = find_header(head, is_header) or find_layout(head)
    return Confidence.POSSIBLE if is_log else Confidence.NONE


SPEC = SourceSpec(
    name="generic",
    assistant=None,
    reader=f"{__name__}.reader",
    sniff_json=_sniff_json,
    sniff_text=_sniff_text,
    repeats="respelling",
    rank=DuplicateRank.COPY,
)
