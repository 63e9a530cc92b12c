"""The usual shape of a host: a package with `hooks`, `setup` and `permissions` modules, each loaded on first use."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from memex.hosts.events import Event, Json, Reply

if TYPE_CHECKING:
    from memex.hosts.plan import Finding, Plan, Target
    from memex.permissions import Permissions


class PackagedHost:
    """A subclass, in the package's `__init__`, adds the facts about its host."""

    output_cap: int

    def would_show(self, size: int, failed: bool) -> int:
        return min(size, self.output_cap)

    def plan(self, target: "Target") -> "Plan":
        return cast("Plan", self._module("setup").plan(target))

    def check(self, target: "Target") -> "list[Finding]":
        return cast("list[Finding]", self._module("setup").check(target))

    def parse(self, event: str, payload: Json) -> Event | None:
        return cast("Event | None", self._module("hooks").parse(event, payload))

    def render(self, event: Event, reply: Reply) -> Json | None:
        return cast("Json | None", self._module("hooks").render(event, reply))

    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions":
        return cast("Permissions", self._module("permissions").load(root, cwd, mode))

    def _module(self, name: str) -> Any:
        return importlib.import_module(f"{type(self).__module__}.{name}")
