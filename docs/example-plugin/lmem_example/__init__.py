"""An lmem source for Example, a made-up assistant."""

from indexing.sources.api import SourceSpec, env_folder, has_keys, scan_tree


def _home() -> str:
    return env_folder("EXAMPLE_HOME", "~/.example")


SPEC = SourceSpec(
    name="example",
    assistant="Example",
    reader=f"{__name__}.reader",
    roots=lambda: [_home()],
    discover=lambda: scan_tree(_home(), "example", (".jsonl",)),
    sniff_json=has_keys("chatId turnId"),
    resume_command="example --resume {}",
)
