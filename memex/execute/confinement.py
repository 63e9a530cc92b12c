"""How a run is confined: the profile that holds, the back end that enforces it, and what to tell the user."""

import os
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memex import config
from memex.access import git_places, guards, places
from memex.access.settings import SandboxSettings, tighter
from memex.caller import Caller
from memex.errors import Refused
from memex.execute.languages import LAUNCHERS, SHELL
from memex.execute.request import Request
from memex.execute.settings import MIB, RunSettings
from memex.permissions.commands import only_reads
from memex.text.budget import clip, human_size
from memex.text.globs import ignores_case
from memex_sandbox import Access, Backend, Policy, bubblewrap, find_backend, landlock
from memex_sandbox.choosing import candidates
from memex_sandbox.supervisor.forbidden import ASIDE

UNCONFINED = "unconfined"
NO_PROJECT = (
    "no project is known in or above the home folder, so code writes only to $TMPDIR; "
    "start in a project's folder, or use the host's own shell"
)


@dataclass(frozen=True)
class Confinement:
    name: str
    """The profile, or `unconfined` where one was wanted and no back end works."""
    root: Path
    backend: Backend | None = None
    policy: Policy = field(default_factory=Policy)
    reasons: Mapping[Path, str] = field(default_factory=dict)
    why_read_only: str = ""
    why_offline: str = ""
    watched: Mapping[Path, object] = field(default_factory=dict)
    """The state, before the run, of each guarded path that the back end cannot protect."""
    reserved: Sequence[Path] = ()
    """The absent settings that the back end cannot keep code from making."""
    why_unconfined: str = ""
    unenforced: Sequence[Path] = ()
    """The guarded paths that code can write by their usual names."""

    def guarded(self) -> list[Path]:
        """The paths in writable folders that code cannot change, or not for good."""
        return [*(rule.path for rule in self.policy.guards() if rule.path not in self.unenforced), *self.reserved]

    def urgent(self) -> list[Path]:
        return [path for path in self.reserved if any(map(path.match, places.RELOADED))]

    def misread_by_git(self) -> list[Path]:
        """What git would record wrongly: a path that a mount hides, or the new name of one that is set aside."""
        hidden = [rule.path for rule in self.policy.guards() if rule.access is Access.NONE and rule.path.exists()]
        aside = [Path(f"{path}{ASIDE}") for path in self.urgent()]
        return [*(hidden if self.backend is bubblewrap else ()), *(path for path in aside if not path.exists())]

    def forbidden(self) -> list[Path]:
        """Absent `commondir` files. Linux cannot guard these, and git never makes them there, so they are deleted."""
        absent = (path for path, before in self.watched.items() if before is None)
        return [path for path in absent if path.name == git_places.REDIRECT and os.access(path.parent, os.R_OK)]

    def can_replace(self, folder: Path) -> bool:
        """Whether a private folder can stand in for this one, which code could only read."""
        is_closed = self.policy.access(folder) is Access.READ and not folder.is_relative_to(self.root)
        return self.backend is bubblewrap and is_closed

    def changed(self) -> list[Path]:
        return [path for path, before in self.watched.items() if _state(path) != before]


def confine(caller: Caller, request: Request, writable: Iterable[Path], readable: Iterable[Path]) -> Confinement:
    """`writable` and `readable` are the run's own paths, which are open whatever the rules say of their folders."""
    root, permissions, chosen = caller.project.root, caller.permissions, request.sandbox
    settings = config.load(SandboxSettings, root)
    profile = _profile(caller, settings, chosen)
    network = not permissions.no_network and (settings.network or chosen == "off")
    if profile == "off" and network and not (permissions.unreadable or permissions.unwritable or permissions.fences):
        return Confinement(profile, root)
    backend = find_backend(settings.backend)
    if backend is None:
        _check_unconfined_is_allowed(caller, settings, profile)
        if profile == "off" and network:
            return Confinement(profile, root)
        why = UNCONFINED if settings.backend == "none" else f"{UNCONFINED} ({clip(_problems(settings), 160)})"
        return Confinement(UNCONFINED, root, why_unconfined=why)
    book = guards.for_run(caller, profile, settings)
    why_read_only = _why_read_only(caller, profile)
    obstacles = landlock.obstacles(book.policy(network=network)) if backend is landlock else []
    if obstacle := next((path for path in obstacles if path.is_relative_to(root)), None):
        why = (
            f"Landlock cannot close {obstacle.relative_to(root)} ({book.reasons[obstacle]}) and still let code write "
            "beside it. Use the host's own shell; installing bubblewrap ends this limit"
        )
        # Writes in the project would fail halfway, so a command that plainly writes is not started.
        if request.language is SHELL and not only_reads(request.text):
            raise Refused(f"Nothing was run: {why}.")
        book.close_all(root, Access.READ, why_read_only := why)
    for path in writable:
        book.open(path)
    for path in (LAUNCHERS, *readable):
        book.reveal(path)
    if subject := request.file:
        book.close(subject, Access.READ, "memex_execute_file never writes its file; use memex_execute", firm=False)
    policy = book.policy(network=network)
    for path in filter(None, (caller.cwd, subject)):
        if (rule := policy.rule_for(Path(os.path.realpath(path)))) and rule.access is Access.NONE:
            raise Refused(f"The sandbox hides {path}: {book.reasons[rule.path]}.")
    exposed = unenforced = backend.unenforced(policy)
    if backend is bubblewrap and ignores_case(str(root)):
        # A mount covers only one spelling of a name, so code could reach a guarded path in another letter case.
        exposed = [*unenforced, *(rule.path for rule in policy.guards() if root in rule.path.parents)]
        for rule in policy.rules:
            if rule.access is Access.NONE and root in rule.path.parents and rule.path.exists():
                why = f"this disk ignores case, so the sandbox cannot hide {rule.path} under every spelling"
                raise Refused(f"Nothing was run: {why}. Use the host's own shell.")
    return Confinement(
        profile,
        root,
        backend,
        policy,
        book.reasons,
        why_read_only,
        "the host's settings turn it off" if permissions.no_network else "[sandbox] network = true lifts this",
        {path: _state(path) for path in (*exposed, *book.watched)},
        [path for path in book.reserved if any(map(path.is_relative_to, exposed)) and not os.path.lexists(path)],
        unenforced=unenforced,
    )


