"""Gemini's activity in a Google Takeout export."""

from indexing.sources.spec import Confidence, JsonObject, SourceSpec


def is_gemini_activity(fields: JsonObject) -> bool:
    """Return True for an activity of Gemini, whose name is part of every translation."""
    product = f"{fields.get('header')} {fields.get('products')}"
    return "title" in fields and "time" in fields and ("Gemini" in product or "Bard" in product)


def _sniff_text(text: str) -> Confidence:
    """Recognise the HTML form, so that its refusal can say how to get the JSON."""
    is_activity = "mdl-" in text and "<title>My Activity" in text
    return Confidence.LIKELY if is_activity else Confidence.NONE


SPEC = SourceSpec(
    name="gemini-takeout",
    assistant="Gemini",
    reader=f"{__name__}.reader",
    sniff_json=lambda fields: Confidence.CERTAIN if is_gemini_activity(fields) else Confidence.NONE,
    sniff_text=_sniff_text,
)
