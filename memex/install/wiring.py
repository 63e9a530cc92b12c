"""Install and uninstall: a host's plan, applied or reverted."""

import copy
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from memex import files, paths
from memex.errors import Refused
from memex.hosts.edits import Block, OwnFile
from memex.hosts.plan import Edit, Plan, Target
from memex.hosts.protocol import Host
from memex.install import changes, launcher, receipts
from memex.install.changes import Change
from memex.install.receipts import Install, Receipts
from memex.project import locate
from memex.session import presence


@dataclass(frozen=True)
class Outcome:
    changes: list[Change]
    notes: list[str]


def install(
    host: Host,
    root: Path | None = None,
    *,
    recall: bool | None = None,
    instructions: bool | None = None,
    dry_run: bool = False,
) -> Outcome:
    """An option that is not given stays as the last install had it."""
    with _receipts(dry_run) as record:
        entry = record.find(host.id, root) or Install(host.id, str(root) if root else None)
        entry.recall = entry.recall if recall is None else recall
        entry.instructions = entry.instructions if instructions is None else instructions
        plan = host.plan(target_of(host, root, record, entry))
        _refuse_committed(plan.local)
        edits = [_launcher(), *_edits(host, plan, root)]
        entry.files = [str(edit.path) for edit in edits]
        record.installs = [*(each for each in record.installs if each is not entry), entry]
        due = changes.work_out(edits, record.memos)
        if not dry_run:
            changes.carry_out(due, record.folders)
            _make_runnable(edits)
    return Outcome(due, plan.notes)


def uninstall(host: Host, root: Path | None = None, *, dry_run: bool = False) -> Outcome:
    with _receipts(dry_run) as record:
        entry = record.find(host.id, root)
        plan = host.plan(target_of(host, root, record))
        kept = [file for file in plan.needed_until_restart if file.exists() and _is_running(host, file)]
        edits = [edit for edit in reversed(_edits(host, plan, root)) if edit.path not in kept]
        record.installs = [each for each in record.installs if each is not entry]
        still_used = {file for each in record.installs for file in each.files}
        # A file of memex's own, such as a skill or a hook file, may serve another host too.
        edits = [e for e in [*edits, _launcher()] if not (isinstance(e, OwnFile) and str(e.path) in still_used)]
        due = changes.work_out(edits, record.memos, undo=True)
        record.memos = {file: memo for file, memo in record.memos.items() if file in still_used}
        if not dry_run:
            changes.carry_out(due, record.folders)
    notes = [f"{file} stays, since {host.name} is running and needs it. Delete it after a restart." for file in kept]
    return Outcome(due, [*notes, f"Your data stays in {paths.data_dir()}. Restart {host.name} to unload memex."])


def missing(host: Host, root: Path | None) -> list[Change]:
    """What installing again would change in the host's files."""
    record = receipts.load()
    return changes.work_out(host.plan(target_of(host, root, record)).edits, copy.deepcopy(record.memos))


def is_wired(host: Host, root: Path | None) -> bool:
    """Whether memex was installed there, by this command or by hand."""
    record = receipts.load()
    # Hosts share some files, such as skills.
    of_others = {Path(file) for each in record.installs if each.platform != host.id for file in each.files}
    plan = host.plan(target_of(host, root, record))
    edits = [edit for edit in plan.edits if edit.path not in {*of_others, *plan.needed_until_restart}]
    # A file of memex's own outside the project, such as a policy, may be the user's install's.
    edits = [edit for edit in edits if not (root and isinstance(edit, OwnFile) and root not in edit.path.parents)]
    return bool(record.find(host.id, root) or changes.work_out(edits, {}, undo=True))


def target_of(host: Host, root: Path | None, record: Receipts, entry: Install | None = None) -> Target:
    entry = entry or record.find(host.id, root) or Install(host.id)
    return Target(host.id, launcher.path(), root, entry.recall, entry.instructions, record.memos)


def _launcher() -> Edit:
    return OwnFile(launcher.path(), launcher.script(), 0o755)


def _is_running(host: Host, needed: Path) -> bool:
    """Whether a session that loaded memex is open: it has a server, or is the one that runs this command."""
    return str(needed) in os.environ.values() or any(server.platform == host.id for server in presence.running())


def _refuse_committed(local: list[Path]) -> None:
    """An entry in `info/exclude` does nothing for a file that git already tracks."""
    for file in filter(Path.exists, local) if shutil.which("git") else ():
        listing = ["git", "-c", "core.fsmonitor=", "--literal-pathspecs", "ls-files", "--", file.name]
        if subprocess.run(listing, cwd=file.parent, capture_output=True).stdout:
            raise Refused(
                f"{file} is tracked by git, and would get this machine's paths. "
                "Untrack it with `git rm --cached`, or install without --project."
            )


def _make_runnable(edits: list[Edit]) -> None:
    """A backup or a sync may have dropped a script's mode."""
    for edit in edits:
        if edit.mode & stat.S_IXUSR and edit.path.is_file() and not os.access(edit.path, os.X_OK):
            edit.path.chmod(edit.mode)


def _edits(host: Host, plan: Plan, root: Path | None) -> list[Edit]:
    if not root or not plan.local or not (git_dir := locate(root)[1]):
        return plan.edits
    names = "\n".join(f"/{file.relative_to(root)}" for file in plan.local)
    return [*plan.edits, Block(git_dir / "info/exclude", names, name=f"memex {host.id} {root.name}")]


@contextmanager
def _receipts(dry_run: bool) -> Iterator[Receipts]:
    with nullcontext() if dry_run else files.locked(paths.private_dir() / "setup.lock"):
        record = receipts.load()
        yield record
        if not dry_run:
            receipts.save(record)
            changes.prune(record.folders)
            receipts.save(record)
