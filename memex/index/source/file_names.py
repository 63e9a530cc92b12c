"""What a file's path says about a query: the words in it, and whether the query names it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memex.index.source.listing import MOST_FILES
from memex.index.source.question import Place
from memex.search import terms, words

ENTRY_POINTS = ("__init__", "index", "mod")
"""Such a file stands for its folder, and often only passes on the names of others."""


class PathWords(NamedTuple):
    """As stems."""

    name: tuple[str, ...]
    folders: frozenset[str]


@lru_cache(maxsize=4096)
def words_of(path: str) -> PathWords:
    *folders, name = _module(path) or ("",)
    parts = [part for word in re.findall(terms.WORD, terms.unaccent(name)) for part in terms.parts(word)]
    return PathWords(tuple(words.stem(part.lower()) for part in parts), frozenset(words.stems(" ".join(folders))))


def named(places: Sequence[Place], paths: Iterable[str]) -> tuple[dict[str, float], dict[str, int]]:
    """How surely each file is named, and the last line of it that is named, as in a traceback."""
    sureness: dict[str, float] = {}
    lines: dict[str, int] = {}
    wanted = {part for place in places for part in place.parts}
    by_name = defaultdict(list)
    for path in paths if wanted else ():
        if (module := _module(path)) and module[-1] in wanted:
            by_name[module[-1]].append(path)
    for place in places:
        fits = {
            path: fit
            for at, part in enumerate(place.parts)
            for path in by_name.get(part, ())
            if (fit := _fit(place.parts, at, path))
        }
        best = [path for path, fit in fits.items() if fit == max(fits.values())]
        for path in best:
            is_package = not fits[path][0] and _is_entry_point(path)
            sureness[path] = max(sureness.get(path, 0.0), place.weight * (0.4 if is_package else 1.0) / len(best))
            lines |= {path: place.line} if place.line else {}
    return sureness, lines


def passes_names_on(path: str) -> bool:
    """True of a package's entry point and of a header."""
    return _is_entry_point(path) or path.endswith((".h", ".d.ts", ".pyi"))


def _fit(parts: Sequence[str], at: int, path: str) -> tuple[bool, int, int] | None:
    """Whether the suffix follows `parts[at]`, how many names agree up to there, and `at`. Two must agree."""
    module = _module(path)
    count = 1
    while count < len(module) and count <= at and module[-1 - count] == parts[at - count]:
        count += 1
    rest = tuple(filter(None, re.split("[./]", path)))[len(module) :]
    has_suffix = bool(rest) and tuple(parts[at + 1 : at + 1 + len(rest)]) == rest
    return (has_suffix, count, at) if count + has_suffix >= 2 else None


def _is_entry_point(path: str) -> bool:
    return path.rpartition("/")[2].partition(".")[0] in ENTRY_POINTS


@lru_cache(maxsize=MOST_FILES)
def _module(path: str) -> tuple[str, ...]:
    """`a/b/c.py` and `a/b/c/__init__.py` as a, b, c."""
    parts = tuple(filter(None, re.split("[./]", path)))
    parts = parts[:-1] if "." in path.rpartition("/")[2].lstrip(".") else parts
    return parts[:-1] if len(parts) > 1 and parts[-1] in ENTRY_POINTS else parts
