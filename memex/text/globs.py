"""Absolute globs over paths. A file has several names: through links, and in another case on some disks."""

import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile
from pathlib import Path


class Names:
    """The names of one path, worked out once for all the globs that are tried against it."""

    def __init__(self, path: Path | str) -> None:
        self.path = str(path).replace("\0", "")

    @cached_property
    def real(self) -> str:
        return os.path.realpath(self.path)

    @cached_property
    def all(self) -> set[str]:
        """As given and with links resolved. An accent can be typed in two ways, so each is in the composed form."""
        return {unicodedata.normalize("NFC", name) for name in (os.path.abspath(self.path), self.real)}


class Glob:
    """`*`, `?` and `[…]` stay within one name; `**` is any number of folders. A folder's match covers all in it."""

    def __init__(self, pattern: str) -> None:
        start, rest = split(pattern)
        self._starts = [f"{name.rstrip('/')}/" for name in Names(start).all]
        self._rest = [unicodedata.normalize("NFC", part) for part in rest]
        # Most paths are ruled out by lacking the longest plain piece of the pattern.
        self._needed = max(re.split(r"[*?/]|\[.*\]", "/".join(self._rest).lower()), key=len)

    def covers(self, names: Names) -> bool:
        return any(
            self._matches(name) or (self._matches(name, fold=True) and ignores_case(name))
            for name in names.all
            if self._needed in name.lower()
        )

    def _matches(self, name: str, *, fold: bool = False) -> bool:
        spell = str.lower if fold else str
        name, rest = f"{spell(name)}/", [*map(spell, self._rest)]
        starts = filter(name.startswith, map(spell, self._starts))
        return any(_reaches(rest, name[len(start) :].split("/")[:-1]) for start in starts)


def split(pattern: str) -> tuple[str, tuple[str, ...]]:
    """The folder that a glob starts from, and its parts from the first wildcard on."""
    parts = Path(os.path.normpath(pattern)).parts
    fixed = list(takewhile(lambda part: not re.search(r"[*?[]", re.sub(r"\[[*?[]\]", "", part)), parts))
    return re.sub(r"\[([*?[])\]", r"\1", str(Path(*fixed))), parts[len(fixed) :]


def ignores_case(path: str) -> bool:
    """Whether the disk that holds `path` finds a file under any letter case."""
    if sys.platform == "darwin":
        return True
    for entry in (Path(path), *Path(path).parents):
        if entry.name.lower() != entry.name.upper() and os.path.lexists(entry):
            with suppress(OSError):
                spellings = {entry.name, entry.name.swapcase()}
                is_found = os.path.lexists(entry.with_name(entry.name.swapcase()))
                return is_found and not spellings <= set(os.listdir(entry.parent))
    return False


def _reaches(glob: Sequence[str], names: Sequence[str]) -> bool:
    reached = {0}
    for part in glob:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True
