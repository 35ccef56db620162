"""Short labels for lists and headings. Imports nothing, so that any module can use it."""


def truncate(text: str, length: int) -> str:
    """Return the text cut to at most `length` characters, ending in an ellipsis if it was cut."""
    return text if len(text) <= length else text[: length - 1] + "…"


def project_label(path: str | None) -> str:
    """Return the last component of a project's POSIX or Windows path.

    The name is returned whole and unescaped: mask or escape it first, then truncate it.
    """
    return (path or "").replace("\\", "/").rstrip("/").rpartition("/")[2]


def common_start(words: list[str] | tuple[str, ...]) -> str:
    """Return the longest start that all the words share."""
    first, last = min(words, default=""), max(words, default="")
    return next((first[:n] for n, letter in enumerate(first) if letter != last[n]), first)
