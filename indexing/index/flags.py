"""The bits of `messages.flags`: the part that a record plays in its turn."""

PROMPT = 1
"""The person typed it, and it opens a turn."""
REPLY = 2
"""A reply in the main thread."""
CALL = 4
RESULT = 8
FAILED = 16
"""A result that reports a failure."""
COMMAND = 32
"""A call that runs a shell command."""
EDIT = 64
"""A call or reply that changes files."""
COMMIT = 128
"""A command that runs `git commit`."""
PROGRAM_PROMPT = 256
TITLED = 512
ANSWER = 1024
"""The person typed it inside a turn, such as the reason for refusing a call."""
HIDDEN = 2048
"""Its row is in `hidden_messages`."""

OPENS_TURN = PROMPT | PROGRAM_PROMPT
# SQLite uses a partial index only for a query that repeats its condition word for word.
IS_LANDMARK = f"flags & {OPENS_TURN | EDIT | COMMIT | TITLED}"
IS_FAILED = f"flags & {FAILED}"


def has_flag(flags: int) -> str:
    """Return the SQL condition for rows with any of these flags, using an index if one fits."""
    is_landmark = not flags & ~(OPENS_TURN | EDIT | COMMIT | TITLED)
    return f"{IS_LANDMARK} AND " * is_landmark + f"flags & {flags:d}"
