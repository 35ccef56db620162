"""A made-up Codex prompt history."""

from tests.sources.logs import THREAD
from tests.sources.samples import save

PROMPTS_ONLY = True


def write(home, turns):
    lines = [{"session_id": THREAD, "ts": turn.seconds(), "text": turn.prompt} for turn in turns]
    return save(home / ".codex/history.jsonl", lines)
