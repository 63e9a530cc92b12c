"""All that a host forbids, and the questions that memex's tools ask of it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path

from memex.permissions.commands import named_files, spellings
from memex.permissions.rules import Rule, Ruling, judge, strictest
from memex.shell import MAX_LENGTH
from memex.shell.patterns import command_matches, host_matches
from memex.text.globs import Glob, Names


@dataclass(frozen=True)
class Permissions:
    """Each question gets None if no rule objects."""

    commands: tuple[Rule, ...] = ()
    """Patterns such as `git push *`."""
    reads: tuple[Rule, ...] = ()
    writes: tuple[Rule, ...] = ()
    """Absolute globs such as `/home/me/app/**/.env`. One that matches a folder covers all in it."""
    urls: tuple[Rule, ...] = ()
    """Host names such as `example.com`, `*.example.com` or `*`."""
    read_only: bool = False
    no_network: bool = False
    """For code that memex runs."""
    cwd: Path = Path()
    """Where relative paths start."""
    others: tuple["Permissions", ...] = ()
    """Judged apart, so that one host's exceptions lift nothing of another's. See `merge`."""
    hidden_tools: tuple[str, ...] = ()
    """Wildcards for memex's own tools that the host denies, to which no hook may send the agent."""

    def hides(self, tool: str) -> bool:
        return any(fnmatchcase(tool, glob) for glob in self.hidden_tools) or any(o.hides(tool) for o in self.others)

    def command(self, text: str) -> Ruling | None:
        """The strictest ruling on any segment of the shell command, or on a file that it plainly opens."""
        rulings = [other.command(text) for other in self.others]
        if len(text) > MAX_LENGTH:
            limits = [rule for rule in self.commands if rule.decision != "allow"]
            subject = f"a command too long to check (over {MAX_LENGTH:,} characters)"
            rulings += [Ruling("ask", rule.text or str(rule.pattern), rule.file, subject) for rule in limits]
        elif self.commands:
            # A command with no program, such as `> file`, still falls under `*`.
            rulings.append(strictest(map(self._segment, dict.fromkeys(spellings(text)) or [text.strip()])))
            # A rule may spell out a whole pipeline, as in `curl * | sh`.
            compound = [rule for rule in self.commands if _spans_segments(rule)]
            whole = " ".join(text.split())
            rulings.append(judge(compound, whole, partial(command_matches, command=whole)))
        if self.reads or self.writes:
            for path, written in dict.fromkeys(named_files(text, self.cwd)):
                rulings.append(self._path(self.writes if written else self.reads, path))
        return strictest(rulings)

    def reads_unasked(self, path: Path | str) -> bool:
        """Whether the host would let the agent read `path`, with no rule that denies it or asks first."""
        return self.read(path) is None

    def read(self, path: Path | str | Names) -> Ruling | None:
        return strictest((self._path(self.reads, path), *(other.read(path) for other in self.others)))

    def write(self, path: Path | str) -> Ruling | None:
        return strictest((self._path(self.writes, path), *(other.write(path) for other in self.others)))

    def url(self, url: str) -> Ruling | None:
        own = judge(self.urls, url, partial(host_matches, url=url))
        return strictest((own, *(other.url(url) for other in self.others)))

    @property
    def unreadable(self) -> tuple[str, ...]:
        """Absolute globs for the sandbox, which cannot ask and so closes `ask` paths too."""
        return _closed(self.reads, (other.unreadable for other in self.others))

    @property
    def unwritable(self) -> tuple[str, ...]:
        return _closed(self.writes, (other.unwritable for other in self.others))

    def _segment(self, text: str) -> Ruling | None:
        return judge(self.commands, text, partial(command_matches, command=text))

    def _path(self, rules: tuple[Rule, ...], path: Path | str | Names) -> Ruling | None:
        if not rules:
            return None
        names = path if isinstance(path, Names) else Names((self.cwd / os.path.expanduser(path)).absolute())
        return judge(rules, names.path, lambda pattern: self._globs[pattern].covers(names))

    @cached_property
    def _globs(self) -> dict[str, Glob]:
        return {r.pattern: Glob(r.pattern) for r in (*self.reads, *self.writes) if isinstance(r.pattern, str)}


def merge(*several: Permissions) -> Permissions:
    """Forbids whatever any of them forbids."""
    several = tuple(one for one in several if one != Permissions(cwd=one.cwd))
    return Permissions(
        read_only=any(one.read_only for one in several),
        no_network=any(one.no_network for one in several),
        others=several,
    )


def _spans_segments(rule: Rule) -> bool:
    return isinstance(rule.pattern, str) and any(mark in rule.pattern for mark in "|;&<>'\"`")


def _closed(rules: tuple[Rule, ...], others: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    own = [rule.pattern for rule in rules if rule.decision != "allow" and isinstance(rule.pattern, str)]
    return tuple(dict.fromkeys((*own, *(pattern for other in others for pattern in other))))
