"""Work logs from a session's start to its end, and for sessions whose end never came.

Whether a session is over cannot always be known. So a log that another session completes keeps the
first one's name and id: if the end comes after all, it rewrites that log, and nothing is there twice.
"""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from memex.errors import StorageError
from memex.memory.storage import banks, note_cache, notes
from memex.memory.storage.bank_folder import LOGS, Bank
from memex.memory.storage.git import Git
from memex.memory.storage.notes import Note
from memex.memory.worklog import commits, work_done, worktree
from memex.memory.worklog.markers import Claim, Marker, Markers
from memex.project import Project
from memex.session import processes

UNNAMED = "unnamed "
_PATIENCE_SECONDS = 3.0
_SMALL_INDEX_BYTES = 50_000


class Sessions:
    """The sessions of one project, for the length of one call."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.markers = Markers(project.id)
        self._process = processes.host()
        self._survey = cache(lambda root: worktree.survey(Git(Path(root), timeout=_PATIENCE_SECONDS)))

    def current(self, session: str) -> Marker | None:
        """The marker of `session` or, where the host does not say which it is, of the host's process."""
        if found := self.markers.get(session) if session else None:
            return found
        mine = (self._process, str(self._project.root))
        return next((marker for marker in self.markers.every() if (marker.process, marker.root) == mine), None)

    def begin(self, session: str, host: str, *, is_new: bool) -> None:
        """Complete the logs that were missed, and mark the start of `session` unless it is going on."""
        session, root = self.name(session), str(self._project.root)
        with self.markers.locked(_PATIENCE_SECONDS):
            own = self.markers.get(session)
            if own and not is_new:
                self.markers.save(own._replace(process=self._process, is_overtaken=False))
                self._complete_dead()
                return
            started, reflog = notes.now(), commits.position(self._project.root)
            now = self._survey(root)
            for marker in self.markers.every():
                with suppress(StorageError):
                    self._complete(marker.session, is_replaced=marker.session == session)
            self.markers.sweep()
            dirty = worktree.examine(self._project.root, now.entries)
            state = (now.head, reflog, now.has_git, now.is_whole, dirty)
            self.markers.save(Marker(session, host, self._process, root, started, notes.new_id(), *state))

    def end(self, session: str) -> None:
        with self.markers.locked(_PATIENCE_SECONDS):
            if marker := self.markers.get(self.name(session)):
                if os.path.isdir(marker.root):
                    self._log(marker, self._work(marker), is_late=False)
                if entered := self._entered(marker):
                    self._log(entered, self._work(entered), is_late=False)
                self.markers.drop(marker)

    def complete_missed(self) -> None:
        """Log the work of sessions whose process is gone."""
        with self.markers.locked(_PATIENCE_SECONDS):
            self._complete_dead()

    def _entered(self, marker: Marker) -> Marker | None:
        """A marker for a worktree that the session made and ends in. All work in it is the session's."""
        root = str(self._project.root)
        is_new = os.path.isfile(f"{root}/.git") and worktree.touched(root, ".git") >= marker.started
        if not is_new or any(other.root == root for other in self.markers.every()):
            return None
        log_id, nothing = notes.derived_id(f"{marker.log_id} {root}"), Claim([], {})
        return marker._replace(root=root, log_id=log_id, head="", reflog="", dirty={}, logged=nothing, taken=nothing)

    def _complete_dead(self) -> None:
        for marker in self.markers.every():
            if marker.process != self._process and not processes.is_running(marker.process):
                self._complete(marker.session, is_replaced=False)

    def name(self, session: str) -> str:
        """A session whose host gives no id is named after the host's process."""
        return session or f"{UNNAMED}{self._process} {self._project.root}"

    def _complete(self, session: str, *, is_replaced: bool) -> None:
        # Read again: the log before this one may have taken some of its work.
        if not (marker := self.markers.get(session)) or marker.is_overtaken or not os.path.isdir(marker.root):
            return
        if self._is_live(marker) and not is_replaced:
            return
        done = self._work(marker)
        for other in self.markers.every():
            if other.root == marker.root and other.session != session and self._is_live(other):
                done = done.without(self._work(other).claim, marker.logged)
        marker = self._log(marker, done, is_late=True)
        # One process can hold sessions in several worktrees, and only a start in the same one suggests an end.
        is_over = marker.root == str(self._project.root) or not processes.is_running(marker.process)
        self.markers.save(marker._replace(is_overtaken=is_over))

    def _is_live(self, marker: Marker) -> bool:
        """Whether its own process runs. A process that starts another session has usually left the last."""
        return not marker.is_overtaken and marker.process != self._process and processes.is_running(marker.process)

    def _work(self, marker: Marker) -> work_done.Work:
        git = Git(Path(marker.root), timeout=_PATIENCE_SECONDS)
        return work_done.since(marker, git, self._survey(marker.root)).without(marker.taken, marker.logged)

    def _log(self, marker: Marker, done: work_done.Work, *, is_late: bool) -> Marker:
        if done.is_empty or (is_late and done.claim == marker.logged):
            return marker
        others = [m for m in self.markers.every() if m.root == marker.root and m.session != marker.session]
        remark = "The session did not report its end, so this may include later changes." if is_late else ""
        if any(self._is_live(other) for other in others):
            remark = f"{remark} Another session was open in the same worktree.".strip()
        bank = banks.of_project(self._project)
        with bank.locked(_PATIENCE_SECONDS):
            note = _note(marker, done, remark, is_late=is_late)
            bank.put(note if is_late else note._replace(sorts_as=_rank_if_clock_is_behind(bank)))
            for other in others:
                self.markers.save(other._replace(taken=other.taken.plus(done.claim)))
            # Saved before the commit, which is where a hook that runs out of time is killed.
            self.markers.save(marker := marker._replace(logged=done.claim))
            # In a large bank a commit takes longer than a hook has, so the log waits for the next one.
            if not (index := bank.path / ".git/index").is_file() or index.stat().st_size < _SMALL_INDEX_BYTES:
                bank.try_commit(f"Log work as {marker.log_id}")
        return marker


def _note(marker: Marker, done: work_done.Work, remark: str, *, is_late: bool) -> Note:
    from memex.text.secrets import mask

    # A log may be completed days later, so it takes the date of the last change in it.
    last_touch = max((done.files[change.path].touched for change in done.changes), default=0)
    created = min(notes.now(), max(last_touch, marker.started)) if is_late else notes.now()
    path = time.strftime(f"{LOGS}/%Y-%m/%d-%H%M-{marker.log_id}.md", time.gmtime(marker.started))
    text = mask(work_done.describe(done, remark))
    branch = worktree.branch(Path(marker.root))
    return Note(marker.log_id, notes.LOG, text, created, path, branch, marker.host, tag(marker.session), marker.started)


def tag(session: str) -> str:
    """A session's short name in a bank."""
    return notes.fingerprint(session)[:6] if session else ""


def _rank_if_clock_is_behind(bank: Bank) -> float:
    with note_cache.opened(bank, quick=True) as known:
        rank = notes.after(known.latest())
    return rank if rank > notes.now() else 0.0
