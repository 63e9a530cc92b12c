"""Whether work has moved on since NOW.md last said where it stands."""

import os
from contextlib import suppress

from memex.memory.storage import banks, pages
from memex.memory.storage.git import Git, GitError
from memex.memory.worklog import worktree
from memex.project import Project
from memex.text.budget import plural


def last(project: Project) -> float:
    """When the latest handoff for this branch was written, or 0."""
    branches = ("", worktree.branch(project.root))
    current = banks.of_project(project).read(pages.NOW)
    return max(((note.rank, note.created) for note in current if note.branch in branches), default=(0.0, 0.0))[1]


def work_since(project: Project, moment: float) -> str:
    """The commits and uncommitted changes that are later than `moment`, in words; nothing if there are none."""
    git, commits = Git(project.root), 0
    survey = worktree.survey(git)
    if survey.head:
        with suppress(GitError):
            commits = int(git.run("rev-list", "--count", f"--max-age={int(moment) + 1}", "HEAD", "--"))
    changed = sum(_touched(os.path.join(project.root, path)) > moment for path in survey.entries)
    counts = {"commit": commits, "changed file": changed}
    return " and ".join(plural(count, noun) for noun, count in counts.items() if count)


def _touched(path: str) -> float:
    """A deleted file leaves its time on its folder."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.lstat(path).st_ctime
