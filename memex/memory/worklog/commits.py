"""The commits that were made in a worktree, as opposed to those that arrived. Its reflog tells them apart."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memex.memory.storage.git import Git, GitError
from memex.memory.storage.notes import Note
from memex.memory.worklog.worktree import own_git_dir

UNBORN = "none"
"""Stands for HEAD in a repository with no commit yet."""
_TAIL_BYTES = 1_000_000
_MOST_COMMITS = 200
_SECONDS = 1.0


class Change(NamedTuple):
    status: str
    """`added`, `changed`, `deleted` or `renamed`."""
    path: str
    source: str = ""
    blob: str = ""
    """What a commit left in the file."""


class Commit(NamedTuple):
    sha: str
    subject: str
    authored: str
    changes: list[Change]

    @property
    def identity(self) -> str:
        """Stays the same when the commit is rebased, unlike its hash."""
        return f"{self.authored} {self.subject}"


class Step(NamedTuple):
    """One move of HEAD."""

    sha: str
    action: str
    detail: str

    @property
    def makes(self) -> bool:
        if self.action.startswith(("commit", "cherry-pick", "revert", "am")):
            return self.detail != "fast-forward"
        is_merge = self.action.startswith("merge") and self.detail.startswith("Merge made")
        # A rebase continues after a conflict, which somebody has resolved.
        return is_merge or self.action.endswith(("(reword)", "(squash)", "(fixup)", "(continue)"))

    @property
    def replays(self) -> bool:
        return self.action.endswith(("(pick)", "(edit)", "(merge)"))

    @property
    def discards(self) -> bool:
        return self.action.startswith(("commit (amend)", "reset", "rebase")) or self.action.endswith("(start)")


def position(root: Path) -> str:
    """The reflog's last line, from which `steps_since` goes on."""
    return "".join((_reflog(root, 8192) or [])[-1:])


def steps_since(root: Path, last_line: str, started: float) -> list[Step] | None:
    """None if this worktree keeps no reflog that can be read."""
    if (lines := _reflog(root, _TAIL_BYTES)) is None:
        return None
    if last_line in lines:
        lines, started = lines[len(lines) - lines[::-1].index(last_line) :], 0
    steps = []
    for line in lines:
        who, _, message = line.partition("\t")
        fields = who.split(" ")
        if len(fields) > 4 and fields[-2].isdecimal() and (not last_line or int(fields[-2]) >= int(started)):
            action, _, detail = message.partition(": ")
            steps.append(Step(fields[1], action, detail))
    return [step for step in steps if re.fullmatch("[0-9a-f]{40,64}", step.sha)]


def made(git: Git, steps: list[Step]) -> list[Commit]:
    """The commits that these steps made and kept, oldest first, each under its name after any rebase."""
    if not (direct := {step.sha for step in steps if step.makes}):
        return []
    candidates = list(dict.fromkeys(step.sha for step in steps if step.makes or step.replays))
    found = _describe(git, "--no-walk=unsorted", "--ignore-missing", *candidates[-_MOST_COMMITS:])
    own = {commit.identity for commit in found if commit.sha in direct}
    last_discard = max((number for number, step in enumerate(steps) if step.discards), default=0)
    # A commit was dropped if it is unreachable and older than an amend, reset or rebase.
    # One whose branch was merged elsewhere and deleted still counts.
    dropped = {step.sha for step in steps[:last_discard]} & {commit.sha for commit in found}
    if dropped:
        dropped &= set(git.text("rev-list", *dropped, "--not", "--branches", "--remotes", "HEAD", "--").split())
    return [commit for commit in found if commit.identity in own and commit.sha not in dropped]


def guess_made(git: Git, old_head: str, started: float) -> list[Commit]:
    """Without a reflog: the new commits that no remote has."""
    with suppress(GitError):
        limits = (f"--since=@{int(started)} +0000", f"--max-count={_MOST_COMMITS}", "--reverse")
        return _describe(git, *limits, "HEAD", "--not", "--remotes", *filter(None, [old_head]))
    return []


def _reflog(root: Path, tail: int) -> list[str] | None:
    try:
        with open(own_git_dir(root) / "logs/HEAD", "rb") as file:
            skipped = file.seek(max(0, os.fstat(file.fileno()).st_size - tail))
            return file.read().decode(errors="replace").split("\n")[1 if skipped else 0 : -1]
    except OSError:
        return None


def _describe(git: Git, *selection: str) -> list[Commit]:
    options = ("--format=%H %at %s", "--encoding=UTF-8", "--raw", "--root", "-M", "-z", "--no-color", "--no-notes")
    records = iter(git.records("log", *options, "--no-abbrev", "--no-ext-diff", "--no-textconv", *selection, "--"))
    commits: list[Commit] = []
    for record in records:
        if record.lstrip().startswith(":"):
            *_, blob, score = record.split()
            letter, blob = score[0], blob if blob.strip("0") else ""
            source = next(records) if letter in "RC" else ""
            status = {"A": "added", "C": "added", "D": "deleted", "R": "renamed"}.get(letter, "changed")
            commits[-1].changes.append(Change(status, next(records), source if letter == "R" else "", blob))
        elif record.strip():
            sha, authored, subject = record.lstrip().split(" ", 2)
            commits.append(Commit(sha, subject, authored, []))
    return commits


def head(root: Path) -> str:
    """The commit that is checked out; nothing outside git."""
    if not (root / ".git").exists():
        return ""
    try:
        return Git(root, timeout=_SECONDS).text("rev-parse", "--verify", "HEAD")[:12]
    except GitError as error:
        return UNBORN if "Needed a single revision" in error.said else ""


def count_since(root: Path, handoff: Note) -> int:
    """How many commits HEAD has gained since the handoff, as far as git can tell.

    The date counts only for a handoff whose own commit is unknown here, since clocks differ between machines.
    """
    ways = [f"--max-age={int(handoff.created) + 1}"]
    if handoff.commit == UNBORN or re.fullmatch("[0-9a-f]{12}", handoff.commit):
        ways.insert(0, "HEAD" if handoff.commit == UNBORN else f"^{handoff.commit}")
    for way in ways if (root / ".git").exists() else ():
        with suppress(GitError):
            return int(Git(root, timeout=_SECONDS).run("rev-list", "--count", way, "HEAD", "--"))
    return 0
