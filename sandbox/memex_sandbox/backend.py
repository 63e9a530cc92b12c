"""What a back end is: a module that turns a policy into a way to start a program."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from memex_sandbox.policy import Access, Policy

# By name and number. None of these can undo confinement.
_ROOT_KEEPS = {
    "CHOWN": 0,
    "DAC_OVERRIDE": 1,
    "FOWNER": 3,
    "FSETID": 4,
    "KILL": 5,
    "SETGID": 6,
    "SETUID": 7,
    "NET_BIND_SERVICE": 10,
}
_TRIAL_SECONDS = 30
_ACCELERATORS = ("/dev/dri", "/dev/kfd", "/dev/dxg")


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    start_in: str | None = None
    """The folder to start in, for a program that changes to the job's own only once it is confined."""
    waits_at_gate: bool = False
    landlock: dict[str, Any] | None = None
    """The arguments of `supervisor.kernel.restrict`."""


class Backend(Protocol):
    NAME: str

    def problem(self) -> str | None:
        """Why this back end cannot be used here, or None if it can."""

    def launch(self, policy: Policy, argv: Sequence[str], cwd: Path) -> Launch:
        """How to run `argv` under `policy`."""

    def unenforced(self, policy: Policy) -> list[Path]:
        """The paths that `policy` closes to writing and this back end cannot."""

    def gaps(self) -> list[str]:
        """What a policy asks for and this back end does not enforce here."""


def trial(argv: Sequence[str]) -> str | None:
    """Why a back end's program fails on a job that does nothing, or None if it runs it."""
    name = os.path.basename(argv[0])
    try:
        done = subprocess.run(argv, input=b"", capture_output=True, cwd="/", timeout=_TRIAL_SECONDS)
    except OSError as error:
        return f"{name} cannot be started: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"{name} did not start within {_TRIAL_SECONDS} s"
    return (" ".join(done.stderr.decode(errors="replace").split()) or f"{name} failed") if done.returncode else None


def kept_capabilities(policy: Policy) -> dict[str, int]:
    """The Linux capabilities that confined code keeps. Root overrides file modes only in another user's folder."""
    if os.geteuid() != 0:
        return {}
    foreign = any(rule.access is Access.WRITE and _owner(rule.path) for rule in policy.rules)
    return {name: number for name, number in _ROOT_KEEPS.items() if foreign or name != "DAC_OVERRIDE"}


def accelerators() -> list[str]:
    """The graphics and compute devices of this machine, which builds and tests may need."""
    devices = [f"/dev/{name}" for name in os.listdir("/dev")]
    return [device for device in devices if device in _ACCELERATORS or device.startswith("/dev/nvidia")]


def _owner(path: Path) -> int | None:
    try:
        return path.stat().st_uid
    except OSError:
        return None
