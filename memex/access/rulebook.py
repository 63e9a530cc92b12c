"""Building a policy step by step, with the reason to give when a rule stops the code."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from memex_sandbox import Access, Policy, Rule
from memex_sandbox.policy import nearest


class Rulebook:
    def __init__(self) -> None:
        self.reasons: dict[Path, str] = {}
        self.watched: list[Path] = []
        """Names that no rule guards, such as a link to a guarded path. A change to one is reported."""
        self.reserved: list[Path] = []
        """Guarded paths that code must not leave behind where a back end cannot stop it making them."""
        # A run looks up some 200 paths, and `Path` objects would take most of that time, so the keys are text.
        self._rules: dict[str, Rule] = {}
        self._folders: dict[str, str] = {}
        self._has_writable = False

    def policy(self, *, network: bool) -> Policy:
        return Policy(tuple(self._rules.values()), network)

    def open(self, path: Path | str, access: Access = Access.WRITE) -> None:
        real = self.resolve(path)
        self._rules[real] = Rule(Path(real), access)
        self._has_writable |= access is Access.WRITE

    def reveal(self, path: Path | str) -> None:
        if self.access(path) is Access.NONE:
            self.open(path, Access.READ)

    def close(self, path: Path | str, access: Access, why: str, *, firm: bool = True, reserve: bool = False) -> None:
        """Lower the access to `path`. It never raises it: the path may be a link that code made to a hidden file."""
        if not self._has_writable and not os.access(path, os.F_OK):
            return  # most guarded paths are absent, and an absent one needs a rule only if code could make it
        entry = self._entry(path)
        real = self.resolve(entry)
        if real != entry and self._access(entry) is Access.WRITE:
            self.watched.append(Path(entry))
        now = self._access(real)
        if now <= access or (now is Access.READ and not os.path.exists(real)):
            return
        self.reserved += [Path(real)] if reserve else []
        rule = self._rules[real] = Rule(Path(real), access, firm)
        self.reasons[rule.path] = why

    def close_all(self, path: Path | str, access: Access, why: str, *, reserve: bool = False) -> None:
        """Close `path`, and take back whatever has been opened inside it."""
        for inner in self.inside([path]):
            self.close(inner, access, why)
        self.close(path, access, why, reserve=reserve)

    def inside(self, folders: Iterable[Path | str]) -> list[Path]:
        """The paths in `folders` that have a rule of their own."""
        starts = tuple(os.path.join(self.resolve(folder), "") for folder in folders)
        return [rule.path for name, rule in self._rules.items() if name.startswith(starts)]

    def access(self, path: Path | str) -> Access:
        return self._access(self.resolve(path))

    def why_hidden(self, real: str, *, in_any_case: bool = False) -> str:
        """Empty for a path that can be read. `real` has its links resolved."""
        rule = nearest(self._in_lower_case, real.lower()) if in_any_case else nearest(self._rules, real)
        return self.reasons[rule.path] if rule and rule.access is Access.NONE else ""

    @cached_property
    def _in_lower_case(self) -> dict[str, Rule]:
        """Made on the first question, so ask only once all the rules are in."""
        return {str(rule.path).lower(): rule for rule in sorted(self._rules.values(), key=lambda rule: -rule.access)}

    def resolve(self, path: Path | str) -> str:
        entry = self._entry(path)
        return os.path.realpath(entry) if os.path.islink(entry) else entry

    def _entry(self, path: Path | str) -> str:
        """`path` with every link resolved but its last name."""
        folder, name = os.path.split(path)
        if name in ("", ".", ".."):
            return os.path.realpath(path)
        if folder not in self._folders:
            self._folders[folder] = self.resolve(folder).rstrip("/")
        return f"{self._folders[folder]}/{name}"

    def _access(self, real: str) -> Access:
        rule = nearest(self._rules, real)
        return rule.access if rule else Access.READ
