"""OpenClaw. It has no command hooks: a plugin hands memex the whole context window."""

from pathlib import Path
from typing import TYPE_CHECKING

from memex.abilities import Abilities
from memex.hosts.events import Dialect, Json
from memex.hosts.host import Host
from memex.hosts.openclaw import places

if TYPE_CHECKING:
    from memex.permissions import Permissions


class OpenClaw(Host):
    def parse(self, event: str, payload: Json) -> None:
        return None

    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions":
        from memex.hosts.openclaw.permissions import load

        return load(cwd)


HOST = OpenClaw(
    id="openclaw",
    name="OpenClaw",
    program="openclaw",
    tested="2026.9.6",
    traces=places.traces,
    abilities=Abilities(replace_output=True, change_input=False, rewrite_by_default=False),
    dialect=Dialect({"exec": "shell", "read": "read"}),
    # Its cap grows with the model's context window. This is the lowest.
    output_cap=16_000,
    reply_cap=16_000,
)
