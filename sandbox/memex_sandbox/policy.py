"""What confined code may touch. Everything is readable and nothing is writable until a rule says otherwise."""

import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


class Access(enum.IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


@dataclass(frozen=True)
class Rule:
    """The access to `path` and all below it. `path` is absolute, with its symbolic links resolved."""

    path: Path
    access: Access
    firm: bool = True
    """Inside a writable folder, Landlock can stop a write only by closing that folder to new files.

    It does so for a firm rule. Any other rule then stops only reading.
    """


@dataclass(frozen=True)
class StandIn:
    """A writable `folder` that appears at `path`. The `shown` entries of `path` stay, under their own rules."""

    path: Path
    folder: Path
    shown: frozenset[str]

    def holds(self, path: Path) -> bool:
        """Whether a write to `path` goes to `folder`."""
        return path.is_relative_to(self.path) and self.shown.isdisjoint(path.relative_to(self.path).parts[:1])


@dataclass(frozen=True)
class Policy:
    """The rule nearest to a path decides, and of two rules for one path, the stricter."""

    rules: tuple[Rule, ...] = ()
    network: bool = True
    stand_in: StandIn | None = None
    """Only bubblewrap can give one."""

    def access(self, path: Path) -> Access:
        rule = self.rule_for(path)
        return rule.access if rule else Access.READ

    def rule_for(self, path: Path) -> Rule | None:
        return nearest(self._by_name, str(path))

    def boundaries(self) -> Iterator[tuple[Rule, Access]]:
        """The deciding rules, outermost first, each with the access that surrounds it."""
        for name, rule in sorted(self._by_name.items(), key=lambda item: item[1].path.parts):
            outer = nearest(self._by_name, name.rpartition("/")[0]) if name != "/" else None
            yield rule, outer.access if outer else Access.READ

    def guards(self) -> list[Rule]:
        """The rules that take something away from a writable folder."""
        return [rule for rule, outer in self.boundaries() if outer is Access.WRITE and rule.access < outer]

    def pinned(self) -> list[Path]:
        """Writable folders that lead to a restricted path. Renaming one would move the path out from under its rule."""
        above = {folder for rule in self.guards() for folder in rule.path.parents}
        return sorted(path for path in above if str(path) not in self._by_name and self.access(path) is Access.WRITE)

    @cached_property
    def _by_name(self) -> dict[str, Rule]:
        strictest_last = sorted(self.rules, key=lambda rule: (-rule.access, rule.firm))
        return {str(rule.path): rule for rule in strictest_last}


def nearest(rules: Mapping[str, Rule], path: str) -> Rule | None:
    """The rule of `path` or else of the closest folder above it. It takes text, since `Path` is slow to take apart."""
    while path and path not in rules:
        path = path.rpartition("/")[0]
    return rules.get(path or "/")
