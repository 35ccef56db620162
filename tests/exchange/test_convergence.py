"""Three machines, each with its own replica of the folder, between which files travel badly."""

import random
import shutil

import pytest

from tests.exchange.machines import Machine, files_holding

STEPS = 45


def deliver(sender, receiver, rng=None):
    """Copy a machine's subfolder to another replica; with `rng`, only parts of some files."""
    if not (sender.data / "exchange.json").exists():
        return
    source = sender.subfolder()
    target = receiver.folder / source.name
    target.mkdir(parents=True, exist_ok=True)
    for path in sorted(target.iterdir()):
        if not (source / path.name).exists() and not (rng and rng.random() < 0.5):
            path.unlink()
    for path in sorted(source.iterdir()):
        data, copy = path.read_bytes(), target / path.name
        fate = rng.choice(["whole", "whole", "late", "half", "padded", "lost"]) if rng else "whole"
        half = data[: int(len(data) * rng.random())] if rng else data
        if fate == "lost":
            copy.unlink(missing_ok=True)
        elif fate != "late":
            data = {"whole": data, "half": half, "padded": half.ljust(len(data), b"\0")}[fate]
            if not copy.exists() or copy.read_bytes() != data:
                copy.write_bytes(data)


def seen(machine):
    """Return what a user sees: the export, `now`, the marks and the facts."""
    with machine.open() as memory:
        export = [(m.id, m.ts, m.text, m.session, m.forgotten) for m in machine.messages()]
        return {
            "export": export,
            "now": memory.topics.recent(limit=0).topics,
            "marks": memory.topics.marks(),
            "facts": [fact.as_json() for fact in memory.facts.store().all()],
            "originals": machine.originals(),
        }


def act(machine, rng, step, said, secrets):
    action = rng.choice(["say", "say", "say", "mark", "topic", "fact", "edit", "forget", "wipe"])
    if action == "say":
        said.append(f"note {step} from {machine.name} on the key zq{step:03}x")
        session = f"{machine.name}-{rng.randrange(2)}"
        machine.say(said[-1], session=session, second=step)
        return
    if action == "wipe":
        shutil.rmtree(machine.data / rng.choice(["index", "state"]), ignore_errors=True)
        return
    with machine.open() as memory:
        memory.ingest.sync()
        messages = [m for m in machine.messages() if "zq" in m.text]
        facts = memory.facts.store().all()
        if action == "topic":
            memory.topics.add(f"topic {step}")
        elif action == "edit" and facts:
            store, fact = memory.facts.store(), rng.choice(sorted(facts, key=lambda f: f.text))
            rng.choice([store.remove, store.restore, lambda id: store.pin(id, True)])(fact.id)
        elif not messages:
            return
        elif action == "mark":
            memory.topics.set_mark(
                rng.choice(messages[:3]).id, rng.choice(["priority", "done", None])
            )
        elif action == "fact":
            message = rng.choice(messages)
            memory.facts.add(message.text, message_id=message.id)
        elif action == "forget":
            message = rng.choice(messages)
            secrets.append(message.text.split()[-1])
            what = {"ids": [message.id]} if rng.random() < 0.5 else {"text": secrets[-1]}
            memory.privacy.forget(memory.privacy.plan_forget(**what))


@pytest.mark.parametrize("seed", range(6))
def test_three_machines_converge(tmp_path, seed):
    rng, said, secrets = random.Random(seed), [], []
    machines = [Machine(tmp_path, name, tmp_path / f"replica-{name}") for name in "abc"]
    for step in range(STEPS):
        machine, other = rng.sample(machines, 2)
        act(machine, rng, step, said, secrets)
        if rng.random() < 0.6:
            machine.sync()
            deliver(machine, other, rng)
    for _ in range(3):
        for machine in rng.sample(machines, 3):
            machine.sync()
            for other in machines:
                if other is not machine:
                    deliver(machine, other)

    first, *others = map(seen, machines)
    for other in others:
        assert other == first
    texts = [row[2] for row in first["export"]]
    assert [text for text in said if text.split()[-1] not in secrets] == [
        text for text in texts if "zq" in text
    ]
    for machine in machines:
        report = machine.sync()
        assert (report.added, report.sent, report.behind) == (0, 0, [])
        for secret in secrets:
            assert files_holding(machine.data, secret) == []
            assert files_holding(machine.folder, secret) == []
