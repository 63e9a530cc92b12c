"""OpenClaw has no command hooks: a plugin hands memex the whole context window."""

from memex.hosts.dialect import Dialect
from memex.hosts.events import Json

DIALECT = Dialect({}, events={})


def parse(name: str, payload: Json) -> None:
    return None
