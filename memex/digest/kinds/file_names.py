"""Naming as many files as fit, and saying so when that is not all of them."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from memex.digest.request import joined
from memex.text.budget import fitting, plural, size

_DEEPEST = 8


def every_name(counts: Mapping[str, int], room: int, with_counts: bool) -> str | None:
    """All the paths in the plainest form that fits: whole, by folder, or by folder without counts."""
    if len(counts) > room // 2:
        return None
    whole = (f"{path} ({count})" if with_counts else path for path, count in counts.items())
    for rows in (whole, _by_folder(counts, with_counts), _by_folder(counts, False)):
        if size(text := joined(rows)) <= room:
            return text
    return None


def _by_folder(counts: Mapping[str, int], with_counts: bool) -> Iterator[str]:
    folders = defaultdict(list)
    for path, count in counts.items():
        folder, slash, name = path.removesuffix("/").rpartition("/")
        name += "/" * path.endswith("/")
        name = f'"{name}"' if " " in name else name
        folders[folder + slash or "./"].append(f"{name}({count})" if with_counts and count > 1 else name)
    return (f"{folder}: {' '.join(names)}" for folder, names in folders.items())


def some_names(counts: Mapping[str, int], room: int, is_search: bool, is_complete: bool) -> str:
    """How the paths spread over folders, and as many of their names as still fit."""
    noun = "file" if is_search else "path"
    warning = "The list is cut: {:,} of {}{} named. Read the rest before relying on it.\n"
    room -= len(warning) + 30
    spread = joined(_spread(counts, noun, room // (4 if is_search else 2)))
    room -= size(spread)
    # Shallow paths say most about a tree, and busy files most about a search.
    order = sorted(counts, key=(lambda path: -counts[path]) if is_search else (lambda path: path.count("/")))

    def names(count: int) -> str:
        return joined(_by_folder({path: counts[path] for path in order[:count]}, is_search))

    named = bisect.bisect(range(1, min(len(order), room // 2) + 1), room, key=lambda count: size(names(count)))
    return warning.format(named, "" if is_complete else "the first ", plural(len(counts), noun)) + spread + names(named)


def _spread(counts: Mapping[str, int], noun: str, room: int) -> list[str]:
    """Counts by folder, as deep as `room` allows."""
    folders = Counter(path.removesuffix("/").rpartition("/")[0] or "." for path in counts)
    rows: list[str] = []
    for depth in range(1, _DEEPEST):
        tops: Counter[str] = Counter()
        for folder, count in folders.items():
            tops["/".join(folder.split("/")[:depth])] += count
        deeper = fitting((f"{top}/ {plural(count, noun)}" for top, count in tops.most_common()), room)
        if len(deeper) < len(tops):
            return rows if len(rows) > 2 else deeper
        rows = deeper
    return rows
