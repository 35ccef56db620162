"""Tell the person's words from a program's, in ways that hold for several assistants."""

import re

# What an assistant tells the model before the words that the person typed into a refusal.
_REFUSED = (
    r"(?:Error: )?(?:The user doesn't want to|The user rejected|Permission for this|"
    r"Plan rejected|\[Operation Cancelled\]|The user has declined to run|User denied permission|"
    r"The tool call is rejected by the user|(?:exec command|patch) rejected by user)"
)
_REFUSAL = (
    rf"(?s){_REFUSED}.{{0,600}}?"
    r"(?:[Tt]he user said|following reason for the rejection|following feedback|User feedback):\s*"
)
_AFTER_REFUSAL = r"(?s)\s*\n\n(?:Note: The user's next message|The plan is stored at|<system-rem)"

_ROLE_PROMPT = (
    r"\s*(?:You are (?:an?|the) |Your (?:task|job|role) is |Hello memory agent|<[a-z_-]{6,}>)"
)
# A hidden folder is a program's own, unless it holds checkouts that people work in.
_HIDDEN_FOLDER = r"[/\\]\.[^/\\.]"
_CHECKOUTS = r"(?i)worktree|workspace|conductor|dotfiles|[/\\]\.config[/\\]"


def is_refusal(text: str) -> bool:
    """Return True if a call's result says that the person declined it."""
    return re.match(_REFUSED, text) is not None


def split_refusal(text: str) -> tuple[str, str]:
    """Split a refused call's result into the assistant's notice and the reason that was typed."""
    if not (notice := re.match(_REFUSAL, text)):
        return text, ""
    after = re.compile(_AFTER_REFUSAL).search(text, notice.end())
    end = after.start() if after else len(text)
    return text[: notice.end()] + text[end:], text[notice.end() : end]


def is_program_prompt(text: str, folder: str | None) -> bool:
    """Return True if a program seems to have written this prompt of a session with no terminal.

    Graphical front ends start such sessions for people too, so that alone proves nothing.
    """
    folder = folder or ""
    in_own_folder = re.search(_HIDDEN_FOLDER, folder) and not re.search(_CHECKOUTS, folder)
    return bool(in_own_folder or re.match(_ROLE_PROMPT, text))
