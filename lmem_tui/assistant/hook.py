"""One Claude Code hook event. Whatever happens, the session goes on unharmed."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexing.indexed_archive import IndexedArchive

MAX_EVENT_BYTES = 32 << 20
GIVE_UP_SECONDS = 12
# How long each event may spend archiving; the rest is left to the next writer. SessionEnd keeps
# within Claude Code's default of 1.5 s, for settings that `lmem setup` did not write.
ARCHIVE_SECONDS = {"UserPromptSubmit": 0.3, "SessionStart": 0.5, "SessionEnd": 0.7}
USUAL_ARCHIVE_SECONDS = 5.0
BRIEFED = ("SessionStart", "UserPromptSubmit")


def run_hook(options: dict[str, str]) -> None:
    """Ends the process. Collecting garbage and tearing down would cost a tenth of its time."""
    gc.disable()
    hook = _Hook(options)
    watchdog = threading.Timer(GIVE_UP_SECONDS, hook.give_up)
    watchdog.daemon = True
    watchdog.start()
    with hook.guarded():
        hook.run()
    os._exit(0)


class _Hook:
    def __init__(self, options: dict[str, str]) -> None:
        self._options = options
        self._name = "unknown"

    def run(self) -> None:
        if sys.stdin.isatty():
            print("lmem: hook reads an event from Claude Code; see `lmem setup`", file=sys.stderr)
            return
        event = _read_event()
        self._name = _text(event, "hook_event_name")[:40]

        from indexing.indexed_archive import IndexedArchive
        from indexing.settings import load_settings

        settings = load_settings(*map(self._options.get, ("data_dir", "config", "tz", "now")))
        with IndexedArchive(settings) as memory:
            # A full disk stops the archiving, but not the remembering.
            with self.guarded():
                self._archive(memory, event)
            if self._name in BRIEFED:
                self._brief(memory, event)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 - any fault is only logged
            self._log(error)

    def give_up(self) -> None:
        """Stopping anywhere is safe: the archive is written to survive a crash."""
        self._log(TimeoutError(f"gave up after {GIVE_UP_SECONDS} seconds"))
        os._exit(0)

    def _log(self, error: BaseException) -> None:
        # Even a broken installation, which cannot import this, must exit 0.
        with suppress(Exception):
            from lmem_tui.assistant.hook_log import log_fault

            log_fault(self._options.get("data_dir"), self._name, error)

    def _archive(self, memory: "IndexedArchive", event: dict[str, Any]) -> None:
        from lmem_tui.assistant.transcript_tail import only_prompt_is_new, wait_for_reply

        path = os.path.expanduser(_text(event, "transcript_path"))
        if not os.path.isfile(path):  # a new session has none yet
            return
        if self._name == "Stop" and (reply := _text(event, "last_assistant_message").strip()):
            wait_for_reply(path, reply)
        if self._name == "UserPromptSubmit" and memory.with_index_recovery(
            lambda: only_prompt_is_new(memory, path, _text(event, "prompt")), rebuild=False
        ):
            return
        if self._name not in BRIEFED:
            gc.enable()  # this may be a long read
        seconds = ARCHIVE_SECONDS.get(self._name, USUAL_ARCHIVE_SECONDS)
        memory.archive_transcript(path, seconds=seconds)

    def _brief(self, memory: "IndexedArchive", event: dict[str, Any]) -> None:
        from indexing.facts.store import FactStore
        from indexing.ingest.source_changes import pending
        from indexing.llm_context import build_hook_context
        from indexing.records import dumps
        from lmem_tui.assistant.sent_cache import SentContextCache

        config, session = memory.settings.config.assistant, _text(event, "session_id")
        told = SentContextCache(memory.layout, session)
        # A start follows a compaction or a clearing, so the model may have lost every block.
        starting = self._name == "SessionStart"
        known = frozenset() if starting else told.read()
        briefing = memory.with_index_recovery(
            lambda: build_hook_context(
                memory,
                "" if starting else _text(event, "prompt"),
                session=session or None,
                project=None if config.all_projects else _project(memory, event),
                budget=config.hook_budget,
                known=known,
                behind=bool(pending(memory.layout)),
            ),
            rebuild=False,
        )
        output = {"hookEventName": self._name, "additionalContext": briefing.text}
        sys.stdout.buffer.write(dumps({"hookSpecificOutput": output}) + b"\n")
        sys.stdout.buffer.flush()
        if briefing.given != known:
            told.write(briefing.given)
        if starting:
            told.drop_old_sessions()
        FactStore(memory).use(briefing.facts)


def _read_event() -> dict[str, Any]:
    from indexing.errors import LmemError
    from indexing.records import loads

    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        while sys.stdin.buffer.read(1 << 20):  # the sender would get a broken pipe
            pass
        raise LmemError(f"the event is over {MAX_EVENT_BYTES >> 20} MB")
    try:
        event = loads(data)
    except ValueError:
        raise LmemError("the event is not JSON") from None
    if not (isinstance(event, dict) and _text(event, "hook_event_name")):
        raise LmemError('the event has no "hook_event_name"')
    return event


def _text(event: dict[str, Any], name: str) -> str:
    value = event.get(name)
    return value if isinstance(value, str) else ""


def _project(memory: "IndexedArchive", event: dict[str, Any]) -> str:
    """Where the session began, if that holds `cwd`, which follows the assistant's every `cd`."""
    cwd = _text(event, "cwd")
    session = memory.catalog.session_named(_text(event, "session_id"))
    began = session.project if session else None
    if began and (not cwd or cwd.startswith((began + "/", began + "\\"))):
        return began
    return cwd or os.getcwd()
