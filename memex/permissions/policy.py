"""All that a host forbids, and the questions that memex's tools ask of it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path

from memex import paths
from memex.permissions.commands import named_files, spellings
from memex.permissions.rules import Fence, Rule, Ruling, judge, strictest
from memex.shell import MAX_LENGTH
from memex.shell.patterns import command_matches, host_matches, literal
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
    """For code that memex runs. What may be fetched is up to `urls`."""
    cwd: Path = Path()
    """Where relative paths start, also for what was merged into this."""
    others: tuple["Permissions", ...] = ()
    """Judged apart, so that one host's exceptions lift nothing of another's. See `merge`."""
    hidden_tools: tuple[str, ...] = ()
    """Wildcards for memex's own tools that the host denies, to which no hook may send the agent."""
    variables: tuple[Rule, ...] = ()
    """Wildcards for the environment variables that code must not get."""
    fence: Fence | None = None
    unhonoured: tuple[str, ...] = ()
    """A sentence for each restriction in the host's settings that memex cannot follow exactly."""

    def parts(self) -> Iterator["Permissions"]:
        """This and all that was merged into it."""
        yield self
        for other in self.others:
            yield from other.parts()

    def hides(self, tool: str) -> bool:
        return any(fnmatchcase(tool, glob) for part in self.parts() for glob in part.hidden_tools)

    def command(self, text: str) -> Ruling | None:
        """The strictest ruling on any segment of the shell command, or on a file that it plainly opens."""
        rulings = [part._command(text) for part in self.parts() if part.commands]
        if any(part.reads or part.writes or part.fence for part in self.parts()):
            files = dict.fromkeys(named_files(text, self.cwd))
            rulings += [self.write(path) if is_written else self.read(path) for path, is_written in files]
        return strictest(rulings)

    def read(self, path: Path | str | Names) -> Ruling | None:
        """None if the host would let the agent read `path` unasked."""
        names = self._names(path)
        return strictest(part._outside_fence(names) or part._path(part.reads, names) for part in self.parts())

    def write(self, path: Path | str) -> Ruling | None:
        names = self._names(path)
        return strictest(part._path(part.writes, names) for part in self.parts())

    def url(self, url: str) -> Ruling | None:
        return strictest(judge(part.urls, url, partial(host_matches, url=url)) for part in self.parts())

    def variable(self, name: str) -> Ruling | None:
        return strictest(judge(part.variables, name, partial(fnmatchcase, name)) for part in self.parts())

    @property
    def unreadable(self) -> tuple[str, ...]:
        """Absolute globs for the sandbox, which cannot ask and so closes `ask` paths too."""
        return _globs(rule for part in self.parts() for rule in part.reads if rule.decision != "allow")

    @property
    def unwritable(self) -> tuple[str, ...]:
        return _globs(rule for part in self.parts() for rule in part.writes if rule.decision != "allow")

    @property
    def exceptions(self) -> tuple[str, ...]:
        """Absolute globs for the paths that may be open again inside a closed folder."""
        return _globs(rule for part in self.parts() for rule in part.reads + part.writes if rule.decision == "allow")

    @property
    def fences(self) -> list[Fence]:
        return [part.fence for part in self.parts() if part.fence]

    def _command(self, text: str) -> Ruling | None:
        if len(text) > MAX_LENGTH:
            limits = [rule for rule in self.commands if rule.decision != "allow"]
            subject = f"a command too long to check (over {MAX_LENGTH:,} characters)"
            return strictest(Ruling("ask", rule.text or str(rule.pattern), rule.file, subject) for rule in limits)
        # A command with no program, such as `> file`, still falls under `*`.
        tried = [(self.commands, each) for each in dict.fromkeys(spellings(text)) or [text.strip()]]
        # A rule may spell out a whole pipeline, as in `curl * | sh`.
        tried.append((tuple(filter(_spans_segments, self.commands)), " ".join(text.split())))
        return strictest(judge(rules, each, partial(command_matches, command=each)) for rules, each in tried)

    def _outside_fence(self, names: Names) -> Ruling | None:
        if self.fence and not any(folder.covers(Names(names.real)) for folder in self._fenced):
            return Ruling("deny", self.fence.text, self.fence.file, names.path)
        return None

    def _path(self, rules: tuple[Rule, ...], names: Names) -> Ruling | None:
        return judge(rules, names.path, lambda pattern: self._compiled[pattern].covers(names)) if rules else None

    def _names(self, path: Path | str | Names) -> Names:
        return path if isinstance(path, Names) else Names((self.cwd / os.path.expanduser(path)).absolute())

    @cached_property
    def _compiled(self) -> dict[str, Glob]:
        return {pattern: Glob(pattern) for pattern in _globs(self.reads + self.writes)}

    @cached_property
    def _fenced(self) -> list[Glob]:
        # A fence is for the user's files, so devices and memex's own banks stay readable.
        folders = (*self.fence.folders, Path("/dev"), paths.data_dir()) if self.fence else ()
        return [Glob(literal(folder)) for folder in folders]


_NO_RULES = Permissions()


def merge(*several: Permissions, cwd: Path = Path()) -> Permissions:
    """Forbids whatever any of them forbids."""
    several = tuple(one for one in several if one != _NO_RULES)
    return Permissions(
        read_only=any(one.read_only for one in several),
        no_network=any(one.no_network for one in several),
        cwd=cwd,
        others=several,
    )


def _spans_segments(rule: Rule) -> bool:
    return isinstance(rule.pattern, str) and any(mark in rule.pattern for mark in "|;&<>'\"`")


def _globs(rules: Iterable[Rule]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(rule.pattern for rule in rules if isinstance(rule.pattern, str)))
