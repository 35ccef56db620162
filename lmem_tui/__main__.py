"""The `lmem` command."""

import gc
import os
import sys
from contextlib import suppress

_OPTIONS_WITH_VALUE = ("--data-dir", "--config", "--tz", "--now")


def main() -> None:
    gc.set_threshold(100_000)  # imports and syncs make many objects, and few cycles
    options, rest = _split(sys.argv[1:])
    if rest[:1] == ["hook"] and "--help" not in rest:
        # Before click, whose usage errors exit 2: to Claude Code that means "erase the prompt".
        from lmem_tui.assistant.hook import run_hook

        with suppress(ImportError):  # the hook logs a broken installation itself
            _load_msgspec_quickly()
        run_hook(options)
        return
    words = [word for word in rest[1:] if word != "--json"]
    if sys.argv[1:2] == ["recall"] and words and not any(word.startswith("-") for word in words):
        _recall_at_once(" ".join(words), as_json="--json" in rest)
    from lmem_tui.cli.root import run

    run()


def _recall_at_once(query: str, *, as_json: bool) -> None:
    """The commonest call needs no parsing, and click and Python's teardown cost a fifth of it."""
    from lmem_tui.cli.output import run_guarded

    def recall() -> None:
        _load_msgspec_quickly()
        from lmem_tui.cli.context import GlobalOptions
        from lmem_tui.cli.recall_output import DEFAULT_LIMIT, print_recall

        print_recall(GlobalOptions(), query, DEFAULT_LIMIT, as_json=as_json)

    run_guarded(recall)
    os._exit(0)


def _load_msgspec_quickly() -> None:
    """It takes typing_extensions if that is installed, and needs it only for older Pythons.

    That brings in `inspect`, and costs a tenth of a whole recall or hook.
    """
    optional = "typing_extensions"
    if optional not in sys.modules:
        sys.modules[optional] = None  # type: ignore[assignment]
        try:
            import msgspec  # noqa: F401
        finally:
            del sys.modules[optional]


def _split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """The options before the command, by their Python names, and the command with its own."""
    options, rest = {}, list(arguments)
    while rest and rest[0].startswith("-"):
        name, equals, value = rest.pop(0).partition("=")
        if name in _OPTIONS_WITH_VALUE and not equals and rest:
            value = rest.pop(0)
        options[name.lstrip("-").replace("-", "_")] = value
    return options, rest


if __name__ == "__main__":
    main()
