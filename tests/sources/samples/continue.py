"""A made-up Continue session."""

from tests.sources.samples import PROJECT, save

ESTIMATED_TIMES = True


def write(home, turns):
    history = [
        {"message": {"role": role, "content": text}, "contextItems": []}
        for turn in turns
        for role, text in (("user", turn.prompt), ("assistant", turn.reply))
    ]
    folder = home / ".continue/sessions"
    save(folder / "sessions.json", [{"sessionId": "s1", "dateCreated": str(turns[0].ms())}])
    session = {"sessionId": "s1", "workspaceDirectory": f"file://{PROJECT}", "history": history}
    return save(folder / "s1.json", session)
