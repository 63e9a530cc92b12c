"""Whether an install works."""

from pathlib import Path

from memex.errors import ConfigError
from memex.hosts.plan import Finding
from memex.hosts.protocol import Host
from memex.install import launcher, probe, receipts, wiring


def validate(host: Host, root: Path | None = None) -> list[Finding]:
    """Check that the host's files hold the planned commands, and then run those commands."""
    fix = f"Run `memex setup install --platform {host.id}{' --project' if root else ''}`."
    try:
        if not wiring.is_wired(host, root):
            return [Finding(f"memex is not installed in {host.name}{f' for {root}' if root else ''}", fix)]
        stale = [
            Finding(f"{change.path} lacks memex's entries, or has stale ones", fix)
            for change in wiring.missing(host, root)
        ]
    except ConfigError as error:
        return [Finding(str(error), "Then run `memex setup validate` again.")]
    if not (parts := launcher.leads_to()):
        return [*stale, Finding(f"The launcher {launcher.path()} is missing", fix)]
    stale += [Finding(f"The launcher has a stale path: {part} is gone", fix) for part in parts if not part.exists()][:1]
    target = wiring.target_of(host, root, receipts.load())
    events = host.plan(target).events
    return [
        *(stale or [Finding(f"{host.name}'s settings are in place")]),
        *([probe.hooks(host, {event: target.hook(event) for event in events})] if events else []),
        probe.server(target.server),
        *host.check(target),
    ]
