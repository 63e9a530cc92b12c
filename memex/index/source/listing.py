"""The files of a project that git does not ignore."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, PIPE

from memex import paths
from memex.index.walk import NEVER, is_worktree, walk
from memex.project import Project

MOST_FILES = 200_000
_GIT_SECONDS = 20
# A repository's own settings could otherwise make git run a program.
_GIT = ("git", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
_INERT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class Listing:
    """Making one starts git, which then works while the caller does. Close it afterwards."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._git = _start_git(project.root) if project.is_known and project.git_dir else None

    @cached_property
    def files(self) -> list[str]:
        """Paths from the project's root, up to `MOST_FILES`. Some may be links, or have been deleted."""
        if not self._project.is_known:
            return []
        root = self._project.root
        data = os.path.join(os.path.relpath(os.path.realpath(paths.data_dir()), root), "")
        return [path for path in islice(_listed_by(self._git, root), MOST_FILES) if not path.startswith(data)]

    def close(self) -> None:
        if self._git:
            with self._git:
                self._git.kill()


def project_files(project: Project) -> list[str]:
    return Listing(project).files


def _start_git(root: Path) -> subprocess.Popen[bytes] | None:
    """git knows every source of ignore rules, and which ignored files are tracked all the same."""
    environment = {name: value for name, value in os.environ.items() if not _redirects_git(name)} | _INERT
    environment["GIT_CEILING_DIRECTORIES"] = str(root.parent)
    command = [*_GIT, *(f"--exclude={name}/" for name in NEVER)]
    with suppress(OSError):
        return subprocess.Popen(command, cwd=root, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    return None


def _output(git: subprocess.Popen[bytes]) -> str | None:
    with git:
        try:
            output = git.communicate(timeout=_GIT_SECONDS)[0]
        except subprocess.TimeoutExpired:
            git.kill()
            return None
    return None if git.returncode else os.fsdecode(output)


def _from_git(root: Path) -> Iterator[str]:
    return _listed_by(_start_git(root), root)


def _listed_by(git: subprocess.Popen[bytes] | None, root: Path) -> Iterator[str]:
    """Without an answer from `git`, the folder is walked."""
    if not git or (text := _output(git)) is None:
        yield from _from_walk(root)
        return
    listed = list(dict.fromkeys(text.split("\0")[:-1]))
    if "/pyvenv.cfg\0" in text:
        environments = tuple(path.removesuffix("pyvenv.cfg") for path in listed if path.endswith("/pyvenv.cfg"))
        listed = [path for path in listed if not path.startswith(environments)]
    has_submodules = (root / ".gitmodules").exists()
    for path in listed:
        # git lists a repository inside this one by its folder alone, with no slash once that has been added.
        may_be_folder = has_submodules or "." not in path.rpartition("/")[2]
        if path[-1] != "/" and not (may_be_folder and os.path.lexists(f"{root}/{path}/.git")):
            yield path
        elif not is_worktree(inner := root / path) and not inner.is_symlink():
            yield from (os.path.join(path, name) for name in _from_git(inner))


def _from_walk(root: Path) -> Iterator[str]:
    start = len(os.path.join(root, ""))
    return (path[start:] for path in walk(root, _from_git))


def _redirects_git(variable: str) -> bool:
    """Such a variable is set inside git's hooks, and names another repository or index than the folder's."""
    return variable.startswith("GIT_") and not variable.startswith("GIT_CONFIG")
