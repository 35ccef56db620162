"""The description of a source: where its files are, how to detect them and how to read them.

Every command loads this module and every spec, so none of them may import a reader or a library.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from indexing.message import Message

ToolKind = Literal[
    "shell", "edit", "write", "read", "search", "web", "todo", "plan", "question", "subagent",
    "other",
]  # fmt: skip
JsonObject = dict[str, Any]
DatabaseSchema = Mapping[str, Set[str]]
"""The column names of each table."""


class SourceFile(NamedTuple):
    """A file or folder to read, with the size and time that change when its content does."""

    path: str
    format: str | None
    """The name of its source, or None to detect it."""
    size: int
    mtime_ns: int


class Confidence(IntEnum):
    """How sure a source is that some content is its own."""

    NONE = 0
    POSSIBLE = 1
    """The content fits, but so does that of other programs."""
    LIKELY = 2
    """It has this source's fields, which a related format may share."""
    CERTAIN = 3


class DuplicateRank(IntEnum):
    """How complete a source's records are. When two sources hold a message, the higher wins."""

    PROMPT_HISTORY = 0
    """Prompts only, timed when typed rather than when delivered."""
    COPY = 1
    TRANSCRIPT = 2


class Retention(NamedTuple):
    """An assistant's automatic deletion of its transcripts."""

    period: str
    """For display, such as "30 days"."""
    fix: str
    """A sentence that tells the user how to keep them."""


class SourceSpec(NamedTuple):
    """Everything that lmem knows about one source. See docs/adding-a-source.md."""

    name: str
    """Stored in records, hashed into ids and given to `--format`, so it never changes."""
    assistant: str | None
    """The program's display name. None for a format that any program may write."""
    reader: str
    """The module with `read(source: SourceInput) -> Iterator[SourceEvent]`, imported on use."""
    version: int = 1
    """Raised when the reader yields different records for the same input."""

    # Discovery.
    roots: Callable[[], Iterable[str]] | None = None
    """The folders to watch for changes, whether or not they exist. Originals' paths start here."""
    discover: Callable[[], Iterable[SourceFile]] | None = None
    """The files in the assistant's own folders, in reading order."""
    project_files: tuple[str, ...] = ()
    """Paths within a project, looked for in `~`, known projects and imported folders."""
    hook_files: Callable[[str], Iterable[SourceFile]] | None = None
    """The files of the session whose transcript a hook names. None if lmem installs no hooks."""
    newest_first: bool = False
    """Whether the files can be read in any order, so that a sync can start with the newest."""
    stands_alone: Callable[[str], bool] | None = None
    """Otherwise, whether this file repeats no other, so that it can be read out of turn."""

    # Walking a folder that the user names.
    home_name: str | None = None
    """The name of the assistant's own folder, in which caches and settings are skipped."""
    claims_file: Callable[[str], bool] | None = None
    """Whether a file name is this source's, although it lacks a usual log suffix."""
    expand_folder: Callable[[str, Set[str]], Iterable[SourceFile] | None] | None = None
    """Given a folder and the names in it: its sessions if it is this source's store, else None."""
    redundant_files: Callable[[Set[str], bool], Iterable[str]] | None = None
    """Given a folder's names and whether it is an assistant's home: those that only repeat."""

    # Detection.
    owns_path: Callable[[str], bool] | None = None
    """For a relative with the same content: it competes only for these paths, and wins ties."""
    sniff_json: Callable[[JsonObject], Confidence] | None = None
    """Rate one line of JSON Lines, or one top-level object of a JSON document."""
    sniff_database: Callable[[DatabaseSchema], Confidence] | None = None
    """Rate an SQLite schema. Only a source that has this is given databases."""
    sniff_folder: Callable[[str], Confidence] | None = None
    """Rate a folder that is read as one unit. Only a source that has this is given folders."""
    sniff_text: Callable[[str], Confidence] | None = None
    """Rate the first 64 KB of a file that is not JSON."""

    # Interpreting records.
    tools: Mapping[ToolKind, tuple[str, ...]] = {}
    """The source's tool names, by kind."""
    edits_in_replies: bool = False
    """The assistant applies the SEARCH/REPLACE blocks in its replies."""
    rank: DuplicateRank = DuplicateRank.TRANSCRIPT
    repeats: Literal["fork", "import", "respelling"] | None = None
    """How its files can hold a message again under a new id. See ingest/copies.py."""
    paste_placeholder: str | None = None
    """A regular expression for what stands in a `partial` prompt in place of a lost paste."""

    # The assistant and its files.
    resume_command: str | None = None
    """A shell command to run in the project's folder, with `{}` for the session's id."""
    editor_only: Callable[[list[str]], bool] | None = None
    """Given the paths of a session's originals: whether it reopens only in the editor."""
    resume_url: str | None = None
    """The conversation's web address, with `{}` for the session's id."""
    retention: Callable[[], Retention | None] | None = None
    """Read the assistant's settings. Returns None if they keep transcripts for good."""
    has_utc_timestamps: bool = False
    """Whether times stand in the files in ISO form in UTC, so a byte search can rule a file out."""
    side_folders: Callable[[str], Iterable[str]] | None = None
    """The folders that may hold more of a file's text, such as large tool results."""

    # Originals and repair. A source that writes one file for each session needs none of these.
    session_rows: Mapping[str, str] = {}
    """For a database: each table that holds a session's rows, with the column that names it."""
    session_dump: Callable[[str, str], bytes] | None = None
    """In place of `session_rows`: given a database and a session, its rows as `dump_rows` gives."""
    conversation_keys: tuple[str, ...] = ()
    """For an export of many conversations in one JSON file: the keys that may hold one's id."""
    mixes_projects: bool = False
    """Whether one file has lines of many projects, which are then left out line by line."""
    correct: "Callable[[Message], Message] | None" = None
    """Given a stored record, return it as the current version would store it. Needs no original."""
    split: "Callable[[Message], list[Message]] | None" = None
    """Given a stored record, return those that the current version makes of parts of its text."""

    def tool_kind(self, tool: str | None) -> ToolKind:
        """Return the kind of one of this source's tools."""
        return next((kind for kind, names in self.tools.items() if tool in names), "other")


def has_keys(*signatures: str) -> Callable[[JsonObject], Confidence]:
    """Return a `sniff_json` that rates an object LIKELY if it has all the keys of any signature.

    A signature is key names separated by spaces.
    """

    def sniff(fields: JsonObject) -> Confidence:
        matches = any(fields.keys() >= set(signature.split()) for signature in signatures)
        return Confidence.LIKELY if matches else Confidence.NONE

    return sniff