def look_ahead(chosen: str | None) -> None:
    """Find the back end in the background, for a program that runs code once and has the host's rules still to load."""
    settings = config.load(SandboxSettings)
    if (chosen or settings.profile) != "off":
        threading.Thread(target=find_backend, args=(settings.backend,)).start()


def describe(caller: Caller) -> list[str]:
    """For `doctor`: the back end, and what it does and does not enforce. The first line stands alone."""
    settings = config.load(SandboxSettings, caller.project.root)
    profile, backend = _profile(caller, settings, None), find_backend(settings.backend)
    limits = config.load(RunSettings)
    always = (
        f"Limits: {limits.timeout:g} s, {human_size(limits.log_mb * MIB)} of output, "
        f"{human_size(limits.memory_mb * MIB)} of memory, {limits.processes} processes. "
        "Secrets in the environment are dropped, and the host's command rules hold."
    )
    if profile == "off":
        return [f"{UNCONFINED}: [sandbox] profile is off", always]
    if backend is None:
        outcome = "Code is refused" if settings.require else "Code runs with your full rights"
        return [f"{UNCONFINED}: {_problems(settings)}", f"{outcome}; [sandbox] require decides that.", always]
    project = "the project, " if profile == "workspace" and caller.project.is_known else ""
    network = "on" if settings.network and not caller.permissions.no_network else "off"
    return [
        f"{backend.NAME}, {profile} profile, network {network}",
        f"Enforces: writes only to {project}the run's folders and package caches; credentials, memex's data and "
        "the host's denied paths are unreadable; the network switch.",
        *(f"Not used: {one.NAME} ({why})." for one in candidates(settings.backend) if (why := one.problem())),
        *(f"Does not enforce: {gap}." for gap in backend.gaps()),
        always,
    ]


def unhonoured(caller: Caller) -> list[str]:
    """For `doctor`: a sentence for each restriction in the host's settings that memex cannot follow exactly."""
    permissions = caller.permissions
    found = [gap for part in permissions.parts() for gap in part.unhonoured]
    has_path_rules = permissions.unreadable or permissions.unwritable
    if has_path_rules and not find_backend(config.load(SandboxSettings, caller.project.root).backend):
        found.append("No sandbox works here, so the host's path rules hold only for the files that a command names.")
    return list(dict.fromkeys(found))


def _profile(caller: Caller, settings: SandboxSettings, chosen: str | None) -> str:
    return tighter(chosen or settings.profile, "read-only" if caller.permissions.read_only else "off")


def _why_read_only(caller: Caller, profile: str) -> str:
    if not caller.project.is_known:
        return NO_PROJECT
    if caller.permissions.read_only:
        return "the host is in plan or read-only mode"
    lift = 'the user can set [sandbox] profile = "workspace"'
    return f"the profile is read-only; {lift}" if profile == "read-only" else ""


def _check_unconfined_is_allowed(caller: Caller, settings: SandboxSettings, profile: str) -> None:
    if caller.permissions.read_only or caller.permissions.no_network or caller.permissions.fences:
        demand = "the host limits writing, reading or the network"
    elif profile == "read-only" or (profile != "off" and (settings.require or not settings.network)):
        demand = "[sandbox] asks for require, read-only or no network"
    else:
        return
    step = "Use the host's own shell" + (", or install bubblewrap" if sys.platform == "linux" else "")
    raise Refused(f"The code would run {UNCONFINED} ({_problems(settings)}), and {demand}. {step}.")


def _problems(settings: SandboxSettings) -> str:
    found = [f"{backend.NAME}: {backend.problem()}" for backend in candidates(settings.backend)]
    return "; ".join(found) or "[sandbox] backend is none"


def _state(path: Path) -> object:
    """Enough to tell that a file, or an entry directly in a folder, has changed."""
    try:
        entries = [path, *sorted(path.iterdir())] if path.is_dir() and not path.is_symlink() else [path]
        return [(status.st_ino, status.st_ctime_ns, status.st_size) for status in map(os.lstat, entries)]
    except OSError:
        return None
