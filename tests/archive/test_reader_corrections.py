"""What the first readers stored is corrected, with or without the source. The logs are made up."""

import pytest
from msgspec.structs import replace

from indexing.indexed_archive import IndexedArchive
from indexing.ingest import repair_state
from indexing.message import make_id
from tests.sources.logs import (
    THREAD,
    ReadResult,
    at,
    claude,
    codex,
    codex_message,
    save,
    tool_result,
    tool_use,
)
from tests.support import exported, lmem

PASTE = '<pasted_content id="1">\nA letter\n</pasted_content id="1">'
REFUSAL = "The user doesn't want to proceed with this tool use. Here, the user said:\nuse pnpm"
WRAPPED = "# Files mentioned by the user:\n\n## a.png\n\n## My request:\nCrop it"


@pytest.mark.parametrize("sources_remain", [True, False])
def test_stored_records_are_corrected_without_duplicates(home, sources_remain):
    lines = [
        claude(0, "user", PASTE),
        {"type": "api-request-blob", "message": {"content": "A letter"}},
        claude(1, "assistant", tool_use("t", "Bash", command="npm")),
        claude(2, "user", tool_result("t", REFUSAL, is_error=True)),
    ]
    transcript = save(home / ".claude/projects/p/s1.jsonl", lines)
    turn = [codex(9, "session_meta", id=THREAD), *codex_message(9, "user", WRAPPED)]
    rollout = save(home / ".codex/sessions/rollout.jsonl", turn)
    prompt, call, result, _ = ReadResult(transcript).messages
    log = {"id": make_id("log"), "role": "system", "type": "meta", "kind": "api-request-blob"}
    old = [
        replace(prompt, text=PASTE, pasted=()),
        replace(prompt, text="message.content: A letter", pasted=(), **log),
        call,
        replace(result, text=REFUSAL),
        replace(ReadResult(rollout)["Crop it"], text=WRAPPED),
    ]
    archive = IndexedArchive()
    archive.add(old)
    state = repair_state.load(archive.layout)
    state.versions.update({"claude-code": 1, "codex": 1})
    repair_state.save(archive.layout, state)
    assert WRAPPED in [record["text"] for record in exported()]
    if not sources_remain:
        transcript.unlink()
        rollout.unlink()
    for _ in range(2):
        lmem("sync")
        records = exported()
        typed = [(r["ts"], r["text"]) for r in records if r["role"] == "user"]
        assert typed == [(at(0), "A letter"), (at(2), "use pnpm"), (at(9), "Crop it")]
        assert {record["id"] for record in records} & {m.id for m in old} == {
            m.id for m in old if m.id != log["id"]
        }
