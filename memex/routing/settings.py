"""The [routing] and [exclude] tables."""

import os
from dataclasses import dataclass
from pathlib import Path

from memex import config
from memex.shell import Segment, segments
from memex.shell.patterns import command_matches, host_matches, host_of, literal
from memex.text.globs import Glob, Names


@dataclass(frozen=True)
class RoutingSettings(config.Section):
    table = "routing"

    mode: str = "auto"

    def __post_init__(self) -> None:
        if self.mode not in ("auto", "rewrite", "hint"):
            raise ValueError(f'mode must be "auto", "rewrite" or "hint", not {self.mode!r}')


@dataclass(frozen=True)
class ExcludeSettings(config.Section):
    """Calls that memex leaves alone, before they run and after."""

    table = "exclude"

    commands: tuple[str, ...] = config.project_may((), config.extend)
    domains: tuple[str, ...] = config.project_may((), config.extend)
    paths: tuple[str, ...] = config.project_may((), config.extend)

    def excludes_command(self, command: str, root: Path | None = None, cwd: Path | None = None) -> bool:
        """Whether any segment is an excluded command, or names an excluded domain or path."""
        if not (self.commands or self.domains or self.paths):
            return False
        root = root or Path.cwd()
        folder = cwd or root
        for segment in segments(command) or [Segment(tuple(command.split()[:64]))]:
            if self._names_command(segment):
                return True
            words = [word for word in (*segment.args, *segment.reads) if word and not word.startswith("-")]
            if any(self.excludes_domain(word) or self._names_path(word, root, folder) for word in words):
                return True
            if segment.program == "cd" and words:
                folder /= os.path.expanduser(words[0].replace("\0", ""))
        return False

    def excludes_domain(self, url: str) -> bool:
        """A domain covers the hosts under it too."""
        return any(host_matches(name, url) or host_matches(f"*.{host_of(name)}", url) for name in self.domains)

    def excludes_path(self, path: Path | str, root: Path | None = None) -> bool:
        """As in .gitignore, a pattern with no slash inside matches at any depth of the project."""
        root = root or Path.cwd()
        return any(Glob(_anchored(pattern, root)).covers(Names(root / path)) for pattern in self.paths if pattern)

    def _names_command(self, segment: Segment) -> bool:
        texts = [" ".join(argv) for argv in (*segment.wrappers, segment.argv, (segment.program, *segment.args))]
        return any(command_matches(f"{pattern.strip()} *", f"{text} ") for pattern in self.commands for text in texts)

    def _names_path(self, word: str, root: Path, folder: Path) -> bool:
        return bool(self.paths) and "\0" not in word and self.excludes_path(folder / os.path.expanduser(word), root)


def _anchored(pattern: str, root: Path) -> str:
    pattern = os.path.expanduser(pattern)
    return str(Path(literal(root), "" if "/" in pattern.rstrip("/") else "**", pattern))
