"""Why a page could not be had. A message never repeats the URL: whoever shows it adds that, masked."""

from memex.errors import MemexError


class FetchError(MemexError):
    """The server answered, but not with something to read."""


class Unreachable(FetchError):
    """No answer came from the server. Only then may the cache answer."""


class ServerError(FetchError):
    """The server answered with a 5xx status. The cache is not used, since that would hide the failure."""


class Throttled(FetchError):
    """The server asks for a pause that does not fit in the time limit."""
