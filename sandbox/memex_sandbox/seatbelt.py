"""Seatbelt: the policy as a profile for macOS's `sandbox-exec`, in which the last matching line decides."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from memex_sandbox.backend import Launch, trial
from memex_sandbox.policy import Access, Policy, Rule

NAME = "seatbelt"

_PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """\
(version 1)
(allow default)
(deny file-write*)
(deny signal)
(allow signal (target same-sandbox))
(deny process-info* mach-priv-task-port)
(allow process-info* mach-priv-task-port (target same-sandbox))
(deny appleevent-send)
(deny lsopen)
(deny job-creation)
(deny user-preference-write)
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx"))
(allow file-write* (literal "/dev/dtracehelper") (subpath "/dev/fd"))
; only the terminals that the code itself opens
(allow pseudo-tty)
(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-data file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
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
    # A rule of each kind, so that every line that a profile can have is compiled. It also fails in another sandbox.
    folder = Path("/private/var/empty")
    rules = (Rule(folder, Access.WRITE), Rule(folder / "a/b", Access.READ), Rule(folder / "c", Access.NONE))
    return trial(launch(Policy(rules, network=False), ["/usr/bin/true"], Path("/")).argv)


def unenforced(policy: Policy) -> list[Path]:
    return []


def gaps() -> list[str]:
    return [
        "a protected path that is a symbolic link can be replaced",
        "system services, the keychain among them, and Unix sockets other than the hidden ones can be reached",
        "a daemon can outlive the run if it clears its environment or is one of Apple's own programs",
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
        # These services would use the network for the code.
        lines.append(
            '(deny mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.nsurlsessiond"))'
        )
    for rule, _outer in policy.boundaries():
        lines += [line.format(path=f'(subpath (param "P{len(paths)}"))') for line in _LINES[rule.access]]
        paths.append(rule.path)
    # Seatbelt's rules match paths, so moving a folder would lift the rules inside it. Such moves are denied.
    tops = [rule.path for rule in policy.rules if rule.access is Access.WRITE]
    for folder in (*policy.pinned(), *tops):
        lines.append(f'(deny file-write-unlink (literal (param "P{len(paths)}")))')
        paths.append(folder)
    return "\n".join(lines), paths
