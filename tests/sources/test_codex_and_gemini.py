import zstandard

from tests.sources.logs import (
    CODEX,
    GEMINI,
    THREAD,
    ReadResult,
    at,
    codex,
    codex_item,
    codex_message,
    codex_turn,
    jsonl,
    save,
)

CHILD = "019e03b2-0000-7000-8000-000000000000"


def test_codex_pairs_its_two_copies_and_keeps_repeats(tmp_path):
    reading = ReadResult(save(tmp_path / "r.jsonl", CODEX))
    assert reading.outline == [
        ("system", "meta", "context", "<environment_context>here</environment_context>"),
        ("user", "text", None, "yes"),
        ("assistant", "meta", "thinking", "Hmm"),
        ("assistant", "action", "tool_call", "cmd:\nls\npwd"),
        ("system", "action", "tool_result", "no"),
        ("assistant", "text", None, "Done."),
        ("user", "text", None, "yes"),
    ]
    done = reading["Done."]
    assert (done.actor, done.model, done.session, done.git_branch) == (
        "Codex",
        "gpt-5",
        THREAD,
        "main",
    )
    assert (reading["no"].tool, reading["no"].is_error) == ("shell", True)


def fork(**header):
    replay = [line | {"timestamp": at(60)} for line in CODEX]
    own = [codex_turn(60, "019e03b3"), *codex_message(60, "user", "yes")]
    return [codex(60, "session_meta", id=CHILD, forked_from_id=THREAD, **header), *replay, *own]


def test_a_codex_fork_shares_its_parents_ids(tmp_path):
    parent = ReadResult(save(tmp_path / "a.jsonl", CODEX))
    child = ReadResult(save(tmp_path / "b.jsonl", fork()))
    assert child.ids[:-1] == parent.ids
    assert child.ids[-1] not in parent.ids
    assert {message.session for message in child.messages} == {CHILD}


def test_a_codex_subagent_is_only_what_follows_the_replay(tmp_path):
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": THREAD}}}
    *replayed, task = ReadResult(save(tmp_path / "b.jsonl", fork(source=spawned))).messages
    assert {(message.session, message.agent) for message in replayed} == {(THREAD, None)}
    assert (task.session, task.agent, task.typed) == (THREAD, CHILD, False)


def test_codex_ids_survive_its_migration(tmp_path):
    header = CODEX[0]
    old = [header, *codex_message(1, "user", "yes"), *codex_message(5, "user", "yes")]
    item = {"type": "UserMessage", "content": [{"type": "text", "text": "yes"}]}
    migrated = [header]
    for second in (1, 5):
        migrated += [
            codex_item(second, "user", "yes"),
            codex(second, "event_msg", kind="task_started", turn_id=f"rollout-{second}"),
            codex(second, "event_msg", kind="item_completed", item=item),
        ]
    before = ReadResult(save(tmp_path / "a.jsonl", old))
    assert before.typed == ["yes", "yes"]
    assert ReadResult(save(tmp_path / "b.jsonl", migrated)).messages == before.messages


def test_codex_prompts_in_odd_places(tmp_path):
    item, event = codex_message(1, "user", "straddles")
    lines = [
        *(CODEX[0], event, codex_turn(1, "019e03b1"), item),
        *codex_message(2, "user", "<b>mine</b>"),
        codex(3, "event_msg", kind="thread_rolled_back", num_turns=1),
        *codex_message(
            4, "user", "# Context from my IDE setup:\ntabs\n## My request for Codex:\nwhy"
        ),
    ]
    reading = ReadResult(save(tmp_path / "r.jsonl", lines))
    assert reading.typed == ["straddles", "<b>mine</b>", "why"]
    assert reading["why"].variant == "rewind"


def test_early_codex_rollouts_and_the_title_index(tmp_path):
    header = {"id": THREAD, "timestamp": at(7), "instructions": None}
    lines = [header, {"record_type": "state"}, codex_item(0, "user", "hi")["payload"]]
    (said,) = ReadResult(save(tmp_path / "r.jsonl", lines)).messages
    assert (said.text, said.ts, said.session, said.typed) == ("hi", at(7), THREAD, True)
    index = [{"id": THREAD, "thread_name": "Named", "updated_at": at(9)}]
    (title,) = ReadResult(save(tmp_path / "session_index.jsonl", index)).messages
    assert (title.kind, title.text, title.session, title.ts) == ("title", "Named", THREAD, at(9))


def test_compressed_rollouts(tmp_path):
    packed = zstandard.compress(jsonl(CODEX[:5])) + zstandard.compress(jsonl(CODEX[5:]))
    plain = ReadResult(save(tmp_path / "r.jsonl", CODEX))
    assert ReadResult(save(tmp_path / "r.jsonl.zst", packed)).messages == plain.messages
    (problem,) = ReadResult(save(tmp_path / "r.jsonl.zst", packed[:-9]), "codex").problems
    assert "cut short" in problem.reason


def test_gemini_keeps_what_was_rewound_or_masked(tmp_path):
    save(tmp_path / "shop/.project_root", "/srv/shop\n")
    reading = ReadResult(save(tmp_path / "shop/chats/session.jsonl", GEMINI))
    assert reading.outline == [
        ("user", "text", None, "read it"),
        ("assistant", "text", None, "Looking."),
        ("assistant", "action", "tool_call", "path: a.py"),
        ("system", "action", "tool_result", "print(1)"),
        ("user", "text", None, "start over"),
        ("system", "meta", "context", "<session_context>x"),
        ("system", "meta", "title", "Reading"),
    ]
    assert [m.variant for m in reading.messages if m.typed] == [None, "rewind"]
    assert reading["print(1)"].project == "/srv/shop"
    old = GEMINI[0] | {"messages": [GEMINI[1], GEMINI[4]]}
    assert ReadResult(save(tmp_path / "session.json", old)).ids == reading.ids[:4]


def test_gemini_subagents_and_expanded_prompts(tmp_path):
    expanded = GEMINI[1] | {"content": ["@a.py", "print(1)"], "displayContent": ["@a.py"]}
    reading = ReadResult(save(tmp_path / "chats/s.jsonl", [GEMINI[0], expanded]))
    assert (reading.typed, reading["print(1)"].type) == (["@a.py"], "meta")
    lines = [GEMINI[0] | {"kind": "subagent"}, GEMINI[1]]
    (task,) = ReadResult(save(tmp_path / "chats/parent/s.jsonl", lines)).messages
    assert (task.session, task.agent, task.typed) == ("parent", "s1", False)
