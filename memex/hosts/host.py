"""A host: the facts about it, and the modules of the package that is named after its id, loaded on first use."""

import importlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from memex.abilities import Abilities
from memex.hosts.events import Event, Json, Reply

if TYPE_CHECKING:
    from memex.hosts.dialect import Dialect
    from memex.hosts.plan import Finding, Plan, Target
    from memex.permissions import Permissions


@dataclass(frozen=True)
class Host:
    id: str
    name: str
    program: str
    abilities: Abilities
    output_cap: int
    """Bytes of a shell command's output that the host shows whole."""
    mcp_cap: int = 0
    """Those of an MCP reply, if they differ."""
    preview: int = 0
    """What it shows of longer output, if that is less than the cap."""
    failure_cap: int = 0
    tested: str = ""
    """The version that the real-host tests run, if they run this host's program."""
    runtime: str = ""
    """The host whose runtime this one embeds, and whose hooks and server it therefore installs too."""
    has_project_settings: bool = True

    @property
    def reply_cap(self) -> int:
        return self.mcp_cap or self.output_cap

    @property
    def dialect(self) -> "Dialect":
        return cast("Dialect", self._module("hooks").DIALECT)

    def last_used(self) -> float | None:
        """When the host last touched one of its `traces`: 0 if it is only installed, None if it is not here."""
        import shutil

        times = []
        for trace in self._module("places").traces():
            with suppress(OSError):
                times.append(os.stat(trace).st_mtime)
        return max(times) if times else 0.0 if shutil.which(self.program) else None

    def would_show(self, size: int, failed: bool) -> int:
        """How many bytes of a shell command's output the host shows the model without memex."""
        if failed and self.failure_cap:
            return min(size, self.failure_cap)
        return size if size <= self.output_cap else self.preview or self.output_cap

    def plan(self, target: "Target") -> "Plan":
        """The edits that wire memex in. Install, dry run, validate and uninstall all come from it."""
        return cast("Plan", self._module("setup").plan(target))

    def check(self, target: "Target") -> "list[Finding]":
        """Ways in which this host would silently ignore or undo an install that looks right."""
        return list(self._module("setup").check(target))

    def parse(self, event: str, payload: Json) -> Event | None:
        """None for a payload that memex leaves alone, such as one that another host's hook will get too."""
        return cast("Event | None", self._module("hooks").parse(event, payload))

    def render(self, event: Event, reply: Reply) -> Json | None:
        """The reply in the host's dialect. It never approves a call that the user would have been asked about."""
        return self._module("hooks").render(event, reply) or None

    def permissions(self, root: Path, cwd: Path, mode: str) -> "list[Permissions]":
        """Sets of rules that are each judged alone. `mode` is the permission mode, if a hook has reported it."""
        return list(self._module("permissions").load(root, cwd, mode))

    def _module(self, name: str) -> Any:
        return importlib.import_module(f"memex.hosts.{self.id.replace('-', '_')}.{name}")
