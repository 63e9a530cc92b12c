"""What a host's `setup.py` is given, a Target, and what it gives back: a Plan of edits, and Findings."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

Memo = dict[str, Any]
"""What an edit notes at install so that it can be undone exactly. It is stored as JSON."""

PRE_APPROVED = ("memex_read", "memex_search")
APPROVAL_NOTE = (
    "memex_read and memex_search are pre-approved: they only read the project's files and what memex has stored. "
    "The other tools ask first. Approving memex_execute, memex_execute_file or memex_batch_execute lets the agent run "
    "any code in memex's sandbox; memex_fetch_and_index, fetch any URL that your rules do not deny; memex_index, read "
    "any file that they do not deny; memex_memory, write and forget notes; memex_purge, delete stored logs and the "
    "index."
)
PORTABLE_LAUNCHER = '"$(printenv XDG_CONFIG_HOME || echo ~/.config)/memex/bin/memex"'
"""The launcher as a shell finds it on any machine. It has no `$NAME`, which some hosts would expand themselves."""
CALL_SECONDS = 86_400
"""How long a host is told to wait for an MCP call. A run has its own time-out, which must be the one that ends it."""
SKILLS = Path(__file__).parent.parent / "skills"


class Edit(Protocol):
    """A change to one file, as two pure functions of its text, which is None where there is no file."""

    @property
    def path(self) -> Path: ...

    @property
    def mode(self) -> int:
        """For a file that has to be made."""

    def apply(self, text: str | None, memo: Memo) -> str | None:
        """Applying twice changes nothing more. Raises ValueError, naming the place, for text it cannot parse."""

    def revert(self, text: str | None, memo: Memo) -> str | None:
        """Takes out only what `apply` wrote. It must also work with an empty memo, and on text never applied to."""


def hook_seconds(event: str) -> int:
    """How long a host should wait for a hook. Only a huge output or transcript takes long."""
    return 60 if event in ("posttooluse", "precompact") else 10


@dataclass(frozen=True)
class Target:
    platform: str
    launcher: Path
    """The absolute, lasting path that starts memex."""
    root: Path | None = None
    """The project, for an install that covers only it."""
    recall: bool = False
    instructions: bool = False
    """Add a line to the agent's instructions file that loads memory."""
    memos: dict[str, Memo] = field(default_factory=dict)
    """From the last install, by the path of each file."""

    @property
    def workspace(self) -> Path:
        """The project whose settings a check reads."""
        return self.root or Path.cwd()

    def hook_arguments(self, event: str) -> list[str]:
        recall = ["--recall"] if self.recall and event == "userpromptsubmit" else []
        return [str(self.launcher), "hook", event, "--platform", self.platform, *recall]

    def hook(self, event: str) -> str:
        """The shell command for a hook. It succeeds silently even after memex is deleted."""
        return f"{shlex.join(self.hook_arguments(event))} 2>/dev/null || true"

    def shared_hook(self, event: str) -> str:
        """`hook` for a file that a team commits. With `--project` it stays silent where the user has a hook too."""
        arguments = shlex.join(self.hook_arguments(event)[1:])
        return f"{PORTABLE_LAUNCHER} {arguments} --project 2>/dev/null || true" if self.root else self.hook(event)

    @property
    def shared_server(self) -> dict[str, Any]:
        """The entry among a host's MCP servers. A project's is committed, so it names no path of this machine."""
        portable = ["sh", "-c", f"exec {PORTABLE_LAUNCHER} {shlex.join(self.server[1:])}"]
        command, *arguments = portable if self.root else self.server
        return {"command": command, "args": arguments}

    @property
    def server(self) -> list[str]:
        return [str(self.launcher), "mcp", "--platform", self.platform]


@dataclass(frozen=True)
class Plan:
    edits: list[Edit]
    notes: list[str]
    """What the user should know, and last what they must still do."""
    local: list[Path] = field(default_factory=list)
    """Files inside the project that hold this machine's paths, which git must never be offered."""
    needed_until_restart: list[Path] = field(default_factory=list)
    """Files without which a host that is already running could not go on."""
    objection: Callable[[], str] = lambda: ""
    """Asks the host's own program about a file that the edits change, and names the file and its fault if any."""


@dataclass(frozen=True)
class Finding:
    text: str
    fix: str = ""
    """Empty when all is well."""
    warning: bool = False
    """memex works in spite of it."""
    awaits_user: bool = False
    """A step that only the user can take, so every new install has it."""

    @property
    def is_failure(self) -> bool:
        return bool(self.fix) and not self.warning
