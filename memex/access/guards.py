"""The sandbox's rules for one run: what is writable, the guards, the user's exceptions, then the host's rules."""

import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

import memex
import memex_sandbox
from memex import paths
from memex.access import caches, environment, git_places, glob_matches, host_rules, places
from memex.access.rulebook import Rulebook
from memex.access.settings import SandboxSettings
from memex.caller import Caller
from memex.permissions import path_pattern
from memex_sandbox import Access

LIFT_READ = "[sandbox] readable in memex's config.toml lifts this"
LIFT_WRITE = "[sandbox] writable in memex's config.toml lifts this"
LISTED = "[sandbox] hidden lists it"


def for_run(caller: Caller, profile: str, settings: SandboxSettings) -> Rulebook:
    book = Rulebook()
    if profile == "off":
        book.open("/")
    else:
        is_writable = profile == "workspace" and caller.project.is_known
        _confine(book, caller, Access.WRITE if is_writable else Access.READ, settings)
    host_rules.obey(book, caller.permissions, caller.project)
    return book


def credentials(caller: Caller, settings: SandboxSettings) -> Rulebook:
    """Only the rules that hide credentials."""
    book, root = Rulebook(), caller.project.root
    if settings.profile != "off":
        book.open(root, Access.READ)  # a host may keep its worktrees in its own folder
        _guard_credentials(book, book.resolve(paths.home()), root, settings.env)
        for path in _listed([*settings.readable, *settings.writable], root):
            book.reveal(path)
    return book


def _confine(book: Rulebook, caller: Caller, access: Access, settings: SandboxSettings) -> None:
    root, home = caller.project.root, book.resolve(paths.home())
    git_dir = git_places.writable_git_dir(caller.project)
    writable = list(_listed(settings.writable, root))
    if access is not Access.WRITE and (caller.project.is_known or caller.permissions.read_only):
        writable = [path for path in writable if not _contains(root, path)]
    for cache in caches.existing() if caller.project.is_known else ():
        # Code could replace a cache inside the project with a link to any folder, so such a cache gets no rule.
        if not _contains(root, book.resolve(os.path.dirname(cache))) and not _contains(book.resolve(cache), home):
            book.open(cache)
    for folder in filter(None, (root, git_dir)):
        book.open(folder, access)
    for path in writable:
        book.open(path)
    _guard_start_up(book, home, root)
    _guard_credentials(book, home, root, settings.env)
    _guard_memex(book, home, root)
    _guard_project(book, caller, home, git_dir)
    # Naming a guarded path lifts its guard. Naming a folder above it does not.
    for path in _listed(settings.readable, root):
        book.reveal(path)
    for path in writable:
        book.open(path)
    for path in glob_matches.expand([path_pattern(each, root) for each in settings.hidden], root):
        book.close_all(path, Access.NONE, LISTED)


def _guard_start_up(book: Rulebook, home: str, root: Path) -> None:
    for name in places.START_UP:
        if not _contains(f"{home}/{name}", root):
            why = f"it runs outside the sandbox later; {LIFT_WRITE}"
            book.close(f"{home}/{name}", Access.READ, why, reserve=name in places.RESERVED_IN_HOME)


def _guard_credentials(book: Rulebook, home: str, root: Path, passed: Sequence[str]) -> None:
    why = f"it holds credentials; {LIFT_READ}"
    for name in (*places.CREDENTIALS, *places.AGENTS):
        firm = not name.startswith(".cache/")
        book.close(f"{home}/{name}", Access.NONE, why, firm=firm, reserve=name in places.RESERVED_IN_HOME)
        for path in filter(os.path.exists, places.moved(name)):
            book.close(path, Access.NONE, why, firm=firm and not _contains(root, path))
    configs = {str(paths.config_home()), f"{home}/.config", f"{home}/Library/Application Support"}
    variables = [name for name in places.CREDENTIAL_VARIABLES if not any(fnmatchcase(name, each) for each in passed)]
    elsewhere = [f"{config}/{name}" for config in filter(os.path.isdir, configs) for name in places.CONFIG_CREDENTIALS]
    elsewhere += places.in_variables(variables)
    elsewhere += [f"{gemini}/.gemini" for gemini in places.in_variables(["GEMINI_CLI_HOME"])]
    for folder in (home, *places.in_variables(["OPENCLAW_HOME"])):
        # OpenClaw has one more folder for each profile.
        elsewhere += [f"{folder}/.openclaw", *glob.glob(f"{glob.escape(folder)}/.openclaw-*")]
    elsewhere += [f"{home}/.npmrc"] if environment.npm_settings() is not None else []
    for path in filter(os.path.exists, elsewhere):
        if not _contains(path, home) and not path.startswith("/dev/"):
            book.close(path, Access.NONE, why, firm=not _contains(root, path))
    for name in places.SERVICES:
        if os.access(path := os.path.join(home, name.format(uid=os.getuid())), os.R_OK):
            book.close(path, Access.NONE, f"it leads out of the sandbox; {LIFT_READ}")
    # The host saves a tool's long output beside this project's transcripts, for the agent to look through.
    for name in (*places.AGENT_TOOLS, f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(root))}"):
        if os.path.isdir(path := f"{home}/{name}") and not os.path.islink(path):
            book.reveal(path)


def _guard_memex(book: Rulebook, home: str, root: Path) -> None:
    why = "it is memex's own; use memex's tools, or the host's shell"
    book.close(f"{home}/.local/share/memex", Access.NONE, why)
    for folder in (paths.config_dir(), paths.data_dir()):
        book.close_all(folder, Access.NONE, why, reserve=True)
    # memex's own code runs outside the sandbox. It stays writable only for a project that builds it or builds with it.
    installed = [book.resolve(folder) for folder in (sys.prefix, *memex.__path__, *memex_sandbox.__path__)]
    if str(root) not in map(os.path.dirname, installed):
        for name in installed:
            if not _contains(name, root):
                book.close(name, Access.READ, f"memex is installed there; {LIFT_WRITE}")


def _guard_project(book: Rulebook, caller: Caller, home: str, git_dir: Path | None) -> None:
    root = str(caller.project.root)
    why = f"it holds settings or hooks that run outside the sandbox; use the host's own tools, or {LIFT_WRITE}"
    for folder in dict.fromkeys((root, book.resolve(caller.cwd))):
        if _is_empty(folder):
            # A clone or a template must be able to write its settings into an empty folder, so they are only reported.
            book.watched += [Path(folder, name) for name in places.PROJECT_SETTINGS]
            continue
        for name in places.PROJECT_SETTINGS:
            book.close(os.path.join(folder, name), Access.READ, why, firm=False)
    for name in () if _is_empty(root) else places.RESERVED_IN_PROJECT:
        host = name.partition("/")[0]
        if host not in (".codex", ".gemini", ".cursor") or os.path.isdir(f"{home}/{host}"):
            book.reserved.append(Path(book.resolve(f"{root}/{name}")))
    for path in git_places.guarded(caller.project, git_dir) if git_dir else ():
        book.close(path, Access.READ, why, firm=False, reserve=path.name == "hooks")


def _is_empty(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return next(entries, None) is None
    return False


def _listed(entries: Sequence[str], root: Path) -> Iterator[Path]:
    """The paths of a setting. A relative one is in the project, and a link there does not lead it out."""
    for entry in map(os.path.expanduser, entries):
        path = Path(os.path.realpath(root / entry))
        if os.path.isabs(entry) or entry.startswith("..") or path.is_relative_to(root):
            yield path


def _contains(folder: Path | str, path: Path | str) -> bool:
    return f"{path}/".startswith(os.path.join(folder, ""))
