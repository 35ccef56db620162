"""A made-up Codex rollout."""

from tests.sources.logs import THREAD, codex, codex_message
from tests.sources.samples import PROJECT, save


def write(home, turns):
    lines = [codex(0, "session_meta", id=THREAD, cwd=PROJECT)]
    for turn in turns:
        lines += codex_message(60 * turn.number, "user", turn.prompt)
        lines += codex_message(60 * turn.number + 5, "assistant", turn.reply)
    name = f"rollout-2026-03-01T10-00-00-{THREAD}.jsonl"
    return save(home / ".codex/sessions/2026/03/01" / name, lines)
