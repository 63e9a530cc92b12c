"""A private /tmp for code that names a new path there, with the real one's entries showing through, read-only.

Each of those costs a mount, so other code does without. What a run leaves is kept for the project's later runs,
and never reaches the real /tmp.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from memex.store.retention import left_in_tmp, remove_tree
from memex_sandbox import StandIn

SHARED = Path("/tmp")
_MENTION = re.compile(r"(?:(?<![\w.~)}])|(?<=\s-\w))/tmp(?:/([\w.@+-]*)|(?![\w.-]))")
_MOST_ENTRIES = 500
"""bubblewrap's time grows with the square of its mounts."""


def new_names(code: str) -> tuple[str, ...]:
    """How each name starts that `code` may make or look for in /tmp. An empty one stands for any."""
    return tuple(name for name in set(_MENTION.findall(code)) if not name or not os.path.lexists(f"{SHARED}/{name}"))


def is_kept(path: Path, project: str) -> bool:
    """Whether `path` is one that only this project's runs see."""
    return SHARED in path.parents and os.path.lexists(left_in_tmp(project) / path.relative_to(SHARED))


@dataclass(frozen=True)
class PrivateTmp:
    stand_in: StandIn
    kept: Path
    lent: frozenset[str]

    @classmethod
    def prepare(cls, code: str, folder: Path, project: str) -> Self | None:
        """Make `folder`, with what earlier runs left under the names in `code`. None if unneeded or impossible."""
        if not (names := new_names(code)) or SHARED.is_symlink():
            return None
        try:
            if len(shown := frozenset(os.listdir(SHARED))) > _MOST_ENTRIES:
                return None
            for private in (left_in_tmp(), kept := left_in_tmp(project), folder):
                private.mkdir(mode=0o700, exist_ok=True)
            # bubblewrap would follow a link left at a mount point, so a name that the real /tmp has is not lent.
            wanted = [name for name in os.listdir(kept) if name.startswith(names) and name not in shown]
        except OSError:
            return None
        lent = frozenset(name for name in wanted if _lend(kept / name, folder / name))
        return cls(StandIn(SHARED, folder, shown), kept, lent)

    def collect(self) -> list[str]:
        """Keep what the run left, and give the names that are new."""
        folder, saved = self.stand_in.folder, set()
        with suppress(OSError):
            left = set(os.listdir(folder)) - self.stand_in.shown
            for name in self.lent - left:
                remove_tree(self.kept / name)
            saved = {name for name in left if _keep(folder / name, self.kept / name)}
        remove_tree(folder)
        return sorted(saved - self.lent)


def _lend(kept: Path, place: Path) -> bool:
    """A hard link leaves a file in place for parallel runs. A folder cannot be linked, so it is moved."""
    with suppress(OSError):
        os.link(kept, place, follow_symlinks=False)
        return True
    with suppress(OSError):
        kept.rename(place)
        return True
    return False


def _keep(left: Path, kept: Path) -> bool:
    for _attempt in range(2):
        with suppress(OSError):
            kept.parent.mkdir(mode=0o700, exist_ok=True)
            left.replace(kept)
            return True
        remove_tree(kept)
    return False
