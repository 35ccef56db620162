"""A made-up Claude Code transcript."""

from tests.sources.logs import claude
from tests.sources.samples import save


def write(home, turns):
    lines = []
    for turn in turns:
        reply = [{"type": "text", "text": turn.reply}]
        lines.append(claude(2 * turn.number, "user", turn.prompt, timestamp=turn.iso()))
        lines.append(claude(2 * turn.number + 1, "assistant", reply, timestamp=turn.iso(5)))
    return save(home / ".claude/projects/-srv-shop/s1.jsonl", lines)
