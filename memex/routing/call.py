"""A segment's arguments, sorted into options and operands."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from memex.shell import Segment

COUNT = "-#"
"""The name given to a bare number such as `-20`."""


@dataclass(frozen=True, eq=False)
class Call:
    segment: Segment
    program: str
    options: tuple[tuple[str, str], ...]
    """Each with its value, or an empty one. `-rn` gives `-r` and `-n`."""
    operands: tuple[str, ...]

    def has(self, *names: str) -> bool:
        """A whole word counts too, for programs whose long options have one dash."""
        return any(value != "false" for value in self.values(*names)) or any(n in self.segment.args for n in names)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def plain_name(program: str) -> str:
    """`python3.12` is `python`, `gradlew.bat` is `gradlew` and `jest@29` is `jest`."""
    return re.sub(r"^(python|pypy|pip)[\d.]+$", r"\1", re.sub(r"\.(exe|cmd|bat)$|@[\w.^]+$", "", program))


def read_call(segment: Segment, valued: Collection[str]) -> Call:
    """`valued` are the program's options that take a value."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    words = iter(segment.args)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            operands += words
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
        elif word[1:].isdecimal():
            options.append((COUNT, word[1:]))
        elif word.startswith("--") or (name in valued and len(name) > 2):
            options.append((name, next(words, "") if name in valued and not equals else value))
        else:
            for at, letter in enumerate(word[1:64], 2):
                if f"-{letter}" in valued:
                    options.append((f"-{letter}", word[at:].removeprefix("=") or next(words, "")))
                    break
                options.append((f"-{letter}", ""))
    return Call(segment, plain_name(segment.program), tuple(options), tuple(operands))
