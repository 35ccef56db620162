"""Read shell calls: the command to paste, its exit code, and the commits that it made."""

import re
import shlex
from collections.abc import Iterator

from indexing.message import Message
from indexing.tool_calls.types import GitCommit

_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?")
_SCRIPT_FLAG = re.compile(r"-[a-z]*c|-Command|/[cC]")
# At the start of a command, so that `echo "git commit"` and `git log --grep commit` do not count.
_GIT_COMMIT = re.compile(
    r"(?:^|[;&|(])[ \t]*(?:\w+=\S*[ \t]+)*git(?:[ \t]+(?:-[Cc][ \t]+(?:\"[^\"]*\"|\S+)|--\S+))*"
    r"[ \t]+commit(?![\w-])",
    re.MULTILINE,
)
_COMMIT_LINE = re.compile(
    r"^(?:Output: )?\[(detached HEAD|\S+)(?: \([^)\n]+\))? ([0-9a-f]{7,40})\] (.*)", re.MULTILINE
)
_COMMIT_MESSAGE = re.compile(
    r"""[^\n;&|]*?\s(?:(?:-[a-z]*m\s*"\$\(cat|-F\s*-)\s*<<-?\s*\S+\n\s*(.+)"""
    r"""|(?:-[a-z]*m\s*|--message[= ])(?:"((?:[^"\\\n]|\\.)+)|'([^'\n]+)|([^\s;&|]+)))"""
)
_NO_COMMIT = re.compile(r"nothing (?:added )?to commit|no changes added|^(?:fatal|error):", re.M)
# Only the assistant's own header or footer counts: a command's output may mention any exit code.
_EXIT_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*"
    r"(?:Process exited with code|(?:Error: )?Exit code:?) (-?\d{1,10})$",
    re.MULTILINE,
)
_EXIT_FOOTER = re.compile(
    r"(?:\nExit Code: (-?\d{1,10})(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*"
    r"|\n<exited with exit code (-?\d{1,10})>"
    r'|(?:\nmetadata\.exit_code: |"metadata": ?\{"exit_code": ?)(-?\d{1,10})'
    r'(?:\nmetadata\..*|, ?"duration_seconds".*|\}\})*)\s*\Z'
)
_HEADER_STARTS = ("Command: ", "Chunk ID", "Wall time", "Process ", "Exit code", "Error: Exit")
_FOOTER_LENGTH = 200


def command_line(value: object) -> str | None:
    """Return a command as a person would type it, from a string or an argument list."""
    if not isinstance(value, list):
        return value if isinstance(value, str) and value else None
    words = list(map(str, value))
    runs_script = (
        len(words) > 2 and _SHELL.fullmatch(words[0]) and _SCRIPT_FLAG.fullmatch(words[-2])
    )
    if runs_script and all(word.startswith("-") for word in words[1:-2]):
        return words[-1]
    return shlex.join(words) or None


def exit_code(result: Message) -> int | None:
    """Return a shell result's exit code: the stored one, or else the one that its text states."""
    if result.exit_code is not None:
        return result.exit_code
    text, start = result.text, 0
    if not text.startswith(_HEADER_STARTS) and "xit" not in text[-_FOOTER_LENGTH:]:
        return None
    if text.startswith("Command: "):  # Codex repeats the command, which may have many lines
        start = text.find("\nChunk ID: ") + 1
    found = _EXIT_HEADER.match(text, start) or _EXIT_FOOTER.search(text[-_FOOTER_LENGTH:])
    return int(found[found.lastindex or 0]) if found else None


def runs_git_commit(command: str) -> bool:
    """Return True if a command line runs `git commit`."""
    return "commit" in command and _GIT_COMMIT.search(command) is not None


def commits_made(command: str, output: str, failed: bool) -> Iterator[GitCommit]:
    """Yield the commits that Git reported, or for a quiet success, those that the command names."""
    if not runs_git_commit(command):
        return
    if reported := _COMMIT_LINE.findall(output):
        yield from (GitCommit(subject.rstrip(), sha, branch) for branch, sha, subject in reported)
    elif not (failed or "--dry-run" in command or _NO_COMMIT.search(output)):
        for commit in _GIT_COMMIT.finditer(command):
            if message := _COMMIT_MESSAGE.match(command, commit.end()):
                yield GitCommit(message[message.lastindex or 0])
