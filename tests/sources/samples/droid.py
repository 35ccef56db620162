"""A made-up Factory Droid session."""

from tests.sources.samples import PROJECT, save


def write(home, turns):
    rows = [{"type": "session_start", "id": "d1", "title": "Cart", "cwd": PROJECT}]
    for turn in turns:
        for n, (role, text) in enumerate((("user", turn.prompt), ("assistant", turn.reply))):
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            id = f"{role}{turn.number}"
            rows.append({"type": "message", "id": id, "timestamp": turn.iso(n), "message": message})
    folder = home / ".factory/sessions/-srv-shop"
    save(folder / "d1.settings.json", {"model": "m", "tokenUsage": {"inputTokens": len(turns)}})
    return save(folder / "d1.jsonl", rows)
