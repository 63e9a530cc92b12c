"""Who a tool call comes from, and which folder it is about."""

from collections.abc import Mapping
from pathlib import Path

from memex import paths
from memex.caller import Caller
from memex.project import holds_home, locate
from memex.session import servers


def own_folder(started_in: Path) -> Path:
    """Asked anew each time, since a process's folder follows a rename."""
    try:
        return Path.cwd()
    except FileNotFoundError:  # deleted, and perhaps made again, as by a fresh clone
        return started_in if started_in.is_dir() else paths.home()


def caller_of(platform: str | None, started_in: Path, tool: str, arguments: Mapping[str, object]) -> Caller:
    """The server stays in its folder, but an agent may since have moved to another worktree of the project."""
    cwd, told = own_folder(started_in), servers.told(tool, arguments)
    if told.cwd:
        (root, git_dir), (agents_root, agents_git_dir) = locate(cwd), locate(Path(told.cwd))
        # An editor starts a server of the user's in no project at all.
        if holds_home(root) or (git_dir and agents_git_dir == git_dir and agents_root != root):
            cwd = agents_root
    return Caller(cwd, platform, mode=told.mode, session=told.session)
