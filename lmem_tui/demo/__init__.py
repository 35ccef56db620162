"""A made-up archive that ends at the present moment."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from importlib.resources import files
from random import Random

from indexing.clock import stamp
from indexing.memory import Memory
from indexing.message import (
    THINKING,
    TITLE,
    TOOL_CALL,
    TOOL_RESULT,
    Message,
    Role,
    TokenUsage,
    Type,
    make_id,
)

_ASSISTANTS = {"codex": "Codex", "gemini": "Gemini", "chatgpt": "ChatGPT"}
_SPEAKERS: dict[str, tuple[Role, Type, str | None]] = {
    "you": ("user", "text", None),
    "ai": ("assistant", "text", None),
    "thinking": ("assistant", "meta", THINKING),
    "title": ("system", "meta", TITLE),
    "call": ("assistant", "action", TOOL_CALL),
    "result": ("system", "action", TOOL_RESULT),
    "failed": ("system", "action", TOOL_RESULT),
}
_MODULES = ("basket", "invoices", "shipping", "stock", "refunds", "accounts", "reviews", "tax")
# Each is a prompt, a line before and after its edit, and the reply.
_CHORES = (
    ("Add type hints to {}.py.", "def load(path):", "def load(path: Path) -> list[Row]:",
     "`{}.py` is typed now, and the checker is content."),
    ("Is anything in {}.py unused?", "import csv, json, os", "import csv",
     "Two imports in `{}.py` were unused, so I removed them."),
    ("Cover the empty case in {}.", "return max(rows)", "return max(rows, default=None)",
     "`{}.py` returns None for empty input now."),
    ("Log slow queries in {}.", "db = connect(URL)", "db = connect(URL, log_over_ms=200)",
     "Queries in `{}` that take over 200 ms are logged with their plan."),
)  # fmt: skip


def fill_demo(memory: Memory) -> None:
    """Add the made-up conversations and facts to an archive."""
    now = memory.settings.now().astimezone(memory.settings.zone)
    written = files(__name__).joinpath("conversations.txt").read_text(encoding="utf-8")
    sessions = [*written.split("\n== ")[1:], *_chores()]
    memory.ingest.add(message for script in sessions for message in _session(script, now))
    memory.facts.extract_by_rules()
    memory.facts.add("Prefers short answers with the code first.")


def _chores() -> Iterator[str]:
    """Yield scripts of routine work, to fill the sidebar and the calendar."""
    random = Random(7)
    for days_ago in random.sample(range(2, 80), 42):
        hour = random.randrange(8, 17)
        modules = random.sample(_MODULES, random.randint(1, len(_MODULES)))
        title = f"Tidy {' and '.join(modules[:2])} (made up)"
        turns = [f"{days_ago} | {hour:02}:45 | claude-code | /srv/shop | {title}"]
        for module in modules:
            prompt, old, new, reply = (line.format(module) for line in random.choice(_CHORES))
            edit = f"file_path: /srv/shop/shop/{module}.py\nold_string: {old}\nnew_string: {new}"
            turns += [f"you\n{prompt}", f"call Edit\n{edit}", "result Edit\nSaved.", f"ai\n{reply}"]
        yield "\n@ ".join(turns)


def _session(script: str, now: datetime) -> Iterator[Message]:
    heading, *turns = script.split("\n@ ")
    days_ago, clock, source, project, title, *branch = (part.strip() for part in heading.split("|"))
    if clock.startswith("-"):  # relative to now
        moment = now - timedelta(minutes=time.fromisoformat(clock[1:]).minute)
    else:
        day = now.date() - timedelta(int(days_ago))
        moment = datetime.combine(day, time.fromisoformat(clock), now.tzinfo)
    session = make_id("demo", heading)
    open_calls: list[str] = []
    for seq, turn in enumerate([f"title\n{title}", *turns]):
        label, _, text = turn.partition("\n")
        speaker, _, tool = label.removeprefix("agent ").partition(" ")
        role, type, kind = _SPEAKERS[speaker]
        call_id = open_calls.pop() if kind == TOOL_RESULT else None
        if kind == TOOL_CALL:
            open_calls.append(call_id := f"call-{seq}")
        usage = TokenUsage(input=120, output=40 + len(text) // 3, cache_read=9000 + 700 * seq)
        moment += timedelta(seconds=200 if speaker == "you" else 17)
        yield Message(
            ts=stamp(moment.replace(microsecond=0)),
            actor="User" if speaker == "you" else _ASSISTANTS.get(source, "Claude"),
            role=role,
            type=type,
            text=text.strip(),
            model=None,
            session=session,
            id=make_id(session, seq),
            source=source,
            project=project or None,
            kind=kind,
            seq=seq,
            agent="explorer" if label.startswith("agent ") else None,
            tool=tool or None,
            call_id=call_id,
            is_error=speaker == "failed",
            git_branch=next(iter(branch), "main") if project else None,
            usage=usage if project and role == "assistant" else None,
        )
