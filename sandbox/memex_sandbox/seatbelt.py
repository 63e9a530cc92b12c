"""Seatbelt: the policy as a profile for macOS's `sandbox-exec`, in which the last matching line decides."""

import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from memex_sandbox.backend import Launch
from memex_sandbox.policy import Access, Policy

NAME = "seatbelt"

_PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """\
(version 1)
(allow default)
(deny file-write*)
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send)
(deny lsopen)
(deny job-creation)
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx"))
(allow file-write* (literal "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
; mktemp and xcrun ignore TMPDIR
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/(tmp[.]|xcrun_db)"))"""
_LINES = {
    Access.WRITE: ("(allow file-read* file-write* {path})", "(allow network-outbound (remote unix-socket {path}))"),
    Access.READ: ("(allow file-read* {path})", "(deny file-write* {path})"),
    # Programs look at each folder on the way to a file, and a readable one may lie below.
    Access.NONE: (
        "(deny file-read* file-write* {path})",
        "(allow file-read-metadata {path})",
        "(deny network-outbound (remote unix-socket {path}))",
    ),
}


@cache
def problem() -> str | None:
    try:
        trial = launch(Policy((), network=False), ["/usr/bin/true"], Path("/")).argv
        done = subprocess.run(trial, input=b"", capture_output=True)
    except OSError:
        return "sandbox-exec exists only on macOS"
    return (done.stderr.decode(errors="replace").strip() or "sandbox-exec failed") if done.returncode else None


def unenforced(policy: Policy) -> list[Path]:
    return []


def obstacles(policy: Policy) -> list[Path]:
    return []


def gaps() -> list[str]:
    return [
        "a protected path that is a symbolic link can be replaced",
        "system services, the keychain among them, and Unix sockets other than the hidden ones can be reached",
        "a daemon that also clears its environment can outlive the run",
    ]


def launch(policy: Policy, argv: Sequence[str], cwd: Path) -> Launch:
    text, paths = profile(policy)
    return Launch([_PROGRAM, "-p", text, *(f"-DP{number}={path}" for number, path in enumerate(paths)), "--", *argv])


def profile(policy: Policy) -> tuple[str, list[Path]]:
    """The profile, and the values of its parameters P0, P1 and so on. No path is ever part of the text."""
    lines, paths = [_BASE], list[Path]()
    if not policy.network:
        lines.append('(deny network-outbound (remote ip "*:*"))')
        lines.append('(deny network-inbound (local ip "*:*"))')
        lines.append('(deny network-outbound (literal "/private/var/run/mDNSResponder"))')
    for rule, _outer in policy.boundaries():
        lines += [line.format(path=f'(subpath (param "P{len(paths)}"))') for line in _LINES[rule.access]]
        paths.append(rule.path)
    for folder in policy.pinned():
        lines.append(f'(deny file-write-unlink (literal (param "P{len(paths)}")))')
        paths.append(folder)
    return "\n".join(lines), paths
