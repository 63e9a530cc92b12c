"""Links from one Markdown file of a bank to another: inline, by reference, and `[[wiki]]`."""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from memex.text import markdown

_WIKI = re.compile(r"\[\[([^\s\[\]|#][^\[\]|#\n]*)(?:[|#][^\[\]\n]*)?\]\]|(?s:<!--.*?-->)")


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
            return self.by_name(link)
        tried = (posixpath.normpath(posixpath.join(base, link.target)) for base in (posixpath.dirname(source), ""))
        return next((path for path in tried if path in self._paths), None)

    def by_name(self, link: Link) -> str | None:
        return self._named.get(_name(link.target))


@lru_cache(maxsize=4096)
def find(text: str) -> list[Link]:
    """Links to Markdown files by a relative path, in order. Code and comments hold none."""
    found = []
    for span in markdown.links(text):
        target = unquote(span.target.partition("#")[0])
        if target.lower().endswith((".md", ".markdown")) and not re.match(r"[/~]|[a-zA-Z][\w+.-]*:", target):
            found.append(Link(span.start, span.end, span.label, target))
    code = markdown.code(text) if "[[" in text else []
    for wiki in _WIKI.finditer(markdown.replaced(text, code, lambda span: " " * (span.end - span.start))):
        if wiki[1] and not re.search(r"(?i)\.(?:png|jpe?g|gif|svg|pdf)$", wiki[1]):
            found.append(Link(*wiki.span(), wiki[0], wiki[1].strip(), is_wiki=True))
    return sorted(found)


def to(path: str, title: str, source: str) -> str:
    """A link to `path` for the file `source`."""
    relative = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(source)}")
    escaped = re.sub(r"[\s%#()<>\[\]`:]", lambda found: quote(found[0], safe=""), relative)
    return f"[{title}]({escaped})"


def _name(path: str) -> str:
    return re.sub(r"\.(?:md|markdown)$", "", posixpath.basename(path).casefold())
