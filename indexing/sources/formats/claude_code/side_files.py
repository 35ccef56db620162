"""Read the files that Claude Code and Claude Desktop keep beside a transcript."""

from indexing.sources.inputs import SourceInput, folder_of, side_file
from indexing.sources.readers.json_lines import parse_object
from indexing.sources.readers.json_values import as_list, as_string, render


def large_result(source: SourceInput, session: str, name: str) -> bytes | None:
    """Read a file from a session's `tool-results` folder, if it exists."""
    own, folder = source.location.name.partition(".jsonl")[0], folder_of(source.location)
    for _ in range(5):  # subagents lie up to four folders below their session
        for holder in (own, session):
            if (data := side_file(folder, holder, "tool-results", name)) is not None:
                return data
        folder = folder_of(folder)
    return None


def subagent_description(source: SourceInput) -> str | None:
    """Return the content of a subagent's `.meta.json`, as text."""
    location = source.location
    data = side_file(folder_of(location), location.name.partition(".jsonl")[0] + ".meta.json")
    if not data:
        return None
    try:
        return render(parse_object(data))
    except ValueError:
        return data.decode("utf-8", "surrogateescape")


def desktop_session(source: SourceInput) -> tuple[str | None, str | None]:
    """Return the title and folder of a Claude Desktop session, whose `cwd` is only a sandbox."""
    if "local_" not in source.name:
        return None, None
    folder = source.location
    for _ in range(8):
        folder = folder_of(folder)
        if folder.name.startswith("local_") and (
            data := side_file(folder_of(folder), f"{folder.name}.json")
        ):
            try:
                fields = parse_object(data)
            except ValueError:
                break
            chosen = next(iter(as_list(fields.get("userSelectedFolders"))), None)
            return as_string(fields.get("title")), as_string(chosen)
    return None, None
