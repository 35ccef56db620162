"""Failures whose message is written for the person who will read it."""


class LmemError(Exception):
    """Something could not be done. The message names the cause and the place."""


class ConfigError(LmemError):
    """A setting, or the file that holds it, cannot be used."""


class BusyError(LmemError):
    """Another process is writing to the archive."""
