"""A made-up Claude.ai export."""

from tests.sources.logs import claude_ai
from tests.sources.samples import save


def write(home, turns):
    messages, last = [], "root"
    for turn in turns:
        for sender, offset, text in (("human", 0, turn.prompt), ("assistant", 5, turn.reply)):
            id = f"{sender}{turn.number}"
            messages.append(claude_ai(id, last, sender, 60 * turn.number + offset, text=text))
            last = id
    chat = {"uuid": "c1", "name": "Shop", "created_at": turns[0].iso(), "chat_messages": messages}
    return save(home / "Downloads/conversations.json", [chat])
