"""The files of a project that git does not ignore."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from memex import paths
from memex.index.walk import NEVER, is_worktree, walk
from memex.project import Project

MOST_FILES = 200_000
_GIT_SECONDS = 20
# A repository's own settings could otherwise make git run a program.
_GIT = ("git", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
_INERT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class _EarlyGit:
    """It writes to a file. A pipe would be full, and hold git up, long before the caller comes to read it."""

    def __init__(self, root: Path) -> None:
        with ExitStack() as stack:
            self._file = stack.enter_context(tempfile.TemporaryFile())
            self._process = stack.enter_context(_start_git(root, self._file.fileno()))
            stack.callback(self._process.kill)
            self.close = stack.pop_all().close

    def output(self) -> bytes | None:
        with closing(self):
            self._process.communicate(timeout=_GIT_SECONDS)
            self._file.seek(0)
            return None if self._process.returncode else self._file.read()


class Listing:
    """Making one starts git, which then works while the caller does. Close it if `files` may not have been read."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._git: _EarlyGit | None = None
        if project.is_known and project.git_dir:
            with suppress(OSError):
                self._git = _EarlyGit(project.root)

    @cached_property
    def files(self) -> tuple[str, ...]:
        """Paths from the project's root, up to `MOST_FILES`. Some may be links, or have been deleted."""
        if not self._project.is_known:
            return ()
        root = self._project.root
        data = os.path.join(os.path.relpath(os.path.realpath(paths.data_dir()), root), "")
        found = islice(_from_git(root, self._git) if self._project.git_dir else _from_walk(root), MOST_FILES)
        return tuple(found if data.startswith("../") else (path for path in found if not path.startswith(data)))

    def close(self) -> None:
        if self._git:
            self._git.close()


def project_files(project: Project) -> tuple[str, ...]:
    return Listing(project).files


def _start_git(root: Path, output: int) -> Popen[bytes]:
    """git knows every source of ignore rules, and which ignored files are tracked all the same."""
    environment = {name: value for name, value in os.environ.items() if not _redirects_git(name)} | _INERT
    environment["GIT_CEILING_DIRECTORIES"] = str(root.parent)
    command = [*_GIT, *(f"--exclude={name}/" for name in NEVER)]
    return Popen(command, cwd=root, env=environment, stdin=DEVNULL, stdout=output, stderr=PIPE)


def _git_output(root: Path, early: _EarlyGit | None) -> bytes | None:
    """A temp folder that is missing or full fails `early`, so git is then asked again through a pipe."""
    with suppress(OSError, TimeoutExpired):
        if early and (output := early.output()) is not None:
            return output
        with _start_git(root, PIPE) as process:
            try:
                output, _ = process.communicate(timeout=_GIT_SECONDS)
            finally:
                process.kill()
        return None if process.returncode else output
    return None


def _from_walk(root: Path) -> Iterable[str]:
    return _relative(tuple(islice(walk(root, _from_git), MOST_FILES)), len(os.path.join(root, "")))


@lru_cache(maxsize=1)
def _relative(found: tuple[str, ...], start: int) -> list[str]:
    """An unchanged project gets the very same strings again, which are much quicker to compare than equal ones."""
    return [path[start:] for path in found]


def _from_git(root: Path, early: _EarlyGit | None = None) -> Iterable[str]:
    if (output := _git_output(root, early)) is None:
        return _from_walk(root)
    listed, may_be_folders = _parsed(output, has_submodules=(root / ".gitmodules").exists())
    inner = {path for path in may_be_folders if path[-1] == "/" or os.path.lexists(f"{root}/{path}/.git")}
    if not inner:
        return listed
    return chain.from_iterable(_of_inner(root, path) if path in inner else [path] for path in listed)


@lru_cache(maxsize=4)
def _parsed(output: bytes, *, has_submodules: bool) -> tuple[list[str], list[str]]:
    """All paths, and those that may be a repository. git lists one by its folder, with no slash once it is added."""
    text = os.fsdecode(output)
    listed = list(dict.fromkeys(text.split("\0")[:-1]))
    if "/pyvenv.cfg\0" in text:
        environments = tuple(path.removesuffix("pyvenv.cfg") for path in listed if path.endswith("/pyvenv.cfg"))
        listed = [path for path in listed if not path.startswith(environments)]
    return listed, [path for path in listed if has_submodules or "." not in path.rpartition("/")[2]]


def _of_inner(root: Path, path: str) -> Iterable[str]:
    if is_worktree(inner := root / path) or inner.is_symlink():
        return ()
    return (os.path.join(path, name) for name in _from_git(inner))


def _redirects_git(variable: str) -> bool:
    """Such a variable is set inside git's hooks, and names another repository or index than the folder's."""
    return variable.startswith("GIT_") and not variable.startswith("GIT_CONFIG")
