"""Whether an install works."""

from pathlib import Path

from memex import __version__, hosts
from memex.errors import ConfigError
from memex.hosts.host import Host
from memex.hosts.ownership import launches
from memex.hosts.plan import Finding
from memex.install import launcher, probe, receipts, wiring
from memex.install.changes import Change


def validate(host: Host, root: Path | None = None) -> list[Finding]:
    """Check that the host's files hold the planned commands, and then run those commands."""
    fix = f"Run `memex setup install --platform {host.id}{' --project' if root else ''}`."
    try:
        if not wiring.is_wired(host, root):
            return [Finding(f"memex is not installed in {host.name}{f' for {root}' if root else ''}", fix)]
        due = wiring.missing(host, root)
    except ConfigError as error:
        return [Finding(str(error), "Then run `memex setup validate` again.")]
    record = receipts.load()
    entry = record.find(host.id, root)
    if entry and entry.by != __version__ and all(_still_runs(change) for change in due):
        stale = [Finding(f"An earlier memex wired {host.name}", "Run `memex setup refresh`.", True)] if due else []
    else:
        stale = [Finding(f"{change.path} lacks memex's entries, or has stale ones", fix) for change in due]
    if not (parts := launcher.leads_to()):
        return [*stale, Finding(f"The launcher {launcher.path()} is missing", fix)]
    stale += [Finding(f"The launcher has a stale path: {part} is gone", fix) for part in parts if not part.exists()][:1]
    findings = stale or [Finding(f"{host.name}'s settings are in place")]
    for each in [hosts.get(host.runtime), host] if host.runtime else [host]:
        target = wiring.target_of(each, root, record)
        findings += [probe.hooks(each, target)] if each.dialect.events else []
    return [*findings, probe.server(target.server), *host.check(target)]


def _still_runs(change: Change) -> bool:
    """Whether the file starts memex already, or is not meant to, so that a change only brings it up to date."""
    return bool(launches(change.before)) or not launches(change.after)
