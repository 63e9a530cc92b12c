"""Links from one Markdown file of a bank to another: inline, by reference, and `[[wiki]]`."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

_PIECE = re.compile(
    r"(?ms)^[ ]*(?P<fence>```|~~~).*?^[ ]*(?P=fence)|(?P<ticks>`+)[^\n]+?(?P=ticks)|<!--.*?-->"
    r"|\[\[(?P<wiki>[^\s\[\]|#][^\[\]|#\n]*)(?:[|#][^\[\]\n]*)?\]\]"
    r"|\[(?P<title>(?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\((?P<inline><[^<>\n]+>|[^\s()]+(?:\([^\s()]*\)[^\s()]*)?)"
    r"(?:[ ]+[\"'][^\n)]*[\"'])?\)"
    r"|^[ ]{0,3}\[(?P<label>[^\[\]\n]+)\]:[ ]*(?P<defined>\S+)[ ]*$"
)


class Link(NamedTuple):
    start: int
    end: int
    title: str
    target: str
    is_wiki: bool = False


class Resolver:
    """Finds the file that a link means among `paths`."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._named = {_name(path): path for path in sorted(self._paths, reverse=True)}

    def resolve(self, source: str, link: Link) -> str | None:
        """Beside `source` or from the top of the bank; a wiki link goes by the file's name."""
        if link.is_wiki:
            return self.namesake(link)
        tried = (posixpath.normpath(posixpath.join(base, link.target)) for base in (posixpath.dirname(source), ""))
        return next((path for path in tried if path in self._paths), None)

    def namesake(self, link: Link) -> str | None:
        return self._named.get(_name(link.target))


def find(text: str) -> Iterator[Link]:
    """Links to Markdown files by a relative path. Code and comments hold none."""
    for found in _PIECE.finditer(text) if "[" in text else ():
        if found["wiki"]:
            if not re.search(r"(?i)\.(?:png|jpe?g|gif|svg|pdf)$", found["wiki"]):
                yield Link(*found.span(), found[0], found["wiki"].strip(), is_wiki=True)
        elif written := found["inline"] or found["defined"]:
            target = unquote(written.strip("<>").partition("#")[0])
            if target.lower().endswith((".md", ".markdown")) and not re.match(r"[/~]|[a-zA-Z][\w+.-]*:", target):
                yield Link(*found.span(), found["title"] or found["label"] or "", target)


def to(path: str, title: str, source: str) -> str:
    """A link to `path` for the file `source`."""
    relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(source)}")
    escaped = re.sub(r"[\s%#()<>\[\]`:]", lambda found: quote(found[0], safe=""), relative)
    return f"[{title}]({escaped})"


def _name(path: str) -> str:
    return re.sub(r"\.(?:md|markdown)$", "", posixpath.basename(path).casefold())
