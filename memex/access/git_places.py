"""What git must write for a commit, and what in its directory would run code outside the sandbox later."""

import os
import re
from contextlib import suppress
from pathlib import Path

from memex.project import Project

REDIRECT = "commondir"
"""git takes its settings and hooks from where this file points."""


def writable_git_dir(project: Project) -> Path | None:
    """Code can write a `.git` file that points anywhere, so a git directory counts only if it names this worktree."""
    root, git_dir = project.root, project.git_dir
    if git_dir is None or git_dir.is_relative_to(root):
        return git_dir
    own = _pointed_at(root / ".git", "gitdir:")
    if own and own.parent == git_dir / "worktrees" and _pointed_at(own / "gitdir") == root / ".git":
        return git_dir
    submodule = _setting(git_dir, "worktree")
    return git_dir if submodule and _resolved(git_dir / submodule) == root else None


def guarded(project: Project, git_dir: Path) -> list[Path]:
    """Settings, hooks and pointers to them."""
    names = (REDIRECT, "config", "config.worktree", "hooks")
    found = [repository / name for repository in _repositories(git_dir) for name in names]
    if (project.root / ".git").is_file():
        found.append(project.root / ".git")
    for worktree in _folders(git_dir / "worktrees"):
        # This worktree's pointers decide whose settings git reads. Other worktrees' stay free, so they can be removed.
        if _pointed_at(worktree / "gitdir") == project.root / ".git":
            found += [worktree / name for name in (REDIRECT, "gitdir", "config.worktree")]
        elif (worktree / "config.worktree").exists():
            found.append(worktree / "config.worktree")
    if (hooks := _setting(git_dir, "hookspath")) and _resolved(project.root / hooks) != project.root:
        found.append(project.root / os.path.expanduser(hooks))
    return found


def _repositories(folder: Path) -> list[Path]:
    """`folder` and the git directories of its submodules, whose names may hold slashes."""
    if (folder / "HEAD").is_file():
        return [folder, *_repositories(folder / "modules")]
    return [repository for inner in _folders(folder) for repository in _repositories(inner)]


def _folders(parent: Path) -> list[Path]:
    with suppress(OSError):
        return [Path(entry) for entry in list(os.scandir(parent)) if entry.is_dir(follow_symlinks=False)]
    return []


def _pointed_at(file: Path, prefix: str = "") -> Path | None:
    target = _text(file).removeprefix(prefix).strip()
    return _resolved(file.parent / target) if target else None


def _setting(git_dir: Path, key: str) -> str:
    found = re.search(rf'^\s*{key}\s*=\s*"?([^"\r\n]+)', _text(git_dir / "config"), re.MULTILINE | re.IGNORECASE)
    return found[1].strip() if found else ""


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes()).replace("\0", "") if file.is_file() else ""
    return ""


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))
