"""The host's path rules as rules of the sandbox. They come last, so nothing in memex's own settings lifts them."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import memex
import memex_sandbox
from memex import paths
from memex.access import caches, git_places, glob_matches, places
from memex.access.rulebook import Rulebook
from memex.errors import Refused
from memex.permissions import Fence, Permissions, Ruling
from memex.project import Project
from memex.text.globs import Glob, Names, split
from memex_sandbox import Access

_MOST_DENIED = 1000


def obey(book: Rulebook, permissions: Permissions, project: Project) -> None:
    root = project.root
    opened = glob_matches.expand([glob for glob in permissions.exceptions if not _leads_out(glob, root)], root)
    _close(book, Access.READ, _matches(permissions.unwritable, opened, root), opened, permissions.write)
    _close(book, Access.NONE, _matches(permissions.unreadable, opened, root), opened, permissions.read)
    for fence in permissions.fences:
        _fence_in(book, fence, project)


def _close(
    book: Rulebook, access: Access, closed: list[Path], opened: list[Path], judge: Callable[[Path], Ruling | None]
) -> None:
    """Lower the access to each path that `judge` objects to. Any other keeps what it had, even inside a closed one."""
    if not closed:
        return
    rulings = {path: judge(path) for path in (*closed, *opened, *book.inside(closed))}
    before = {path: book.access(path) for path in rulings}
    for path in sorted(rulings, key=lambda path: (Path(book.resolve(path)), rulings[path] is not None)):
        if ruling := rulings[path]:
            book.close(path, access, f"the user's rule {ruling.rule} in {ruling.file or 'the host'} covers it")
        elif book.access(path) < before[path]:
            book.open(path, before[path])


def _matches(patterns: Sequence[str], opened: Sequence[Path], root: Path) -> list[Path]:
    # A walk stops at the outermost match and would miss those inside an exception, so wide patterns walk alone.
    wide = [pattern for pattern in patterns if any(Glob(pattern).covers(Names(path)) for path in opened)]
    groups = [[pattern for pattern in patterns if pattern not in wide], *([pattern] for pattern in wide)]
    matches = [path for group in groups for path in glob_matches.expand(group, root)]
    if len(matches) > _MOST_DENIED:
        raise Refused(
            f"The user's path rules cover {len(matches):,} separate paths here, and the sandbox can close "
            f"{_MOST_DENIED:,}. Use the host's own shell, or write the rules for whole folders."
        )
    return matches


def _leads_out(glob: str, root: Path) -> bool:
    """Code can turn a name in the project into a link to anywhere, so an exception does not follow one out."""
    start = Path(split(glob)[0])
    return start.is_relative_to(root) and not start.resolve().is_relative_to(root)


def _fence_in(book: Rulebook, fence: Fence, project: Project) -> None:
    """Close every place where people keep files, and open again the fence's folders and what programs need."""
    home, root = paths.home().resolve(), project.root
    closed = [entry for entry in Path("/").iterdir() if entry.name not in places.SYSTEM and os.path.isdir(entry)]
    closed += [home, root, *map(Path, places.SHARED_TEMP)]
    tools = [tool for tool in _tools(home) if not (fence.closes_tools and tool.is_relative_to(home))]
    own = map(Path, (sys.prefix, sys.base_prefix, *memex.__path__, *memex_sandbox.__path__))
    needed = [*tools, *own, home / ".gitconfig", home / ".config/git", git_places.writable_git_dir(project)]
    opened = [path.resolve() for path in needed if path and not home.is_relative_to(path.resolve())]
    opened += [folder.resolve() for folder in fence.folders]
    opened += glob_matches.expand([glob for glob in fence.for_code if not _leads_out(glob, root)], root)

    def judge(path: Path) -> Ruling | None:
        is_open = any(map(path.resolve().is_relative_to, opened))
        return None if is_open else Ruling("deny", fence.text, fence.file, str(path))

    _close(book, Access.NONE, closed, opened, judge)


def _tools(home: Path) -> list[Path]:
    """Compilers and runtimes, with their settings and caches."""
    on_path = [Path(folder) for folder in places.in_variables(["PATH"])]
    prefixes = [folder.parent for folder in on_path if folder.name == "bin" and folder.parent != home / ".local"]
    return [*on_path, *prefixes, *(home / name for name in places.TOOLS), *map(Path, caches.existing())]
