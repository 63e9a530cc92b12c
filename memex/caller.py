"""The caller of a feature: its folder, its host and its conversation."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memex import hosts
from memex.project import Project, find_project

if TYPE_CHECKING:
    from memex.permissions import Permissions


@dataclass(frozen=True)
class Caller:
    """Made anew for each call, so that changed settings and rules hold at once."""

    cwd: Path
    platform: str | None = None
    """The host whose permission rules apply; without one, those of every host found."""
    shell: bool = False
    """Replies name `memex read` and its like, not the MCP tools."""
    mode: str = ""
    """The host's permission mode as its hooks last reported it, such as `plan`."""
    session: str = ""

    @cached_property
    def project(self) -> Project:
        return find_project(self.cwd)

    @cached_property
    def permissions(self) -> "Permissions":
        return hosts.permissions(self.platform, self.project.root, self.cwd, self.mode)

    def may_see(self, project_id: str) -> bool:
        """A project id with a colon belongs to one OpenClaw user, and no one else may see what it holds."""
        return ":" not in project_id
