"""Who a tool call comes from."""

from collections.abc import Mapping
from pathlib import Path

from memex.caller import Caller
from memex.project import locate
from memex.session import presence


def caller_of(platform: str | None, cwd: Path, tool: str, arguments: Mapping[str, object]) -> Caller:
    """The server's folder is fixed at start, but an agent may since have moved to another worktree of the project."""
    told = presence.told(tool, arguments)
    if told.cwd:
        (root, git_dir), (agents_root, agents_git_dir) = locate(cwd), locate(Path(told.cwd))
        # An editor starts a server of the user's in no project at all.
        if cwd in (Path.home().resolve(), Path("/")) or (git_dir and agents_git_dir == git_dir and agents_root != root):
            cwd = agents_root
    return Caller(cwd, platform, mode=told.mode, session=told.session)
