"""A made-up Aider session."""

ESTIMATED_TIMES = True


def write(home, turns):
    text = "\n# aider chat started at 2026-03-01 10:00:00\n\n> Model: gpt-4o with diff format  \n"
    for turn in turns:
        text += f"\n#### {turn.prompt}  \n\n{turn.reply}\n\n> Tokens: 2.1k sent, 9 received.  \n"
    path = home / ".aider.chat.history.md"
    path.write_text(text, encoding="utf-8")
    return path
