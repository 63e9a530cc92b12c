"""One event, with what every handler needs to know about it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from memex import config
from memex.caller import Caller
from memex.hooks import quick
from memex.hosts.events import Event
from memex.hosts.host import Host
from memex.session import seen_records

S = TypeVar("S", bound=config.Section)


@dataclass(frozen=True)
class Hook:
    host: Host
    event: Event
    arguments: list[str]
    pid: int
    """The process that the host started, which is not this one when a server answers for it."""
    chores: list[Callable[[], object]] = field(default_factory=list)
    """Bookkeeping that the reply does not depend on. A server does it after it has answered."""

    @cached_property
    def caller(self) -> Caller:
        return Caller(self.event.cwd, self.host.id, mode=self.event.mode, session=self.event.session)

    @cached_property
    def reader(self) -> str:
        """The name of the record of what this agent was shown. Empty if none can be trusted."""
        event = self.event
        # A server that answers late may be adding this same output to the record.
        if not (event.may_refer_back and event.session) or quick.LATE in self.arguments:
            return ""
        return seen_records.name(event.session, event.agent, str(event.agent_transcript or ""))

    def count_whole_output(self) -> None:
        """Move the bytes that `quick.tally` has counted for this conversation into the stats."""
        if size := quick.take_tally(self.event.session):
            from memex.stats import counting

            counting.note_whole(self.caller, size)

    def settings(self, section: type[S]) -> S:
        return config.load(section, self.caller.project.root)

    @cached_property
    def has_server(self) -> bool:
        """Whether this agent can call memex's tools."""
        from memex.session import servers

        root, shared = self.caller.project.root, self.event.shares_server
        return not self.event.may_lack_mcp and bool(servers.serving(self.pid, self.host.id, root, shared=shared))


def command_words(command: str) -> str:
    """The same for a command in a payload and in the shell prefix, where the host has requoted and redirected it."""
    return " ".join(sorted(quick.words(command) - {"dev", "null"}))
