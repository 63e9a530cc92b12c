"""From the user's path patterns to the paths that they cover now, since a sandbox takes no wildcards."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from pathlib import Path

from memex import paths
from memex.text.globs import split

# These folders are slow to walk, and a rule such as `**/*.pem` is not meant for the CA bundles in them.
_UNSEARCHED = frozenset(
    {".git", "node_modules", "site-packages", "__pycache__", ".cache", ".mypy_cache", "proc", "sys"}
)
_DEPTH_OUTSIDE = 2
"""How many folders down `**` is always followed outside the project."""
_DEEPER_OUTSIDE = 2000
"""How many deeper folders it is followed into, under a folder that the pattern names."""

_Glob = tuple[str, ...]


def expand(patterns: Sequence[str], root: Path) -> list[Path]:
    """The outermost paths that the absolute globs match. One without wildcards is given even if it is absent."""
    found: list[str] = []
    by_start: dict[str, set[_Glob]] = {}
    for pattern in patterns:
        start, rest = split(pattern)
        by_start.setdefault(os.path.realpath(start), set()).add(rest)
    for start, globs in by_start.items():
        found += _walk(start, globs, f"{str(root).rstrip('/')}/")
    return [Path(path) for path in dict.fromkeys(found)]


def _walk(start: str, globs: set[_Glob], root: str) -> Iterator[str]:
    """Nearest folders first. Each is queued with what remains of the patterns there."""
    # The home folder and the whole disk hold the system's CA bundles, and are too large to search at every run.
    spare = 0 if start in ("/", os.path.realpath(paths.home())) else _DEEPER_OUTSIDE
    queue = deque([(start, globs, 0)])
    while queue:
        folder, globs, depth = queue.popleft()
        for glob in list(globs):
            while glob[:1] == ("**",):
                globs = globs | {glob := glob[1:]}
        if () in globs:
            yield folder
            continue
        deep = {glob for glob in globs if glob[0] == "**"}
        named = [(_matcher(glob[0]), glob[1:]) for glob in globs - deep]
        any_name = _matcher(*sorted(glob[0] for glob in globs - deep))
        for entry in _entries(folder):
            rest = {tail for name, tail in named if name.match(entry.name)} if any_name.match(entry.name) else set()
            if deep and entry.is_dir(follow_symlinks=False):
                path, is_searched = f"{entry.path}/", entry.name not in _UNSEARCHED
                if root.startswith(path) or (is_searched and (path.startswith(root) or depth < _DEPTH_OUTSIDE)):
                    rest |= deep
                elif is_searched and spare:
                    rest, spare = rest | deep, spare - 1
            if rest:
                queue.append((entry.path, rest, depth + 1))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        return list(os.scandir(folder))
    return []


@lru_cache(maxsize=512)
def _matcher(*names: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, names)))
