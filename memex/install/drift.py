"""Signs that a host has changed under an install that still looks right."""

import time
from contextlib import suppress
from pathlib import Path

from memex.hosts import programs, transcripts
from memex.hosts.host import Host
from memex.hosts.plan import Finding
from memex.install import receipts
from memex.session import marks

_SLACK_SECONDS = 60
"""A conversation's first message is written a moment after the hook for it has run."""


def newer_than_tested(host: Host) -> list[Finding]:
    if not host.tested or not (found := programs.version(host.program)) or _numbers(found) <= _numbers(host.tested):
        return []
    text = f"{host.name} {found} is newer than {host.tested}, the version that this memex was tested on"
    return [Finding(text, "It will most likely work. If it does not, run `memex upgrade`.", warning=True)]


def silent_hooks(host: Host, root: Path | None) -> list[Finding]:
    """A warning if the host has held conversations since the install, and no hook has fired since they began."""
    platform, since = host.runtime or host.id, time.time() - marks.KEPT_SECONDS
    with suppress(OSError):
        since = max(since, receipts.file().stat().st_mtime)
    fired = marks.left_at("", "fired", platform) or 0
    unheard = [
        file for each, file in transcripts.every() if each == platform and _is_unheard(each, file, root, since, fired)
    ]
    if not unheard:
        return []
    text = f"memex's hooks are wired, but have not fired in {host.name}'s recent conversations, such as {unheard[-1]}"
    fix = f"Restart {host.name} and send a prompt. If this stays, mend the other findings here, or run `memex upgrade`."
    return [Finding(text, fix, warning=True)]


def _is_unheard(platform: str, file: Path, root: Path | None, since: float, fired: float) -> bool:
    with suppress(OSError):
        if file.stat().st_mtime > max(since, fired):
            first = next(transcripts.read(platform, file), None)
            is_covered = not root or bool(first and Path(first.cwd).is_relative_to(root))
            return is_covered and (not fired or bool(first and first.at > fired + _SLACK_SECONDS))
    return False


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
