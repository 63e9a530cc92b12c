"""From the user's path patterns to the paths that they cover now, since a sandbox takes no wildcards."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import lru_cache
from pathlib import Path

from memex.text.globs import split

# These folders are slow to walk, and a rule such as `**/*.pem` is not meant for the CA bundles in them.
_UNSEARCHED = frozenset(
    {".git", "node_modules", "site-packages", "__pycache__", ".cache", ".mypy_cache", "proc", "sys"}
)
_DEPTH_OUTSIDE = 2
"""How many folders down `**` is followed outside the project."""

_Glob = tuple[str, ...]


def expand(patterns: Sequence[str], root: Path) -> list[Path]:
    """The outermost paths that the absolute globs match. One without wildcards is given even if it is absent."""
    found: list[str] = []
    by_start: dict[str, set[_Glob]] = {}
    for pattern in patterns:
        start, rest = split(pattern)
        by_start.setdefault(os.path.realpath(start), set()).add(rest)
    for start, globs in by_start.items():
        found += _walk(start, globs, f"{str(root).rstrip('/')}/", _DEPTH_OUTSIDE)
    return [Path(path) for path in dict.fromkeys(found)]


def _walk(folder: str, globs: set[_Glob], root: str, depth: int) -> Iterator[str]:
    """`globs` are what remains of each pattern at `folder`."""
    for glob in list(globs):
        while glob[:1] == ("**",):
            globs = globs | {glob := glob[1:]}
    if () in globs:
        yield folder
        return
    deep = {glob for glob in globs if glob[0] == "**"}
    named = [(_matcher(glob[0]), glob[1:]) for glob in globs - deep]
    any_name = _matcher(*sorted(glob[0] for glob in globs - deep))
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        rest = {tail for name, tail in named if name.match(entry.name)} if any_name.match(entry.name) else set()
        if deep and entry.is_dir(follow_symlinks=False):
            path = f"{entry.path}/"
            is_near = path.startswith(root) and entry.name not in _UNSEARCHED
            if is_near or root.startswith(path) or (depth > 0 and entry.name not in _UNSEARCHED):
                rest |= deep
        if rest:
            yield from _walk(entry.path, rest, root, depth - 1)


@lru_cache(maxsize=512)
def _matcher(*names: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, names)))
