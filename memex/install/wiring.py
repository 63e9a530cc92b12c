"""Install and uninstall: a host's plan, applied or reverted."""

import os
import stat
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memex import __version__, files, paths
from memex.errors import ConfigError, Refused
from memex.hosts import programs
from memex.hosts.edits import Block, OwnFile
from memex.hosts.host import Host
from memex.hosts.ownership import launches
from memex.hosts.plan import Edit, Plan, Target
from memex.install import changes, jobs, launcher, receipts, rejections
from memex.install.changes import Change
from memex.install.receipts import Install, Receipts
from memex.project import locate
from memex.session import servers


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
    with _lock(dry_run):
        record, earlier = receipts.load(), receipts.load()
        entry = _record_entry(record, host, root, recall, instructions)
        plan = host.plan(target_of(host, root, record))
        # An install that an earlier release recorded is let through, so that `setup refresh` succeeds.
        if not plan.edits and not earlier.find(host.id, root):
            raise Refused(" ".join(plan.notes))
        _refuse_committed(plan.local)
        edits = [_launcher(), *_edits(host, plan, root)]
        entry.files = [str(edit.path) for edit in edits]
        # Asking the host takes seconds, in which a running one may write its files, so they are read afterwards.
        rejections.refuse(host, plan)
        due = changes.work_out(edits, record.memos)
        if not dry_run:
            record.folders = earlier.folders = [*record.folders, *changes.missing_folders(due)]
            # The record goes first, so that whatever a killed install has written can be undone exactly.
            receipts.save(_before_edits(record, earlier))
            try:
                changes.carry_out(due)
            except ConfigError:
                _finish(earlier, edits)
                raise
            _make_runnable(edits)
            _finish(record, edits)
    return Outcome(due, plan.notes)


def uninstall(host: Host, root: Path | None = None, *, dry_run: bool = False) -> Outcome:
    with _lock(dry_run):
        if not is_wired(host, root):
            changes.clear_drafts([] if dry_run else [receipts.file()])
            return Outcome([], [])
        record = receipts.load()
        plan = host.plan(target_of(host, root, record))
        kept = [file for file in plan.needed_until_restart if file.exists() and _is_running(host, file)]
        edits = [*(edit for edit in reversed(_edits(host, plan, root)) if edit.path not in kept), _launcher()]
        record.installs = [each for each in record.installs if each is not record.find(host.id, root)]
        still_used = {file for each in record.installs for file in each.files}
        still_used |= {str(launcher.path())} if jobs.names() else set()
        # A file of memex's own, such as a skill, may serve another install. So may a shared runtime's settings.
        shared = {file for each in record.sharing(host.id, root) for file in each.files}
        edits = [edit for edit in edits if str(edit.path) not in (still_used if isinstance(edit, OwnFile) else shared)]
        due = changes.work_out(edits, record.memos, undo=True)
        record.memos = {file: memo for file, memo in record.memos.items() if file in still_used}
        if not dry_run:
            changes.carry_out(due)
            _finish(record, edits)
    notes = [f"{file} stays, since {host.name} is running and needs it. Delete it after a restart." for file in kept]
    return Outcome(due, [*notes, f"Your data stays in {paths.data_dir()}. Restart {host.name} to unload memex."])


def missing(host: Host, root: Path | None) -> list[Change]:
    """What installing again would change in the host's files. Raises ConfigError if the host rejects one."""
    record = receipts.load()
    plan = host.plan(target_of(host, root, record))
    rejections.refuse(host, plan)
    return changes.work_out(plan.edits, record.memos)


def is_wired(host: Host, root: Path | None) -> bool:
    """Whether install has been there, by its record or, if that is lost, by entries that name the launcher."""
    record = receipts.load()
    if record.find(host.id, root):
        return True
    plan = host.plan(target_of(host, root, record))
    shared = {Path(file) for each in record.sharing(host.id, root) for file in each.files}
    for edit in (edit for edit in plan.edits if edit.path not in {*shared, *plan.needed_until_restart}):
        # A file that cannot be read is no sign of an install, and must not stop the search.
        with suppress(ConfigError):
            undone = changes.work_out([edit], {}, undo=True)
            if any(launches(change.before) > launches(change.after) for change in undone):
                return True
    return False


def target_of(host: Host, root: Path | None, record: Receipts) -> Target:
    entry = record.find(host.id, root) or Install(host.id)
    return Target(host.id, launcher.path(), root, entry.recall, entry.instructions, record.memos)


def _record_entry(
    record: Receipts, host: Host, root: Path | None, recall: bool | None, instructions: bool | None
) -> Install:
    """The record's entry for this install, with its options. Hosts that share a hook file share `recall` too."""
    if not (entry := record.find(host.id, root)):
        record.installs.append(entry := Install(host.id, str(root) if root else None))
    sharing = record.sharing(host.id, root)
    recall = any(each.recall for each in sharing) if recall is None else recall
    for each in sharing:
        each.recall = recall
    entry.instructions = entry.instructions if instructions is None else instructions
    entry.by = __version__
    return entry


def _before_edits(record: Receipts, earlier: Receipts) -> Receipts:
    """The record as it stands before the edits: an approval counts as offered only once it has been written."""
    offered = {file: earlier.memos.get(file, {}).get("offered", []) for file in record.memos}
    memos = {
        file: memo | {"offered": offered[file]} if "offered" in memo else memo for file, memo in record.memos.items()
    }
    return replace(record, memos=memos)


def _finish(record: Receipts, edits: list[Edit]) -> None:
    changes.clear_drafts([receipts.file(), *(edit.path for edit in edits)])
    changes.prune(record.folders)
    receipts.save(record)
    # With the last install the record goes too, which may leave its own folder empty.
    changes.prune(record.folders)


def _lock(dry_run: bool) -> AbstractContextManager[None]:
    return nullcontext() if dry_run else files.locked(paths.private_dir() / "setup.lock")


def _launcher() -> Edit:
    return OwnFile(launcher.path(), launcher.script(), 0o755)


def _is_running(host: Host, needed: Path) -> bool:
    """Whether a session that loaded memex is open: it has a server, or is the one that runs this command."""
    return str(needed) in os.environ.values() or any(server.platform == host.id for server in servers.running())


def _refuse_committed(local: list[Path]) -> None:
    """An entry in `info/exclude` does nothing for a file that git already tracks."""
    for file in filter(Path.exists, local):
        listing = ["git", "-c", "core.fsmonitor=", "--literal-pathspecs", "ls-files", "--", file.name]
        if programs.run(listing, cwd=file.parent).stdout:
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
