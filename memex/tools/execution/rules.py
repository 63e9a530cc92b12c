"""The sandbox's rules for one run, each with the reason to give when it stops the code."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import memex
import memex_sandbox
from memex import paths
from memex.errors import Refused
from memex.permissions import Permissions
from memex.tools.caller import Caller
from memex.tools.execution import denied, git_places, places
from memex.tools.execution.languages import LAUNCHERS
from memex.tools.execution.settings import SandboxSettings
from memex_sandbox import Access, Policy, Rule

_MOST_DENIED = 1000
_LIFT_READ = "[sandbox] readable in memex's config.toml lifts this"
LIFT_WRITE = "[sandbox] writable in memex's config.toml lifts this"


class Rules:
    """Built from loosest to strictest: what is writable, the guards, the user's exceptions, then the host's rules."""

    def __init__(self) -> None:
        self.reasons: dict[Path, str] = {}
        self.links: list[Path] = []
        """Guarded names that are symbolic links: a rule holds for what one leads to, and not for the link."""
        self._rules: dict[Path, Rule] = {}
        self._writable: list[str] = []

    def policy(self, *, network: bool = True) -> Policy:
        return Policy(tuple(self._rules.values()), network)

    def open(self, path: Path | str, access: Access = Access.WRITE) -> None:
        real = _real(path)
        self._rules[real] = Rule(real, access)
        self.reasons.pop(real, None)
        if access is Access.WRITE:
            self._writable.append(os.path.join(real, ""))

    def reveal(self, path: Path | str) -> None:
        if self.policy().access(_real(path)) is Access.NONE:
            self.open(path, Access.READ)

    def close(self, path: Path | str, access: Access, why: str, *, firm: bool = True, reserve: bool = False) -> None:
        """Lower the access to `path`. It never raises it: the path may be a link that code made to a hidden file."""
        if not os.path.lexists(path) and not self._may_be_writable(path):
            return
        real = _real(path)
        if access is Access.READ and not (self._may_be_writable(real) and self.policy().access(real) is Access.WRITE):
            return
        if os.path.islink(path) and self._may_be_writable(path):
            self.links.append(Path(path))
        while reserve and not os.path.exists(real.parent):
            real, access = real.parent, Access.READ
        self._rules[real] = Rule(real, access, firm, reserve)
        self.reasons[real] = why

    def close_all_in(self, path: Path, access: Access, why: str, *, firm: bool) -> None:
        real = _real(path)
        for rule in [rule for rule in self._rules.values() if rule.access > access and rule.path.is_relative_to(real)]:
            self.close(rule.path, access, why, firm=firm)
        self.close(path, access, why, firm=firm)

    def _may_be_writable(self, path: Path | str) -> bool:
        folder, name = os.path.split(path)
        return os.path.join(_real_folder(folder), name, "").startswith(tuple(self._writable))


def for_run(caller: Caller, profile: str, settings: SandboxSettings) -> Rules:
    _real_folder.cache_clear()
    rules, root = Rules(), caller.project.root
    if profile == "off":
        rules.open("/")
    else:
        _open_workspace(rules, caller, profile)
        for path in _listed(settings.writable, root):
            if profile == "workspace" or not path.is_relative_to(root):
                rules.open(path)
        _guard_home(rules, root)
        _guard_project(rules, caller)
        for path in _listed(settings.readable, root):
            rules.reveal(path)
        for path in _listed(settings.writable, root):
            if profile == "workspace" or not path.is_relative_to(root):
                rules.open(path)
        hidden = [os.path.join(root, os.path.expanduser(pattern)) for pattern in settings.hidden]
        for path in denied.expand(hidden, root):
            rules.close_all_in(path, Access.NONE, "[sandbox] hidden lists it", firm=not path.is_relative_to(root))
    _obey_host(rules, caller.permissions, root)
    rules.reveal(LAUNCHERS)
    return rules


def make_caches(code: str) -> None:
    words = set(re.findall(r"[a-z]+", code[:10_000].replace("npx", "npm")))
    for folder, tool in places.CACHES_TO_MAKE.items():
        if (not tool or tool in words) and not os.path.isdir(Path.home() / folder):
            try:
                (Path.home() / folder).mkdir(mode=0o700, parents=True)
            except OSError:
                return


def _open_workspace(rules: Rules, caller: Caller, profile: str) -> None:
    home, root = str(Path.home()), caller.project.root
    caches = [os.path.join(home, name) for name in places.CACHES] + _from_variables(places.CACHE_VARIABLES)
    if cargo := os.environ.get("CARGO_HOME"):
        caches += [os.path.join(cargo, name.split("/")[1]) for name in places.CACHES if name.startswith(".cargo/")]
    if sys.platform == "darwin":
        caches.append(os.confstr(65538) or "")  # _CS_DARWIN_USER_CACHE_DIR, where compilers keep modules
    for cache in filter(os.path.exists, caches):
        # A cache's name inside the project is one that code can point elsewhere.
        if not (_real(os.path.dirname(cache)).is_relative_to(root) or _real(home).is_relative_to(_real(cache))):
            rules.open(cache)
    for folder in filter(None, (root, git_places.writable_git_dir(caller.project))):
        rules.open(folder, Access.WRITE if profile == "workspace" else Access.READ)


def _guard_home(rules: Rules, root: Path) -> None:
    home = str(Path.home())
    configs = {str(paths.config_home()), f"{home}/.config", f"{home}/Library/Application Support"}
    for name in places.START_UP:
        path = os.path.join(home, name)
        if not root.is_relative_to(path):
            why = f"it runs outside the sandbox later; {LIFT_WRITE}"
            rules.close(path, Access.READ, why, reserve=name in places.RESERVED_IN_HOME)
    for name in (*places.CREDENTIALS, *places.AGENTS):
        why = f"it holds credentials; {_LIFT_READ}"
        is_firm = not name.startswith(".cache/")
        rules.close(os.path.join(home, name), Access.NONE, why, firm=is_firm, reserve=name in places.RESERVED_IN_HOME)
    elsewhere = [os.path.join(config, name) for config in configs for name in places.CONFIG_CREDENTIALS]
    elsewhere += [os.path.join(home, name.format(uid=os.getuid())) for name in places.SERVICES]
    elsewhere += _from_variables(places.CREDENTIAL_VARIABLES)
    elsewhere += [f"{cargo}/credentials.toml" for cargo in _from_variables(["CARGO_HOME"])]
    for path in filter(os.path.exists, elsewhere):
        if not Path(home).is_relative_to(path):
            rules.close(path, Access.NONE, f"it holds credentials or leads out of the sandbox; {_LIFT_READ}")
    if npm_settings() is not None:
        rules.close(f"{home}/.npmrc", Access.NONE, f"it holds a token; {_LIFT_READ}")
    own_transcripts = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(root))}"
    for name in (*places.AGENT_TOOLS, own_transcripts):
        if os.path.isdir(path := os.path.join(home, name)) and not os.path.islink(path):
            rules.reveal(path)
    why = "it is memex's own; use memex's tools, or the host's shell"
    rules.close(f"{home}/.local/share/memex", Access.NONE, why)
    for own in (paths.config_dir(), paths.data_dir()):
        rules.close_all_in(own, Access.NONE, why, firm=True)
        rules.close(own, Access.NONE, why, reserve=True)
    for installed in _installation(root):
        rules.close(installed, Access.READ, f"memex is installed there; {LIFT_WRITE}")


def _installation(root: Path) -> list[Path]:
    """memex's own code, which runs outside the sandbox, unless it is what this project builds or builds with."""
    folders = [_real(sys.prefix), _real(Path(memex.__file__).parent), _real(Path(memex_sandbox.__file__).parent)]
    is_the_projects = root != _real(Path.home()) and any(folder.parent == root for folder in folders)
    return [] if is_the_projects else [folder for folder in folders if not root.is_relative_to(folder)]


