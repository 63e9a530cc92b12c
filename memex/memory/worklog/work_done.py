"""What happened in a worktree since a marker, and how a work log says it."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

from memex.memory.storage.git import Git
from memex.memory.worklog import commits, worktree
from memex.memory.worklog.commits import Change, Commit
from memex.memory.worklog.markers import Claim, Marker
from memex.memory.worklog.worktree import Entry, File, Survey
from memex.text.budget import clip, plural, utf8

_LISTED = 100


class Work(NamedTuple):
    commits: list[Commit]
    changes: list[Change]
    files: dict[str, File]
    """How the changed files stand now."""
    uncommitted: frozenset[str]

    @property
    def is_empty(self) -> bool:
        return not self.commits and not self.changes

    @property
    def claim(self) -> Claim:
        stamps = {change.path: self.files[change.path].stamp for change in self.changes}
        return Claim([commit.identity for commit in self.commits], stamps)

    def without(self, taken: Claim, own: Claim) -> "Work":
        """This work less what others have `taken`, unless it was its `own` first."""
        kept = [c for c in self.commits if c.identity not in taken.commits or c.identity in own.commits]
        mine = own.files.keys() | {change.path for commit in kept for change in commit.changes}
        changes = [c for c in self.changes if c.path in mine or taken.files.get(c.path) != self.files[c.path].stamp]
        return self._replace(commits=kept, changes=changes)


def since(marker: Marker, git: Git, now: Survey) -> Work:
    root = Path(marker.root)
    if now.has_git != marker.has_git:
        # The session ran `git init`, or git came or went: only what was listed then, or is newer, can be judged.
        marker = marker._replace(is_whole=marker.is_whole and not marker.has_git)
    steps = commits.steps_since(root, marker.reflog, marker.started) if now.has_git else []
    if steps is not None:
        made = commits.made(git, steps)
    else:
        made = commits.guess_made(git, marker.head, marker.started) if now.head != marker.head else []
    is_own = worktree.own_files(root)
    committed = _net(change for commit in made for change in commit.changes if not is_own(change.path))
    entries = now.entries
    if (worktree.own_git_dir(root) / "MERGE_HEAD").exists():
        # A merge that stopped at a conflict has staged all that arrived with it.
        entries = {path: entry for path, entry in entries.items() if not entry.is_staged_only}
    files = worktree.examine(root, {**marker.dirty, **entries, **committed}, marker.dirty)
    untouched = _older_than(marker, entries, files, has_moved=bool(steps))
    if marker.head and (len(made) > 1 or any(step.discards for step in steps or ())):
        # An amend, a rebase, a revert or a reset makes git list files that hold what they held at the start.
        then = worktree.blobs_in(git, marker.head)
        left = {change.path: change.blob for commit in made for change in commit.changes}
        committed = {path: change for path, change in committed.items() if left.get(path, "") != then.get(path, "")}
        committed |= {
            path: change._replace(status="changed")
            for path, change in committed.items()
            if change.status == "added" and path in then
        }
        untouched |= {path for path in entries if files[path].holds(then.get(path, ""))}
    changes = _compare(marker.dirty, {path: entries[path] for path in entries.keys() - untouched}, committed, files)
    return Work(made, changes, files, frozenset(entries if now.has_git else ()))


def describe(work: Work, remark: str = "") -> str:
    lines = []
    if work.commits:
        lines.append(f"Made {plural(len(work.commits), 'commit')}:")
        lines += _listing([f"{commit.sha[:7]} {clip(commit.subject, 200)}" for commit in reversed(work.commits)])
    if work.changes:
        lines.append(f"Changed {plural(len(work.changes), 'file')}:")
        in_order = sorted(work.changes, key=lambda change: (change.path not in work.uncommitted, change.path))
        lines += _listing([_line(change, change.path in work.uncommitted) for change in in_order])
    return utf8("\n".join([*lines, remark]).strip()).decode()


def _older_than(marker: Marker, listed: Collection[str], files: dict[str, File], *, has_moved: bool) -> set[str]:
    """The files that were there at the start, although its listing was partial or git had no reason to name them."""
    old = {path for path in listed if files[path].touched < marker.started}
    if not marker.is_whole:
        return old
    if not has_moved and not any(path.endswith(".gitignore") for path in listed):
        return set()
    # A file keeps its times when its folder is moved.
    folders = {path: [str(folder) for folder in PurePath(path).parents[:-1]] for path in old if files[path].stamp}
    moved = {each for each in set().union(*folders.values()) if worktree.touched(marker.root, each) >= marker.started}
    return {path for path, above in folders.items() if moved.isdisjoint(above)}


def _net(changes: Iterable[Change]) -> dict[str, Change]:
    """The sum of changes that came one after the other, by each file's last name."""
    total: dict[str, Change] = {}
    for change in changes:
        earlier = total.pop(change.source or change.path, None)
        if earlier is None:
            total[change.path] = change
        elif change.status != "deleted":
            status = {"deleted": "changed", "changed": change.status}.get(earlier.status, earlier.status)
            total[change.path] = Change(status, change.path, (earlier.source or change.source) * (status == "renamed"))
        elif earlier.status != "added":
            total[earlier.source or change.path] = Change("deleted", earlier.source or change.path)
    return total


def _compare(
    before: dict[str, File],
    entries: dict[str, Entry],
    committed: dict[str, Change],
    files: dict[str, File],
) -> list[Change]:
    changes: dict[str, Change] = {}
    old_blobs: dict[str, str] = {}
    for path, file in files.items():
        entry = entries.get(path, Entry())
        if path in before:
            if not file.same_as(before[path]):
                changes[path] = Change(_status(bool(before[path].stamp), file), path)
                old_blobs[path] = before[path].blob
        elif path in committed:
            changes[path] = committed[path] if file.stamp or path not in entries else Change("deleted", path)
        elif path in entries and not file.holds(entry.in_head):
            changes[path] = Change(_status(bool(entry.in_head), file), path, entry.renamed_from)
            old_blobs[path] = entry.in_head
    gone = {old_blobs.get(path): path for path, change in changes.items() if change.status == "deleted"}
    for path, change in list(changes.items()):
        if change.status in ("added", "renamed"):
            source = change.source or (files[path].blob and gone.pop(files[path].blob, ""))
            was_deleted = source in changes and changes[source].status == "deleted"
            if was_deleted:
                del changes[source]
            changes[path] = Change("renamed", path, source) if was_deleted or change.status == "renamed" else change
    return list(changes.values())


def _status(existed: bool, file: File) -> str:
    return "deleted" if not file.stamp else "changed" if existed else "added"


def _line(change: Change, is_uncommitted: bool) -> str:
    status = f"renamed from {_shown(change.source)}" if change.status == "renamed" else change.status
    remarks = [status] * (status != "changed") + ["uncommitted"] * is_uncommitted
    return f"{_shown(change.path)} ({', '.join(remarks)})" if remarks else _shown(change.path)


def _shown(path: str) -> str:
    return json.dumps(path, ensure_ascii=False) if any(character < " " for character in path) else path


def _listing(items: list[str]) -> list[str]:
    rest = [f"- and {len(items) - _LISTED:,} more"] if len(items) > _LISTED else []
    return [f"- {item}" for item in items[:_LISTED]] + rest
