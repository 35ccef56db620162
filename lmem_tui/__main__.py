"""Entry point of the `lmem` command. The hook and a plain recall bypass click."""

import gc
import os
import sys

_OPTIONS_WITH_VALUE = ("--data-dir", "--config", "--tz", "--now")
_SHORT_READS = ("recall", "sessions", "show", "edits", "commands", "digest")


def main() -> None:
    gc.set_threshold(100_000)  # imports and syncs make many objects, and few cycles
    if sys.stdout is None:  # under pythonw, as the Windows service runs
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    options, rest = _split_arguments(sys.argv[1:])
    if rest[:1] == ["hook"] and "--help" not in rest:
        # Before click, whose usage errors exit 2: to Claude Code that means "erase the prompt".
        from lmem_tui.assistant.hook import run_hook

        run_hook(options)
        return
    if rest and rest[0] in _SHORT_READS and "no_sync" not in options:
        from indexing.facade.early_scan import start_early_scan

        start_early_scan(options.get("data_dir"))
    words = [word for word in rest[1:] if word != "--json"]
    if sys.argv[1:2] == ["recall"] and words and not any(word.startswith("-") for word in words):
        _recall_without_click(" ".join(words), as_json="--json" in rest)
    from lmem_tui.cli.root import run

    run()


def _recall_without_click(query: str, *, as_json: bool) -> None:
    """Run a plain recall and exit. Loading click and tearing down would add a fifth to it."""
    from lmem_tui.cli.output import run_guarded

    def recall() -> None:
        from lmem_tui.cli.context import GlobalOptions
        from lmem_tui.cli.recall_output import DEFAULT_LIMIT, print_recall

        print_recall(GlobalOptions(), query, DEFAULT_LIMIT, as_json=as_json)

    run_guarded(recall)
    os._exit(0)


def _split_arguments(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the global options by Python name, and the command with its arguments."""
    options, rest = {}, list(arguments)
    while rest and rest[0].startswith("-"):
        name, equals, value = rest.pop(0).partition("=")
        if name in _OPTIONS_WITH_VALUE and not equals and rest:
            value = rest.pop(0)
        options[name.lstrip("-").replace("-", "_")] = value
    return options, rest


if __name__ == "__main__":
    main()
