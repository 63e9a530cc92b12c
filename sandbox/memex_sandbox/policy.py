"""What confined code may touch. Everything is readable and nothing is writable until a rule says otherwise."""

import enum
from collections.abc import Iterator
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

    A firm rule is worth that price. Any other is left unenforced there, for writing only.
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
        return self._nearest(path.parts)

    def boundaries(self) -> Iterator[tuple[Rule, Access]]:
        """The deciding rules, outermost first, each with the access that surrounds it."""
        for parts, rule in sorted(self._by_parts.items()):
            outer = self._nearest(parts[:-1])
            yield rule, outer.access if outer else Access.READ

    def guards(self) -> list[Rule]:
        """The rules that take something away from a writable folder."""
        return [rule for rule, outer in self.boundaries() if outer is Access.WRITE and rule.access < outer]

    def pinned(self) -> list[Path]:
        """Writable folders that lead to a restricted path. Renaming one would move the path out from under its rule."""
        above = {rule.path.parts[:length] for rule in self.guards() for length in range(1, len(rule.path.parts))}
        ruled = ((parts, self._nearest(parts)) for parts in sorted(above - self._by_parts.keys()))
        return [Path(*parts) for parts, rule in ruled if rule and rule.access is Access.WRITE]

    @cached_property
    def _by_parts(self) -> dict[tuple[str, ...], Rule]:
        strictest_last = sorted(self.rules, key=lambda rule: (-rule.access, rule.firm))
        return {rule.path.parts: rule for rule in strictest_last}

    def _nearest(self, parts: tuple[str, ...]) -> Rule | None:
        for length in range(len(parts), 0, -1):
            if rule := self._by_parts.get(parts[:length]):
                return rule
        return None
