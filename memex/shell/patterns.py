"""Wildcards over commands and host names, as permission rules and exclusions write them."""

import glob
import re
from fnmatch import fnmatchcase, translate
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit


def literal(text: str | Path) -> str:
    """A glob that matches only `text`, such as a folder named `[id]`."""
    return glob.escape(str(text))


def command_matches(pattern: str, command: str) -> bool:
    """`*` is any text and `\\*` a star. A final ` *` also matches nothing: `ls *` covers `ls`, but not `lsof`."""
    return _command_regex(pattern).match(command) is not None


@lru_cache(maxsize=4096)
def _command_regex(pattern: str) -> re.Pattern[str]:
    whole = "*".join(literal(piece.replace("\\*", "*")) for piece in re.split(r"(?<!\\)\*", pattern))
    return re.compile("|".join(map(translate, [whole, whole[:-2]] if whole.endswith(" *") else [whole])))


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
