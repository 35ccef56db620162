"""A made-up Cline session, and a task of its extension."""

from tests.sources.samples import PROJECT, save

ESTIMATED_TIMES = {"write_api_history"}


def say(time, kind, text="", **more):
    return {"ts": time, "type": "say", "say": kind, "text": text} | more


def task_folder(home, extension="saoudrizwan.claude-dev"):
    return home / f".config/Code/User/globalStorage/{extension}/tasks/1772359200000"


def save_task(folder, turns, first):
    items = []
    for turn in turns:
        items += [
            say(turn.ms(), "user_feedback" if items else first, turn.prompt),
            say(turn.ms(2), "completion_result", turn.reply),
        ]
    return save(folder / "ui_messages.json", items)


def write_task(home, turns):
    return save_task(task_folder(home), turns, "task")


def write_api_history(home, turns):
    history = []
    for turn in turns:
        tag = "feedback" if history else "task"
        answer = f"<attempt_completion>\n<result>{turn.reply}</result>\n</attempt_completion>"
        prompt = [{"type": "text", "text": f"<{tag}>\n{turn.prompt}\n</{tag}>"}]
        history += [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
    return save(task_folder(home) / "api_conversation_history.json", history)


def write_session(home, turns):
    messages = []
    for turn in turns:
        prompt = f'<user_input mode="act">{turn.prompt}</user_input>'
        messages += [
            {"id": f"u{turn.number}", "role": "user", "ts": turn.ms(), "content": prompt},
            {"id": f"a{turn.number}", "role": "assistant", "ts": turn.ms(2), "content": turn.reply},
        ]
    save(home / ".cline/data/sessions/s1/s1.json", {"cwd": PROJECT})
    session = {"sessionId": "s1", "agent": "lead", "messages": messages}
    return save(home / ".cline/data/sessions/s1/s1.messages.json", session)
