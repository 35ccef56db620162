"""A made-up ChatGPT export."""

from tests.sources.logs import gpt_node
from tests.sources.samples import save


def write(home, turns):
    mapping, last = {"root": {"parent": None, "message": None}}, "root"
    for turn in turns:
        for role, offset, text in (("user", 0, turn.prompt), ("assistant", 5, turn.reply)):
            id = f"{role}{turn.number}"
            mapping |= gpt_node(id, last, role, None, text, create_time=turn.seconds(offset))
            last = id
    chat = {"conversation_id": "c1", "create_time": turns[0].seconds(), "current_node": last}
    return save(home / "Downloads/conversations.json", [chat | {"mapping": mapping}])
