"""A definition, and finding one among those of a file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

VALUES = ("variable", "field", "constant")
"""The kinds that name a value, which an outline gives up first."""
RESTATING = ("declaration", "extension", "namespace")
"""The kinds that repeat a name whose definition is elsewhere."""
HEADING = "heading"


class Definition(NamedTuple):
    name: str
    """Dotted, as `Engine.run`. For a heading, its title."""
    kind: str
    first: int
    """Lines count from 1, and include decorators."""
    last: int
    line: int
    """The line that holds the name."""
    signature: str
    depth: int
    """How many definitions stand around it."""

    @property
    def own_name(self) -> str:
        return self.name if self.kind == HEADING else self.name.rpartition(".")[2]


def enclosing(definitions: Sequence[Definition], line: int) -> Definition | None:
    """The innermost of a file's `definitions` that `line` stands in."""
    return next((one for one in reversed(definitions) if one.first <= line <= one.last), None)


def dotted(name: str) -> str:
    """`Engine::run()`, `Engine#run` and `Engine->run` as `Engine.run`."""
    return re.sub(r"::|(?<=\w)#|->|\\", ".", name.strip().strip("`").removesuffix("()"))


def named(definitions: Sequence[Definition], name: str) -> list[Definition]:
    """Those with this dotted name, else those whose name ends in it, else those with it in another letter case."""
    wanted = dotted(name)
    tests = (
        lambda known: known in (wanted, name),
        lambda known: f".{known}".replace("#", "").endswith(f".{wanted}".replace("#", "")),
        lambda known: known.casefold() == wanted.casefold(),
    )
    return next(filter(None, ([one for one in definitions if test(one.name)] for test in tests)), [])
