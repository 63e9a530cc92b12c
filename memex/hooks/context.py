"""One event, with what every handler needs to know about it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from memex import config
from memex.caller import Caller
from memex.hosts.events import Event
from memex.hosts.protocol import Host

S = TypeVar("S", bound=config.Section)


@dataclass(frozen=True)
class Hook:
    host: Host
    event: Event
    arguments: list[str]
    pid: int
    """The process that the host started, which is not this one when a server answers for it."""

    @cached_property
    def caller(self) -> Caller:
        return Caller(self.event.cwd, self.host.id, mode=self.event.mode, session=self.event.session)

    def settings(self, section: type[S]) -> S:
        return config.load(section, self.caller.project.root)

    def has_server(self) -> bool:
        """Whether this agent can call memex's tools."""
        from memex.session import presence

        root, shared = self.caller.project.root, self.event.shares_server
        return not self.event.may_lack_mcp and bool(presence.serving(self.pid, self.host.id, root, shared=shared))
