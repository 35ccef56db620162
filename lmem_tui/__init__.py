"""lmem's front ends: the command line, the browser and the assistant's hook and server."""

__version__ = "0.1.0"
