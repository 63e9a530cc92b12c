"""Wildcards over commands, paths and host names, as permission rules and exclusions write them."""

import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase, translate
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit


def literal(text: str | Path) -> str:
    """A glob that matches only `text`, such as a folder named `[id]`."""
    return re.sub(r"[*?[]", r"[\g<0>]", str(text))


def command_matches(pattern: str, command: str) -> bool:
    """`*` is any text and `\\*` a star. A final ` *` also matches nothing: `ls *` covers `ls`, but not `lsof`."""
    return _command_regex(pattern).match(command) is not None


@lru_cache(maxsize=4096)
def _command_regex(pattern: str) -> re.Pattern[str]:
    glob = "*".join(literal(piece.replace("\\*", "*")) for piece in re.split(r"(?<!\\)\*", pattern))
    return re.compile("|".join(map(translate, [glob, glob[:-2]] if glob.endswith(" *") else [glob])))


def path_matches(pattern: str, path: Path) -> bool:
    """Whether the absolute glob covers `path` or a folder above it, by name or through symlinks.

    `*`, `?` and `[…]` stay within one name; `**` is any number of folders.
    """
    if "\0" in f"{pattern}{path}":
        return False
    parts = Path(os.path.normpath(pattern)).parts
    fixed = list(takewhile(lambda part: not re.search(r"[*?[]", part), parts))
    resolved = Path(literal(os.path.realpath(Path(*fixed)))).parts
    globs = {parts, (*resolved, *parts[len(fixed) :])}
    names = {Path(os.path.abspath(path)).parts, Path(os.path.realpath(path)).parts}
    return any(_covers(glob, name) for glob in globs for name in names)


def _covers(glob: Sequence[str], names: Sequence[str]) -> bool:
    glob, names = [*map(_folded, glob)], [*map(_folded, names)]
    reached = {0}
    for part in glob:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True


def _folded(name: str) -> str:
    """An accent can be typed in two ways, and macOS also ignores case."""
    name = unicodedata.normalize("NFC", name)
    return name.lower() if sys.platform == "darwin" else name


def host_of(url: str) -> str:
    """The lower-case ASCII host name in a URL or a bare `host/path`; empty if there is none."""
    url = url.strip()
    try:
        return _ascii_host(unquote(urlsplit(url if re.match(r"[\w+.-]+://", url) else f"//{url}").hostname or ""))
    except ValueError:
        return ""


def host_matches(pattern: str, url: str) -> bool:
    """`example.com` is that host alone; `*.example.com` is every host under it."""
    return fnmatchcase(host_of(url), host_of(pattern))


def _ascii_host(host: str) -> str:
    try:
        return (host if host.isascii() else host.encode("idna").decode()).lower().rstrip(".")
    except UnicodeError:
        return host.lower()
