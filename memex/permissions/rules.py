"""One rule of the user's, and what it says about one call."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memex.shell.patterns import literal

Decision = Literal["deny", "ask", "allow"]
Pattern = str | Callable[[str], object]
"""A wildcard of `memex.shell.patterns`, or a host's own test of a command, path or URL."""


@dataclass(frozen=True)
class Rule:
    decision: Decision
    """`allow` grants nothing: it only makes an exception to rules of lower priority."""
    pattern: Pattern
    text: str = ""
    """The rule as the user wrote it."""
    file: str = ""
    priority: float = 0
    """Of the rules that match, the highest priority decides; among equals, the strictest."""


@dataclass(frozen=True)
class Fence:
    """The host lets the agent read only these folders. Code still reads the system's files, which programs need."""

    folders: tuple[Path, ...]
    text: str
    file: str = ""
    for_code: tuple[str, ...] = ()
    """Globs for what else code may read."""
    closes_tools: bool = False
    """Whether the host also keeps commands from the compilers and caches in the home folder."""


@dataclass(frozen=True)
class Ruling:
    decision: Literal["deny", "ask"]
    rule: str
    file: str
    subject: str
    """The segment, path, URL or variable that the rule matched."""

    @property
    def message(self) -> str:
        subject = self.subject if len(self.subject) <= 120 else f"{self.subject[:119]}…"
        source = f"the user's rule {self.rule}" + (f" in {self.file}" if self.file else "")
        if self.decision == "deny":
            return f"`{subject}` is denied by {source}. Only the user can change that."
        return f"`{subject}` needs approval under {source}. Use the host's own tool, which can ask for it."


def prefix_pattern(words: Sequence[str]) -> str:
    """The pattern for every command that starts with exactly these words."""
    return " ".join((*(word.replace("*", "\\*") for word in words), "*"))


def path_pattern(glob: str, base: Path) -> str:
    """`glob` made absolute. It starts from `base`, unless it starts with `/` or `~`."""
    first, _, rest = glob.partition("/")
    if (home := os.path.expanduser(first)) != first:
        glob, base = rest.lstrip("/"), Path(home)
    return os.path.normpath(os.path.join(literal(base), re.sub("^/+", "/", glob)))


def judge(rules: Sequence[Rule], subject: str, matches: Callable[[str], bool]) -> Ruling | None:
    """What `rules` say about `subject`. `matches` tests a wildcard against it."""
    matching = [
        rule for rule in rules if (matches(rule.pattern) if isinstance(rule.pattern, str) else rule.pattern(subject))
    ]
    rule = max(matching, key=lambda rule: (rule.priority, ("allow", "ask", "deny").index(rule.decision)), default=None)
    if rule is None or rule.decision == "allow":
        return None
    return Ruling(rule.decision, rule.text or str(rule.pattern), rule.file, subject)


def strictest(rulings: Iterable[Ruling | None]) -> Ruling | None:
    """The first denial, or else the first ruling."""
    return min(filter(None, rulings), key=lambda ruling: ruling.decision != "deny", default=None)
