"""Failures that a user or an agent can act on. A message is one line: the cause, then the next step."""


class MemexError(Exception):
    """Shown as it is, with no traceback."""


class BadInput(MemexError):
    """An argument or a file that memex cannot use."""


class NotFound(MemexError):
    """A ref, path or name that leads nowhere."""


class Refused(MemexError):
    """Forbidden by the user's rules, or past a limit."""


class ConfigError(MemexError):
    """A settings or rule file that cannot be read."""


class StorageError(MemexError):
    """The data folder or a database cannot be used."""


class CorruptDatabase(StorageError):
    """A database was damaged and has been set aside; opening it again gives an empty one."""
