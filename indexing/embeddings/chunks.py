"""Cutting a long message into parts that the model can read whole."""

SIZE = 800  # characters: about 200 of the model's 256 tokens, in prose
MAX_CHUNKS = 1024
_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", ", ", " ")


def chunk_spans(text: str) -> list[tuple[int, int]]:
    """The parts that are not blank, cut at the strongest break in each one's second half."""
    spans: list[tuple[int, int]] = []
    start = 0
    while start < len(text) and len(spans) < MAX_CHUNKS:
        end = min(start + _size(text[start : start + SIZE]), len(text))
        if end < len(text):
            breaks = ((text.rfind(mark, (start + end) // 2, end), mark) for mark in _BREAKS)
            end = next((place + len(mark) for place, mark in breaks if place >= 0), end)
        if not text[start:end].isspace():
            spans.append((start, end))
        start = end
    return spans


def _size(ahead: str) -> int:
    """Other scripts take about a token per character, and two or three bytes."""
    return SIZE * len(ahead) // len(ahead.encode("utf-8", "surrogatepass"))
