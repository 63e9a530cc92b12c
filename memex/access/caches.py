"""The package caches that confined code may write."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from memex.access import places

_DARWIN_USER_CACHE_DIR = 65538


def existing() -> list[str]:
    home = str(Path.home())
    found = [_located(home, name) for name in places.CACHES] + places.in_variables(places.CACHE_VARIABLES)
    if sys.platform == "darwin":
        found.append(os.confstr(_DARWIN_USER_CACHE_DIR) or "")
    return [cache for cache in found if os.path.exists(cache)]


def prepare(code: str) -> None:
    """Make the caches of the tools that `code` names: a tool cannot make its own in a read-only home."""
    home, words = str(Path.home()), set(re.findall(r"[a-z]+", code[:10_000]))
    for tools, names in places.CACHES_TO_MAKE.items():
        # A wrapper such as `./gradlew` is in the project, not on the path.
        if not tools or any(tool.endswith("w") or shutil.which(tool) for tool in words.intersection(tools)):
            for name in names:
                with suppress(OSError):
                    os.makedirs(_located(home, name), mode=0o700, exist_ok=True)


def _located(home: str, name: str) -> str:
    top, _, rest = name.partition("/")
    moved = places.in_variables([places.CACHE_HOMES[top]]) if top in places.CACHE_HOMES else []
    return os.path.join(moved[0], rest) if moved else f"{home}/{name}"
