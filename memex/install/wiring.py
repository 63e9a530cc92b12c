"""Install and uninstall: a host's plan, applied or reverted."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from memex import files, paths
from memex.hosts.edits import Block, OwnFile
from memex.hosts.plan import Edit, Plan, Target
from memex.hosts.protocol import Host
from memex.install import changes, launcher, receipts
from memex.install.changes import Change
from memex.install.receipts import Install, Receipts
from memex.project import locate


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
        edits = [_launcher(), *_edits(host, plan, root)]
        entry.files = [str(edit.path) for edit in edits]
        record.installs = [*(each for each in record.installs if each is not entry), entry]
        due = changes.work_out(edits, record.memos)
        if not dry_run:
            changes.carry_out(due, record.folders)
    return Outcome(due, plan.notes)


def uninstall(host: Host, root: Path | None = None, *, dry_run: bool = False) -> Outcome:
    with _receipts(dry_run) as record:
        entry = record.find(host.id, root)
        edits = _edits(host, host.plan(target_of(host, root, record)), root)[::-1]
        record.installs = [each for each in record.installs if each is not entry]
        still_used = {file for each in record.installs for file in each.files}
        # A file of memex's own, such as a skill or a hook file, may serve another host too.
        edits = [e for e in [*edits, _launcher()] if not (isinstance(e, OwnFile) and str(e.path) in still_used)]
        due = changes.work_out(edits, record.memos, undo=True)
        record.memos = {file: memo for file, memo in record.memos.items() if file in still_used}
        if not dry_run:
            changes.carry_out(due, record.folders)
    return Outcome(due, [f"Your data stays in {paths.data_dir()}. Restart {host.name} to unload memex."])


def missing(host: Host, root: Path | None) -> list[Change]:
    """What installing again would change in the host's files."""
    record = receipts.load()
    return changes.work_out(host.plan(target_of(host, root, record)).edits, copy.deepcopy(record.memos))


def is_wired(host: Host, root: Path | None) -> bool:
    """Whether memex was installed there, by this command or by hand."""
    record = receipts.load()
    # Hosts share some files, such as skills.
    of_others = {file for each in record.installs if each.platform != host.id for file in each.files}
    edits = [edit for edit in host.plan(target_of(host, root, record)).edits if str(edit.path) not in of_others]
    return bool(record.find(host.id, root) or changes.work_out(edits, {}, undo=True))


def target_of(host: Host, root: Path | None, record: Receipts, entry: Install | None = None) -> Target:
    entry = entry or record.find(host.id, root) or Install(host.id)
    return Target(host.id, launcher.path(), root, entry.recall, entry.instructions, record.memos)


def _launcher() -> Edit:
    return OwnFile(launcher.path(), launcher.script(), 0o755)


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
