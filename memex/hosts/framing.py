"""A tool's output apart from the host's own words around it, which a digest must leave in place."""

import re
from dataclasses import dataclass

from memex.text.budget import size

_LONGEST_TAIL = 4096


@dataclass(frozen=True)
class Framed:
    head: str
    body: str
    tail: str

    @property
    def size(self) -> int:
        return size(self.head + self.tail)

    def around(self, body: str) -> str:
        return self.head + body.rstrip("\n") + self.tail


def split(text: str, head: str, tail: str) -> Framed:
    """`head` and `tail` are regular expressions for how `text` may start and end."""
    start = found.end() if (found := re.match(head, text)) else 0
    found = re.compile(rf"(?:{tail})\Z").search(text, max(start, len(text) - _LONGEST_TAIL))
    end = found.start() if found else len(text)
    return Framed(text[:start], text[start:end], text[end:])
