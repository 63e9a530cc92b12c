"""Matching the rules' parts against judged lines."""

import itertools
import re

from memex.digest import clean
from memex.digest.scoring.line_roles import Line, is_pointed_at, known_roles
from memex.digest.scoring.weights import Strength
from memex_rules.output import Part, Role

_ANNOTATION = re.compile(r"##\[(?:error|warning)\]")
_QUIET = (Role.NOISE, Role.PASSED, Role.LIBRARY, Role.ASIDE)
_EXCERPT = re.compile(r"[>❯]? ?\d* *[|│](?: |$)|\d+ +\d+ │|[\s|│·:^~╰╭╯─┬`-]*$|\.\.\.$|·+ │")


class Scanner:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.roles = known_roles().roles
        self.texts = [_ANNOTATION.sub("", clean.without_job(line.text)).rstrip() for line in lines]
        self._text = "\n".join(self.texts)
        self._ends = list(itertools.accumulate(len(text) + 1 for text in self.texts))

    def match(self, part: Part, index: int) -> re.Match[str] | None:
        """A rule of `part` at this line's start, or after a runner's tag."""
        words, end = self.texts[index].lstrip(), self._ends[index] - 1
        if found := self.roles.match(part, self._text, end - len(words)):
            return found
        bare = clean.without_tag(words)
        return self.roles.match(part, self._text, end - len(bare)) if bare and bare != words else None

    def may_open(self, index: int) -> bool:
        """Whether the line could start a report or a finding, unlike a skipped test's or a passing one's."""
        sense = self.lines[index].sense
        return not (sense.is_blank or sense.role in _QUIET or sense.strength == Strength.INCIDENTAL)

    def follows(self, index: int) -> bool:
        """Whether the line comes straight after the one before it, in the same step."""
        lines = self.lines
        return (
            index < len(lines) and lines[index].number == lines[index - 1].number + 1 and not lines[index].starts_step
        )

    def is_excerpt(self, index: int) -> bool:
        """Whether it is source that a report quotes, or the marks under it."""
        return _EXCERPT.match(self.texts[index].lstrip()) is not None or is_pointed_at(self.lines, index)

    def is_foreign(self, path: str) -> bool:
        return self.roles.match(Part.FOREIGN, path.replace("\\", "/")) is not None