def _guard_project(rules: Rules, caller: Caller) -> None:
    root = caller.project.root
    why = f"it holds settings or hooks that run outside the sandbox; use the host's own tools, or {LIFT_WRITE}"
    for folder in dict.fromkeys((root, _real(caller.cwd))):
        for name in places.PROJECT_SETTINGS:
            has_host = name in places.RESERVED_IN_HOME and os.path.isdir(Path.home() / name)
            reserve = folder == root and (name in places.RESERVED_IN_PROJECT or has_host)
            rules.close(folder / name, Access.READ, why, firm=False, reserve=reserve)
    if git_dir := git_places.writable_git_dir(caller.project):
        for path, reserve in git_places.guarded(caller.project, git_dir):
            rules.close(path, Access.READ, why, firm=False, reserve=reserve)


def _obey_host(rules: Rules, permissions: Permissions, root: Path) -> None:
    for patterns, judge, access in (
        (permissions.unwritable, permissions.write, Access.READ),
        (permissions.unreadable, permissions.read, Access.NONE),
    ):
        matches = denied.expand(patterns, root)
        if len(matches) > _MOST_DENIED:
            raise Refused(
                f"The user's path rules cover {len(matches):,} separate paths here, and the sandbox can close "
                f"{_MOST_DENIED:,}. Use the host's own shell, or write the rules for whole folders."
            )
        for path in matches:
            if ruling := judge(path):
                why = f"the user's rule {ruling.rule} in {ruling.file or 'the host'} covers it"
                rules.close_all_in(path, access, why, firm=root not in _real(path).parents)


def npm_settings() -> bytes | None:
    """The user's `.npmrc` without its tokens, if it has any. Hiding it all would send npm to the wrong registry."""
    try:
        lines = (Path.home() / ".npmrc").read_bytes().splitlines(keepends=True)
    except OSError:
        return None
    kept = [line for line in lines if not re.search(rb"(?i)_auth|_password|://[^/\s]*:[^/\s]*@", line)]
    return None if kept == lines else b"".join(kept)


def _listed(entries: Sequence[str], root: Path) -> Iterator[Path]:
    """The paths of a setting. A relative one is in the project, and a link there does not lead it out."""
    for entry in map(os.path.expanduser, entries):
        path = _real(root / entry)
        if os.path.isabs(entry) or entry.startswith("..") or path.is_relative_to(root):
            yield path


def _from_variables(names: Iterable[str]) -> list[str]:
    return [path for name in names for path in os.environ.get(name, "").split(os.pathsep) if os.path.isabs(path)]


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


_real_folder = lru_cache(maxsize=256)(os.path.realpath)
