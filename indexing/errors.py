"""Exceptions whose message is meant for the user."""


class LmemError(Exception):
    """An operation failed. The message names the cause and the place."""


class ConfigError(LmemError):
    """A setting, or the file that holds it, cannot be used."""


class BusyError(LmemError):
    """Another process is writing to the archive."""
