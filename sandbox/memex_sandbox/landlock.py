"""Landlock: the policy as grants from the Linux kernel, with nothing to install.

Landlock only grants, and a grant on a folder covers all below it. To leave one path out, its folder
gets no grant and each of its neighbours gets its own.
"""

import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from memex_sandbox.backend import Launch, accelerators, kept_capabilities
from memex_sandbox.policy import Access, Policy, Rule

NAME = "landlock"

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE, _CONNECT = 1 << 14, 1 << 16
_RESHAPE = (1 << 14) - (1 << 4)  # remove, make, link and rename
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONNECT
_READ = _EXECUTE | _READ_FILE | _CONNECT
_WRITE = (_WRITE_FILE | _TRUNCATE | _RESHAPE) & ~_MAKE_DEVICES
_SCOPE_SOCKETS, _SCOPE_SIGNALS = 1, 2
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
# The audit number of each architecture, and its number for socket().
_SOCKET_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198), "riscv64": (0xC00000F3, 198)}


@cache
def abi() -> int:
    from memex_sandbox.supervisor import kernel

    return kernel.landlock_abi() if sys.platform == "linux" else 0


@cache
def problem() -> str | None:
    from concurrent.futures import ThreadPoolExecutor

    from memex_sandbox.supervisor import kernel

    # The first version forbids every move between folders, which package managers and compilers need.
    if abi() < 2:
        return "Landlock needs Linux 5.19 or later, with it enabled"
    if platform.machine() not in _SOCKET_CALLS:
        return f"{platform.machine()} is not supported"
    with ThreadPoolExecutor(1) as spare:
        error = spare.submit(kernel.try_landlock).exception()
    return f"Landlock cannot be started: {error}" if error else None


def unenforced(policy: Policy) -> list[Path]:
    return [rule.path for rule in policy.guards() if not (rule.firm and os.path.lexists(rule.path))]


def obstacles(policy: Policy) -> list[Path]:
    """The paths that Landlock can close only by breaking ordinary writes in the folders above them."""
    closed = (rule.path for rule in policy.guards() if rule.firm or rule.access is Access.NONE)
    return list(filter(os.path.lexists, closed))


def gaps() -> list[str]:
    found = [
        "agent settings, .git/config and git hooks inside the project can be changed (the reply then says so)",
        "writing beside a denied file in the project, so such commands go to the host's shell",
        "the names of hidden files can be listed, and the mode and times of any file of yours can be changed",
        "/dev/shm and your terminals are shared",
    ]
    newer = {
        3: "files outside the project can be truncated (needs Linux 6.2)",
        6: "your other processes can be sent signals (needs Linux 6.12)",
        9: "Unix sockets, such as an SSH agent's or Docker's, can be reached (needs Landlock ABI 9)",
    }
    return found + [gap for version, gap in newer.items() if abi() < version]


def launch(policy: Policy, argv: Sequence[str], cwd: Path) -> Launch:
    handled = _READ_DIR | _READ | _WRITE | _MAKE_DEVICES
    handled &= ~((_TRUNCATE if abi() < 3 else 0) | (_CONNECT if abi() < 9 else 0))
    # Root could read any file through a disk's device, so /dev is closed but for harmless devices.
    devices = [Rule(Path("/dev", name), Access.WRITE) for name in (*_DEVICES, *accelerators())]
    whole = Policy((*policy.rules, Rule(Path("/dev"), Access.NONE), *devices))
    grants = [("/", _READ_DIR)]
    grants += [(path, _READ) for path in _regions(whole, Access.READ, lambda _rule: True)]
    grants += [(path, _WRITE) for path in _regions(whole, Access.WRITE, lambda rule: rule.firm)]
    restriction = {
        "handled": handled,
        "scoped": _SCOPE_SOCKETS | _SCOPE_SIGNALS if abi() >= 6 else 0,
        "grants": [(path, rights & handled, rights & handled & _FILE_RIGHTS) for path, rights in grants],
        "capabilities": list(kept_capabilities(policy).values()),
        "no_sockets": None if policy.network else _SOCKET_CALLS[platform.machine()],
    }
    return Launch(argv, landlock=restriction)


def _regions(policy: Policy, level: Access, counts: Callable[[Rule], bool]) -> Iterator[str]:
    """The fewest paths that cover all that has `level` of access, and no path whose rule `counts` against it."""
    tops = ["/"] if policy.access(Path("/")) >= level else []
    holes = set()
    for rule, outer in policy.boundaries():
        name = str(rule.path)
        if outer < level <= rule.access:
            tops.append(name)
        elif rule.access < level <= outer and counts(rule) and os.path.lexists(name):
            holes.add(name)
    split = {str(folder) for hole in holes for folder in Path(hole).parents}

    def cover(path: str) -> Iterator[str]:
        if path in split and path not in holes:
            with suppress(OSError):
                for name in os.listdir(path):
                    yield from cover(os.path.join(path, name))
        elif path not in holes:
            yield path

    for top in tops:
        yield from cover(top)
