"""Telling when a shorter reply would not have been enough.

A reply missed if the agent went on to edit a line, or soon used a name, that only the part left out had shown it.
What the agent understood without naming it cannot be counted.
"""

import re
from collections import deque
from dataclasses import dataclass

NAME_CALLS = 20
_NAME = re.compile(
    r"\b\w*?(?:[a-z]_[a-z]|[a-z][A-Z])\w*|\b[\w-]++\.(?:go|py|tsx?|jsx?|rs|md|json|ya?ml)\b|\b[0-9a-f]{7}"
)
_WORD = re.compile(r"[\w.-]{3,200}")
_SHORTEST_LINE = 13
_KEPT_TEXTS = 2000
"""More than a context holds, which bounds the memory that a transcript with no compaction takes."""


@dataclass(frozen=True)
class Replaced:
    call: int
    kind: str
    original: str
    words: str
    names: set[str]


class View:
    """What the agent would have seen with memex."""

    def __init__(self) -> None:
        self._texts: deque[str] = deque(maxlen=_KEPT_TEXTS)
        self._words: set[str] = set()
        self._names: set[str] = set()
        self._replaced: deque[Replaced] = deque(maxlen=_KEPT_TEXTS // 4)

    def add(self, text: str) -> None:
        self._texts.append(" ".join(text.split()))
        words = set(_WORD.findall(text)) - self._words
        self._words |= words
        self._names |= _names_in(words)

    def replace(self, original: str, call: int, kind: str) -> None:
        names = _names_in(set(_WORD.findall(original)) - self._words)
        self._replaced.append(Replaced(call, kind, original, " ".join(original.split()), names))

    def missed(self, said: str, replaces: str, call: int) -> list[Replaced]:
        """The replies that this call shows to have missed. The agent then reads their originals."""
        unknown = _names_in(set(_WORD.findall(said)) - self._words) - self._names
        quoted = {" ".join(line.split()) for line in replaces.splitlines()} if self._replaced else set()
        unseen = [line for line in quoted if len(line) >= _SHORTEST_LINE and not self._holds(line)]
        found = []
        for each in list(reversed(self._replaced)) if unknown or unseen else ():
            is_named = call - each.call <= NAME_CALLS and unknown & each.names - self._names
            if is_named or any(line in each.words and not self._holds(line) for line in unseen):
                found.append(each)
                self._replaced.remove(each)
                self.add(each.original)
        return found

    def _holds(self, line: str) -> bool:
        return any(line in text for text in reversed(self._texts))


def _names_in(words: set[str]) -> set[str]:
    return set(_NAME.findall(" ".join(words)))
