"""bubblewrap: the policy as a tree of mounts, in process and network namespaces of its own."""

import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from memex_sandbox.backend import Launch, accelerators, kept_capabilities, trial
from memex_sandbox.policy import Access, Policy, StandIn
from memex_sandbox.supervisor import GATE

NAME = "bubblewrap"

# Never PATH: it can lead to a folder that confined code writes, such as the project's virtualenv.
_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin:/home/linuxbrew/.linuxbrew/bin"
_ROOT = Path("/")


@cache
def _program() -> str:
    return shutil.which("bwrap", path=_SYSTEM_PATH) or ""


@cache
def problem() -> str | None:
    if not _program():
        return "bwrap is not installed"
    # Many systems forbid the namespaces and have no one setting that says so, so bwrap is tried.
    mounts = ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--perms", "0", "--tmpfs", "/dev/shm"]
    return trial([_program(), "--unshare-pid", "--unshare-ipc", *mounts, "/bin/sh", "-c", ":"])


def unenforced(policy: Policy) -> list[Path]:
    return [rule.path for rule in policy.guards() if not os.path.exists(rule.path)]


def gaps() -> list[str]:
    return [
        "a protected path that is a symbolic link can be replaced, and an absent one can be made (the reply says so)",
        "local services can be reached through Unix sockets other than the hidden ones",
    ]


def launch(policy: Policy, argv: Sequence[str], cwd: Path) -> Launch:
    # Not --die-with-parent: the supervisor ends the namespace, after a last moment for pipelines to drain.
    arguments = [_program(), "--unshare-pid", "--unshare-ipc", *([] if policy.network else ["--unshare-net"])]
    if os.geteuid() == 0:
        arguments += ["--cap-drop", "ALL"]
        for capability in kept_capabilities(policy):
            arguments += ["--cap-add", f"CAP_{capability}"]
    arguments += ["--bind" if policy.access(_ROOT) is Access.WRITE else "--ro-bind", "/", "/"]
    arguments += ["--dev", "/dev", "--proc", "/proc", "--block-fd", str(GATE)]
    for device in accelerators():
        arguments += ["--dev-bind-try", device, device]
    # An empty entry in LD_LIBRARY_PATH would have bwrap load libraries from the folder that it starts in.
    return Launch([*arguments, *_mounts(policy), "--chdir", str(cwd), "--", *argv], start_in="/", waits_at_gate=True)


def _mounts(policy: Policy) -> list[str]:
    steps: dict[Path, list[str]] = {}
    seals = []
    opened = [str(rule.path) for rule in policy.rules if rule.access > Access.NONE]
    ignores_modes = "DAC_OVERRIDE" in kept_capabilities(policy)
    for rule, outer in policy.boundaries():
        name = str(rule.path)
        # bwrap's own /dev covers the real one, so a folder such as /dev/shm/project needs mounting again.
        if rule.path == _ROOT or (rule.access is outer and outer is not Access.WRITE and not name.startswith("/dev/")):
            continue
        if not os.path.exists(name):
            continue
        if rule.access is not Access.NONE:
            steps[rule.path] = ["--bind-try" if rule.access is Access.WRITE else "--ro-bind-try", name, name]
        elif os.path.isdir(name):
            # git would take the files of an empty folder for deleted, so the folder is made unreadable.
            is_passage = any(inner.startswith(f"{name}/") for inner in opened)
            steps[rule.path] = ["--perms", "0111" if is_passage else "0", "--tmpfs", name]
            # A write would only vanish, so the costly remount is kept for where a mode does not stop one.
            seals += ["--remount-ro", name] if is_passage or ignores_modes else []
        else:
            # The mount forbids devices, so opening this one fails.
            steps[rule.path] = ["--ro-bind", "/dev/null", name]
    for folder in policy.pinned():
        if any(str(path).startswith(f"{folder}/") for path in steps):
            steps[folder] = ["--bind-try", str(folder), str(folder)]
    if policy.stand_in:
        steps = _stand_in(policy.stand_in) | steps
    return [*(word for path in sorted(steps) for word in steps[path]), *seals]


def _stand_in(stand_in: StandIn) -> dict[Path, list[str]]:
    steps = {stand_in.path: ["--bind", str(stand_in.folder), str(stand_in.path)]}
    for path in map(stand_in.path.joinpath, stand_in.shown):
        # An entry may be gone by now, or be a mount that only its owner can look at.
        with suppress(OSError):
            is_link = stat.S_ISLNK(path.lstat().st_mode)
            source = ["--symlink", os.readlink(path)] if is_link else ["--ro-bind-try", str(path)]
            steps[path] = [*source, str(path)]
    return steps
