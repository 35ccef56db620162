"""The `lmem` command."""

import sys

_OPTIONS_WITH_VALUE = ("--data-dir", "--config", "--tz", "--now")


def main() -> None:
    options, rest = _split(sys.argv[1:])
    if rest[:1] == ["hook"] and "--help" not in rest:
        # Before click, whose usage errors exit 2: to Claude Code that means "erase the prompt".
        from lmem_tui.assistant.hook import run_hook

        run_hook(options)
        return
    from lmem_tui.cli.root import run

    run()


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
