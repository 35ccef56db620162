"""A made-up Open WebUI export."""

from tests.sources.samples import save


def write(home, turns):
    messages, parent = {}, None
    for turn in turns:
        for role, text in (("user", turn.prompt), ("assistant", turn.reply)):
            fields = {"parentId": parent, "role": role, "content": text}
            messages[parent := f"{role}{turn.number}"] = fields | {"timestamp": turn.seconds()}
    chat = {"history": {"currentId": parent, "messages": messages}}
    return save(home / "chat-export.json", [{"id": "w1", "title": "Cart", "chat": chat}])
