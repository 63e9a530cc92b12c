"""The files of a folder, as git would see them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memex import paths, project
from memex.text.encoding import read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

NEVER = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox"}
)
_Rules = Sequence[tuple[str, "GitIgnoreSpec"]]


def walk(folder: Path, in_repository: Callable[[Path], Iterable[str]] | None = None) -> Iterator[str]:
    """Paths of the files under `folder` that no ignore file excludes.

    Virtual environments and other worktrees are left out, and links to folders are not followed. The files of a
    repository further down come from `in_repository`, as paths from its root.
    """
    top, git_dir = project.locate(folder)
    rules: _Rules = []
    if git_dir:
        rules = [*_rules(top, paths.config_home() / "git/ignore"), *_rules(top, git_dir / "info/exclude")]
        for parent in reversed(folder.parents):
            if parent.is_relative_to(top):
                rules = [*rules, *_rules(parent, parent / ".gitignore")]
        # Whoever names an ignored folder wants what is in it.
        if any(_is_ignored(f"{above}/", rules) for above in (folder, *folder.parents)):
            rules = []
    data = os.path.realpath(paths.data_dir())
    pending = [(str(folder), rules)]
    while pending:
        current, rules = pending.pop()
        found: list[os.DirEntry[str]] = []
        with suppress(OSError):
            found = sorted(os.scandir(current), key=lambda entry: entry.name)
        names = {entry.name for entry in found}
        if current != str(folder) and ("pyvenv.cfg" in names or (".git" in names and is_worktree(Path(current)))):
            continue
        if in_repository and current != str(folder) and ".git" in names:
            inner = (os.path.join(current, name) for name in in_repository(Path(current)))
            yield from (path for path in inner if not _is_ignored(path, rules))
            continue
        if ".gitignore" in names:
            rules = [*rules, *_rules(Path(current), Path(current, ".gitignore"))]
        for entry in found:
            if entry.name in NEVER:
                continue
            if not entry.is_dir(follow_symlinks=False):
                if not _is_ignored(entry.path, rules) and not (entry.is_symlink() and os.path.isdir(entry.path)):
                    yield entry.path
            elif entry.path != data and not _is_ignored(f"{entry.path}/", rules):
                pending.append((entry.path, rules))


def _rules(base: Path, file: Path) -> _Rules:
    try:
        lines = read_text(file).splitlines() if file.is_file() else []
    except OSError:
        return []
    if not lines:
        return []
    from pathspec import GitIgnoreSpec

    valid: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over a pattern that it cannot use
            valid += GitIgnoreSpec.from_lines([line]).patterns
    return [(os.path.join(base, ""), GitIgnoreSpec(valid))]


def _is_ignored(path: str, rules: _Rules) -> bool:
    for base, spec in reversed(rules):
        if (
            path.startswith(base)
            and path != base
            and (verdict := spec.check_file(path[len(base) :]).include) is not None
        ):
            return verdict
    return False


def is_worktree(folder: Path) -> bool:
    """True of a further worktree of some repository, which would repeat all its files."""
    with suppress(OSError):
        return b"/worktrees/" in (pointer := (folder / ".git").read_bytes()) and b"/modules/" not in pointer
    return False
