"""Who a tool call comes from, and which folder it is about."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from memex.caller import Caller
from memex.project import holds_home, locate
from memex.session import servers


def own_folder(started_in: Path) -> Path:
    """Asked anew each time, since a process's folder follows a rename."""
    try:
        return Path.cwd()
    except FileNotFoundError:  # deleted, and perhaps made again, as by a fresh clone
        return started_in if started_in.is_dir() else Path.home()


def caller_of(platform: str | None, started_in: Path, tool: str, arguments: Mapping[str, object]) -> Caller:
    """The server stays in its folder, but an agent may since have moved to another worktree of the project."""
    cwd, told = own_folder(started_in), servers.told(tool, arguments)
    if told.cwd:
        (root, git_dir), (agents_root, agents_git_dir) = locate(cwd), locate(Path(told.cwd))
        # An editor starts a server of the user's in no project at all.
        if holds_home(root) or (git_dir and agents_git_dir == git_dir and agents_root != root):
            cwd = agents_root
    return Caller(cwd, platform, mode=told.mode, session=told.session)


def first_project(roots: Iterable[str]) -> Path | None:
    """The first of a client's roots that is a folder on this machine, other than the home folder."""
    for address in map(urlsplit, roots):
        if address.scheme == "file" and address.netloc in ("", "localhost"):
            folder = Path(os.path.realpath(unquote(address.path, errors="surrogateescape").replace("\0", "")))
            if os.path.isdir(folder) and not holds_home(folder):
                return folder
    return None
