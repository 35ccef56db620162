"""Separate what a command printed from the status lines that its assistant put around it."""

import re

from indexing.message import Message

# Patterns, not compiled objects: `recall` imports this module but never calls it.
_HEADER = (
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: ))?"
    r"(?:(?:Chunk ID: |Wall time: |Process (?:exited|running) with |Original token count: "
    r"|Total output lines: |Exit code: ).*\n)+Output:\n?"
    r"|(?:Error: )?Exit code:? -?\d+(?:\n|\Z)"
)
_LABELLED_OUTPUT = r"(?:Command: (?s:.*?)\nDirectory: .*\n)?(?:Output|Stdout): (?:\(empty\))?"
_FOOTER = (
    r"(?:\n(?:(?:Stderr|Error): \((?:none|empty)\)"
    r"|(?:Exit Code|Signal|Background PIDs|Process Group PGID|metadata\.\w+): .*"
    r"|<exited with exit code -?\d+>))+\s*\Z"
)
_FOOTER_LENGTH = 300
_COLOUR_CODE = r"\x1b\[[0-9;?]*[A-Za-z]"


def command_output(result: Message) -> str:
    """Return a shell result's output for display, without status lines and colour codes."""
    text = result.text
    if header := re.match(_HEADER, text):
        text = text[header.end() :]
    elif footer := re.compile(_FOOTER).search(text, max(len(text) - _FOOTER_LENGTH, 0)):
        text = text[: footer.start()]
        if "metadata." in footer[0]:
            text = re.sub(r"\Aoutput:[ \n]", "", text)
        elif label := re.match(_LABELLED_OUTPUT, text):
            text = text[label.end() :]
    if "\x1b" in text:
        text = re.sub(_COLOUR_CODE, "", text)
    return text.lstrip("\r\n").rstrip()
