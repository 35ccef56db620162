"""A made-up Claude Code prompt history."""

from tests.sources.samples import PROJECT, save

PROMPTS_ONLY = True


def write(home, turns):
    lines = [
        {"display": turn.prompt, "timestamp": turn.ms(), "project": PROJECT, "sessionId": "s1"}
        for turn in turns
    ]
    return save(home / ".claude/history.jsonl", lines)
