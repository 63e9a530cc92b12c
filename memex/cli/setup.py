"""Commands about the install itself."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from memex import __version__, hosts
from memex.cli.common import caller, json_option, reply, say
from memex.errors import MemexError, NotFound
from memex.hosts.host import Host
from memex.hosts.plan import Finding
from memex.install import jobs, receipts, wiring
from memex.project import locate

platform_option = click.option("--platform", type=click.Choice(hosts.IDS), help="The host to act on.")
project_option = click.option("--project", is_flag=True, help="Only for this project, not for all of the user's.")
all_option = click.option("--all", "every", is_flag=True, help="Act on every host found.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")


@click.group()
def setup() -> None:
    """Wire memex into an agent, check it, or take it out."""


@setup.command()
@platform_option
@all_option
@project_option
@dry_run_option
@click.option("--recall/--no-recall", default=None, help="Add the memories that bear on each prompt.")
@click.option("--instructions/--no-instructions", default=None, help="Load memory from the instructions file too.")
def install(platform: str | None, every: bool, project: bool, dry_run: bool, **options: Any) -> None:
    """Add the MCP server, hooks and skills. Without --platform, to the host used most recently."""
    found = [hosts.get(platform)] if platform else hosts.found()
    if not found:
        raise NotFound(f"No agent host was found. Install one, or name it with --platform ({', '.join(hosts.IDS)}).")
    # With no other host to fall back on, a single install goes ahead and is refused with the reason.
    if project and (every or any(host.has_project_settings for host in found)):
        for host in [host for host in found if not host.has_project_settings]:
            say(f"{host.name} has no project install. To wire it, run `memex setup install --platform {host.id}`.")
            found.remove(host)
    if others := [] if every else found[1:]:
        names = ", ".join(f"{host.name} (--platform {host.id})" for host in others)
        say(f"Using {found[0].name}, which ran most recently. Also found: {names}; --all wires every one.")
    act = partial(wiring.install, dry_run=dry_run, **options)
    _in_each([(host, _root(project)) for host in (found if every else found[:1])], act, dry_run)


@setup.command()
@platform_option
@all_option
@project_option
@dry_run_option
def uninstall(platform: str | None, every: bool, project: bool, dry_run: bool) -> None:
    """Restore the settings, and keep your data. Without --platform, in every host that has memex."""
    if not (wired := _wired(platform, _root(project))):
        say("memex is not installed there, so nothing was changed.")
    act = partial(wiring.uninstall, dry_run=dry_run)
    _in_each([(host, _root(project)) for host in wired], act, dry_run, "nothing to remove")
    left = receipts.load().installs
    if not project and (roots := sorted({each.root for each in left if each.root and Path(each.root).is_dir()})):
        say(f"memex stays in {', '.join(roots)}. Run `memex setup uninstall --project` there.")
    for name in [] if left else jobs.names():
        command = "dream schedule --remove" if name == "dream" else f"{name} --service remove"
        say(f"The {name} job stays. To remove it too, run `memex {command}`.")


@setup.command()
@platform_option
@all_option
@project_option
@click.option("--dry-run", is_flag=True, hidden=True)
@click.option("--new", is_flag=True, help="Only warn of the steps that a new install leaves to the user.")
@json_option
def validate(platform: str | None, every: bool, project: bool, dry_run: bool, new: bool, as_json: bool) -> None:
    """Run the installed hooks and server. Without --platform, in every host that has memex."""
    from memex.install.validate import validate

    root = _root(project)
    if not project and not platform and not _wired(None, None):
        root = _root(True) if _wired(None, _root(True)) else None
    if not (wired := _wired(platform, root)):
        raise NotFound("memex is not installed in any host. Run `memex setup install`.")
    findings = [finding for host in wired for finding in validate(host, root)]
    _report([replace(each, warning=True) if new and each.awaits_user else each for each in findings], as_json)


@setup.command()
def refresh() -> None:
    """Repeat every earlier install, after an upgrade or a move."""
    places = [(hosts.get(each.platform), Path(each.root) if each.root else None) for each in receipts.load().installs]
    if not (places := [(host, root) for host, root in places if root is None or root.is_dir()]):
        say("No earlier install is on record, so nothing was changed. Run `memex setup install`.")
    _in_each(places, wiring.install, False)


@setup.command()
def trial() -> None:
    """Run a noisy command and a search through the MCP server, and show the bytes in and out."""
    from memex.install.trial import run

    say(run())


@click.command()
@json_option
def detect(as_json: bool) -> None:
    """List the agent hosts on this machine, most recently used first."""
    installed = {entry.platform for entry in receipts.load().installs}
    rows, texts = [], []
    for host in hosts.found():
        used, wired = host.last_used(), host.id in installed
        rows.append({"platform": host.id, "name": host.name, "last_used": used or None, "wired": wired})
        when = f"last used {time.strftime('%Y-%m-%d %H:%M', time.localtime(used))}" if used else "never used"
        texts.append(f"{host.id:<15} {host.name:<16} {when}, {'with' if wired else 'without'} memex")
    reply(as_json, rows, *texts or ["No agent host was found."])


@click.command()
@platform_option
@json_option
def doctor(platform: str | None, as_json: bool) -> None:
    """Check everything that can fail silently, and say how to fix it."""
    from memex.install.doctor import examine

    _report(examine(caller(platform)), as_json)


@click.command()
@click.option("--run", is_flag=True, help="Run the command as well.")
@json_option
def upgrade(run: bool, as_json: bool) -> None:
    """Show the command that upgrades this install."""
    from memex.install.upgrade import command

    reply(as_json, {"command": command()}, command())
    if run and subprocess.run(command(), shell=True).returncode:
        raise MemexError("The upgrade failed. See the messages above, and run the command again once that is fixed.")


@click.command()
@json_option
def version(as_json: bool) -> None:
    """Show the version."""
    reply(as_json, {"version": __version__}, f"memex {__version__}")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completions(context: click.Context, shell: str) -> None:
    """Print a completion script, as in: eval "$(memex completions bash)"."""
    completion = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    say(completion(context.find_root().command, {}, "memex", "_MEMEX_COMPLETE").source())


def _root(project: bool) -> Path | None:
    return locate(Path.cwd())[0] if project else None


def _wired(platform: str | None, root: Path | None) -> list[Host]:
    if platform:
        return [hosts.get(platform)]
    recorded = [host for host in map(hosts.get, hosts.IDS) if receipts.load().find(host.id, root)]
    return recorded or [host for host in hosts.found() if wiring.is_wired(host, root)]


def _in_each(
    places: list[tuple[Host, Path | None]],
    act: Callable[[Host, Path | None], wiring.Outcome],
    dry_run: bool,
    unchanged: str = "already up to date",
) -> None:
    """One host's broken file does not hold up the others."""
    problems = []
    said: set[str] = set()
    for host, root in places:
        try:
            outcome = act(host, root)
        except MemexError as error:
            problems.append(f"{host.name}: {error}")
            continue
        say(f"{host.name}: {'nothing was changed; this is what would be' if dry_run else ''}".strip())
        changes = [change.diff() if dry_run else f"  {change.verb:<6} {change.path}" for change in outcome.changes]
        say(*changes or [f"  {unchanged}"], *(note for note in outcome.notes if not dry_run and note not in said))
        said.update(outcome.notes)
    if problems:
        raise MemexError(" ".join(problems))


def _report(findings: list[Finding], as_json: bool) -> None:
    from memex.install.doctor import report

    failures = [finding for finding in findings if finding.is_failure]
    reply(as_json, {"ok": not failures, "findings": list(map(asdict, findings))}, report(findings))
    if failures:
        raise MemexError(f"{failures[0].text.rstrip('.')}. {failures[0].fix}")
