"""One dream of one bank: tidy a copy, let the agent judge it, check it, and land it."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memex.dream import agent, agent_work, lessons, mechanical_pass, report, safety, triage
from memex.dream.from_hosts import Intake
from memex.dream.settings import DreamSettings
from memex.errors import MemexError
from memex.memory import checkouts, corpora, dream_runs, open_questions
from memex.memory.storage import notes, tombstones, usage
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import FORGOTTEN, INBOX, PROJECT, REPORTS, Bank
from memex.memory.storage.leaks import denied
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree
from memex.text.budget import plural, utf8


class Dreamt(NamedTuple):
    bank: Bank
    run: dream_runs.Run
    counts: Mapping[str, int] = {}
    remarks: Sequence[str] = ()


@dataclass
class Dream:
    bank: Bank
    name: str
    """Shared by the dreams of all banks in one run."""
    now: float
    settings: DreamSettings
    deny_list: Sequence[str]
    intake: Intake
    forgotten_elsewhere: Sequence[tombstones.Tombstone]
    force_rem: bool
    dry_run: bool
    _remarks: list[str] = field(default_factory=list)
    _agent_was: str = "none"
    _had_rem: bool = False

    def run(self) -> Dreamt:
        try:
            return self._run()
        except (MemexError, OSError) as error:
            run = dream_runs.Run(self.now, dream_runs.FAILED, str(error).rstrip("."))
            with suppress(OSError):
                dream_runs.record(self.bank, run)
            return Dreamt(self.bank, run)

    def _run(self) -> Dreamt:
        with self.bank.locked():
            base = trees.load(self.bank.path)
        roots = checkouts.of(self.bank) if self.bank.kind == PROJECT else []
        gone = checkouts.Checkouts(roots).gone if roots else None
        world = mechanical_pass.World(self.now, self.settings.cold_days, usage.pending(self.bank), gone)
        draft = base.copy()
        self._take_in(draft)
        self._remarks += corpora.refresh(self.bank, draft)
        mechanical_pass.run(draft, world)
        if problems := self._problems(base, draft):
            return self._roll_back(problems)
        try:
            judged = self._judged(base, draft)
        except agent_work.Rejected as error:
            self._agent_was = "rejected"
            # After a second rejection in a row the mechanical pass lands alone, or a faulty agent would block it.
            if not any(run.agent == "rejected" for run in dream_runs.runs(self.bank)[:1]):
                return self._roll_back(list(error.args))
            self._remarks.append("The agent's work was rejected again, so only the mechanical pass landed.")
            judged = draft
        with self.bank.locked():
            fresh = trees.load(self.bank.path, like=judged)
            if judged is not draft or fresh.files != base.files:
                judged = fresh.with_changes(base, judged)
                # The user may have had a note forgotten while the dream was making another from it.
                if fresh.under(FORGOTTEN) != base.under(FORGOTTEN):
                    for note in safety.resurrected(fresh, judged):
                        judged.remove(note)
                mechanical_pass.run(judged, world)
                if problems := self._problems(fresh, judged):
                    return self._roll_back(problems)
            return self._land(fresh, judged)

    def _take_in(self, tree: Tree) -> None:
        stones = [*tombstones.every(self.bank), *self.forgotten_elsewhere]
        barred = safety.barred(tree, self.bank.kind, self.deny_list) if self.intake != Intake() else []

        def is_welcome(text: str) -> bool:
            return not denied(text, barred) and not any(stone.resembles(text) for stone in stones)

        known = {mark for note in tree.notes() for mark in (note.id, note.key)} | {stone.id for stone in stones}
        unwelcome = 0
        for note in self.intake.notes:
            if not is_welcome(note.text):
                unwelcome += 1
            elif known.isdisjoint((note.id, note.key)):
                _supersede_earlier_version(tree, note)
                tree.put(note._replace(path=f"{INBOX}/{notes.file_name(note)}"))
                known |= {note.id, note.key}
        offered = [note for note in self.intake.candidates if is_welcome(note.text) and note.key not in known]
        if self.dry_run and offered:
            self._remarks.append(f"Replay would offer {plural(len(offered), 'candidate')}.")
        elif offered:
            open_questions.update_candidates(self.bank, add=offered)
        self.intake.typed = list(filter(is_welcome, self.intake.typed))
        if unwelcome:
            self._remarks.append(f"Not taken in: {plural(unwelcome, 'note')} forgotten before, or deny-listed.")

    def _judged(self, base: Tree, draft: Tree) -> Tree:
        """`draft` itself, if no agent had a say."""
        if not self.settings.agent or self.dry_run:
            return draft
        questions = [*triage.candidates(self.bank, draft), *triage.questions(draft)]
        drawn = [asked] if (asked := lessons.waiting(draft, self.now, self.settings.rem_days, self.force_rem)) else []
        settled = {note.id for note in base.live()}
        new = [note for note in draft.live() if note.id not in settled]
        if not (questions or drawn or new or self.intake.typed):
            return draft
        # Only one dream runs at a time, so what is here was left by one that was killed.
        shutil.rmtree(copies := self.bank.local(dream_runs.COPIES), ignore_errors=True)
        copies.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copies, ignore_cleanup_errors=True) as name:
            agent_work.lay_out(draft, folder := Path(name))
            work = agent_work.prompt(draft, [*drawn, *questions], new, self.intake.typed, self.settings.agent_tokens)
            try:
                agent.run(self.settings, folder, work)
            except MemexError as error:
                self._agent_was = "failed"
                self._remarks.append(f"Only the mechanical pass ran. {error}")
                return draft
            judged = agent_work.take_back(draft, folder)
        back = safety.resurrected(draft, judged, self.forgotten_elsewhere)
        if problems := [*self._problems(draft, judged), *(f"{note.id}: a forgotten note is back" for note in back)]:
            raise agent_work.Rejected(*problems)
        self._agent_was, self._had_rem = "used", bool(drawn)
        self._remarks.append(f"The agent did the judgement steps{', with a REM pass' if drawn else ''}.")
        return judged

    def _problems(self, before: Tree, after: Tree) -> list[str]:
        return safety.problems(before, after, self.bank.kind, self.deny_list)

    def _land(self, before: Tree, after: Tree) -> Dreamt:
        offered = [question.notes[0] for question in triage.candidates(self.bank, after)]
        count = len(offered) + len(triage.questions(after))
        if not self._had_rem and (asked := lessons.waiting(after, self.now, self.settings.rem_days, self.force_rem)):
            count += 1
            self._remarks.append(f"A REM pass over {len(asked.notes)} notes is queued.")
        if offered:
            self._remarks.append(f"{plural(len(offered), 'candidate')} from conversations. See `memex dream review`.")
        if count:
            self._remarks.append(f"Waiting for judgement: {plural(count, 'question')}. See `memex dream triage`.")
        run = dream_runs.Run(self.now, dream_runs.UNCHANGED, "nothing to do", self._agent_was, triage=count)
        if after.files == before.files and not self._had_rem:
            return self._end(run)
        happened = report.events(before, after)
        run = run._replace(outcome=dream_runs.LANDED, summary=report.summary(happened) or "no note changed")
        if not self.dry_run:
            text = report.render(self.now, after, happened, self._remarks, had_rem=self._had_rem)
            after.write(f"{REPORTS}/{self.name}.md", text)
            self.bank.commit_pending()  # so that an undo leaves edits by hand as they are
            usage.write_out(self.bank)
            message = f"Dream {self.name}\n\n{run.summary}"
            commit = self.bank.land(after.changes_from(before), before.files, message)
            run = run._replace(report=f"{self.name}.md", commit=commit)
            open_questions.update_candidates(self.bank, drop=lambda note: note not in offered)
        return self._end(run, {event: len(lines) for event, lines in happened.items()})

    def _roll_back(self, problems: Sequence[str]) -> Dreamt:
        more = f", and {len(problems) - 1:,} more" if len(problems) > 1 else ""
        run = dream_runs.Run(self.now, dream_runs.ROLLED_BACK, f"{problems[0]}{more}", self._agent_was)
        if not self.dry_run:
            dream_runs.keep_report(self.bank, f"{self.name}.md", utf8(report.render_refusal(self.now, problems)))
            run = run._replace(report=f"{self.name}.md")
        self._remarks.clear()
        return self._end(run)

    def _end(self, run: dream_runs.Run, counts: Mapping[str, int] = {}) -> Dreamt:
        if not self.dry_run:
            dream_runs.record(self.bank, run)
        return Dreamt(self.bank, run, counts, self._remarks)


def _supersede_earlier_version(tree: Tree, note: Note) -> None:
    """A host rewrites a memory file in place."""
    if (source := notes.field(note, notes.SOURCE)).endswith(".md"):
        for earlier in tree.live():
            if notes.field(earlier, notes.SOURCE) == source:
                tree.mark(earlier, {notes.SUPERSEDED_BY: note.id})
