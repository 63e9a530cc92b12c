"""What a command printed as it worked. Failing tests, findings and a plan are listed first, and the rest as a log."""

import re
from collections import Counter
from dataclasses import replace

from memex.digest import commands
from memex.digest.intent import Intent
from memex.digest.intent_matches import OTHERS, answers
from memex.digest.kinds import log, plan
from memex.digest.parsing.failure_reports import Report, reports
from memex.digest.parsing.finding_lines import Finding, Level
from memex.digest.parsing.finding_lines import findings as read_findings
from memex.digest.parsing.scanner import Scanner
from memex.digest.request import Body, Loss, Request, joined
from memex.digest.scoring import similar_lines
from memex.digest.scoring.line_roles import Line
from memex.digest.scoring.sample import Sample
from memex.digest.scoring.steps import steps_of
from memex.digest.scoring.weights import Strength
from memex.digest.thresholds import Cut, Work
from memex.text.budget import fitting, plural, size
from memex_rules.output import Part, Role

_ITEM = re.compile(r"\w\.[A-Za-z]\w{0,5}[:(]\d|\b[Ll]ine \d|\b(?!SHA|ISO|UTF|HTTP|INFO)[A-Z]{1,4}-?\d{2,4}\b")
"""A place or a rule's code. Lines that have one may be findings in a form that no rule knows."""
_CHATTER = (Role.NOISE, Role.PASSED, Role.LIBRARY)
_CLOSING = (Role.SUMMARY, Role.VERDICT, Role.OUTCOME)


class Run:
    def __init__(self, sample: Sample) -> None:
        self._sample, self._lines = sample, sample.lines
        self._scanner = Scanner(sample.lines)
        steps = steps_of(sample.lines)
        self._has_steps = any(step.verdict is not None for step in steps) and len(steps) > 1
        # What a CI step that went well printed is no part of the work.
        self._apart = {
            at for step in steps for at in (step.lines if self._has_steps and step.verdict is None else step.echo)
        }
        failed, self._reported = reports(self._scanner)
        self.failed = [report for report in failed if report.heading.start not in self._apart]
        self._found, self._listed = read_findings(self._scanner, self._reported | self._apart)
        # An error in a library's header is explained by the lines around it, and is no item to work on.
        first_paths = (finding.path for finding in self._found[: Work.ERRORS_OF_A_CI_JOB])
        self._are_ours = not any(map(self._scanner.is_foreign, first_paths))
        self._changes, self._planned = plan.changes(self._scanner)

    def has_work(self, request: Request) -> bool:
        """One failed test in a CI job, or one error in a build, is better shown as lines of a log."""
        errors = sum(finding.level is not Level.WARNING for finding in self._found) if self._are_ours else 0
        many = Work.ERRORS_OF_A_CI_JOB if self._has_steps else Work.FINDINGS
        is_list = len(self._found) >= Work.FINDINGS and self._is_list(request)
        is_plan = len(self._changes) > (0 if len(self._planned) * 3 > len(self._lines) else Work.FINDINGS)
        return len(self.failed) > self._has_steps or is_plan or is_list or errors >= many

    def condense(self, request: Request) -> Body:
        least = Work.LEAST_ROOM_OF_A_CI_JOB if self._has_steps else Work.LEAST_ROOM
        if not self.has_work(request) or not self._sample.is_whole or request.room < least:
            body = log.ranked(self._sample, request, self._headings())
            return body._replace(loss=self._loss_as_log(request)) if request.fits_cap else body
        intent = Intent(request.intent)
        labelled = [(str(line.number), line.stamp + line.text) for line in self._lines] if intent else []
        text = "" if intent.asks_about_failure else answers(labelled, intent, request.room // 3)
        text += OTHERS * bool(text)
        work = self._work(request)
        rest = self._rest()
        apart = {self._lines[at].number for at in self._apart}
        others = (line for line in rest if line.number not in apart and line.sense.role not in _CLOSING)
        alarms = any(line.sense.strength >= Strength.FAILING for line in others)
        reserved = size(self._closing(rest, request.room // 4 if alarms else request.room // 6, alarms, request))
        told, loss = self._described(work, request.with_room(request.room - size(text) - reserved - 50))
        text += told
        # What stands beside a list of findings may be more of them, in a form that no rule knows.
        if loss is Loss.BOILERPLATE and sum(len(line.text) for line in rest if line.is_said) > request.room // 2:
            loss = Loss.DETAIL
        text += self._closing(rest, max(reserved, request.room - size(text)), alarms, request)
        return Body(text, self._sample.total, loss=loss)

    def _work(self, request: Request) -> list[Finding]:
        """Beside failing tests or a plan, warnings are only counted, unless a linter ran too."""
        if (self.failed or self._changes) and not commands.runs(request.command, Part.WORK):
            return self._found if any(finding.level is not Level.WARNING for finding in self._found) else []
        return self._found

    def _described(self, found: list[Finding], request: Request) -> tuple[str, Loss]:
        from memex.digest.kinds import failures, findings

        text, loss = "", Loss.NOISE
        if self._changes:
            text, is_all = plan.condense(self._changes, request.with_room(request.room * (2 if found else 3) // 3))
            loss = Loss.BOILERPLATE if is_all else Loss.CONTENT
        if found:
            is_list = self._is_list(request)
            room = (request.room - size(text)) // (2 if self.failed else 1)
            listed, is_all = findings.condense(found, request.after(text).with_room(room), is_list)
            text += listed
            if loss is not Loss.CONTENT and (is_list or is_all):
                loss = Loss.BOILERPLATE if is_all else Loss.CONTENT
        if self.failed:
            causes, is_all = failures.condense(self.failed, request.after(text))
            text = causes + text
            loss = loss if is_all or loss is Loss.CONTENT else Loss.DETAIL
        if self._found and not found:
            first = self._lines[self._found[0].first].number
            text += f"{plural(len(self._found), 'warning')} not listed, from line {first}\n"
        return text, loss

    def _is_list(self, request: Request) -> bool:
        """Whether the findings are what the command was run for, unlike the warnings in a build's log."""
        others = self._listed | self._apart | self._reported
        said = sum(line.is_said and line.sense.role is None and at not in others for at, line in enumerate(self._lines))
        return (self._are_ours and said * 3 <= len(self._listed)) or commands.runs(request.command, Part.WORK)

    def _rest(self) -> list[Line]:
        """The lines that are no part of the work, and do not just name a failed test again."""
        taken = self._planned | (self._reported if self.failed else set()) | self._listed
        names = {_last_part(report) for report in self.failed[:500]}
        return [
            line
            for at, line in enumerate(self._lines)
            if at not in taken
            and line.sense.strength != Strength.INCIDENTAL
            and (self._has_steps or line.sense.role not in _CHATTER)
            and not (line.sense.strength and line.sense.role not in _CLOSING and self._only_repeats(at, names))
        ]

    def _only_repeats(self, at: int, names: set[str]) -> bool:
        text = self._lines[at].text[:400]
        if any(name in text for name in names) or (names and self._scanner.match(Part.TEST_END, at)):
            return True
        named = self._scanner.match(Part.TEST_GUESS, at)
        return bool(named and any(report.name.endswith(named["name"]) for report in self.failed[:500]))

    def _closing(self, rest: list[Line], room: int, alarms: bool, request: Request) -> str:
        """The other lines: ranked if any reports a failure, else only the counts and the verdict."""
        title = "Other lines:\n"
        if alarms or self._has_steps:
            sample = Sample([replace(line) for line in rest], self._sample.total)
            text = log.ranked(sample, Request(room - size(title), exit_code=request.exit_code), {}).text
        else:
            last = [line for line in rest[-3:] if line.is_said and line.number > self._sample.total - 5]
            ends = [line for line in rest if line.sense.role in _CLOSING] or last
            ends = sorted(ends, key=lambda line: (line.sense.strength < Strength.FAILING, -line.number))[:4]
            rows = (f"{line.number}: {' '.join(line.text.split()).strip('= ')[:200]}" for line in ends)
            kept = fitting(rows, room - size(title))
            text = joined(sorted(kept, key=lambda row: int(row.partition(":")[0])))
        return title + text if text else ""

    def _headings(self) -> dict[int, int]:
        """For each line of a section, a report or a finding, the line that it makes no sense without."""
        headings: dict[int, int] = {}
        for at, line in enumerate(self._lines):
            if self._scanner.roles.match(Part.SECTION, line.text):
                headings[at] = at
            elif at - 1 in headings and line.is_said and self._scanner.follows(at):
                headings[at] = headings[at - 1]
        headings |= {at: report.heading.start for report in self.failed for at in report.extent}
        for finding in self._found:
            headings |= dict.fromkeys(range(finding.first, finding.last + 1), finding.first)
            headings[finding.first] = finding.heading
        return {at: heading for at, heading in headings.items() if at != heading}

    def _loss_as_log(self, request: Request) -> Loss:
        """A log is safe to cut if what is neither chatter nor a repeat would fit. Items of a list are never repeats."""
        if self._has_steps:
            return Loss.NOISE
        said = [at for at, line in enumerate(self._lines) if line.is_said and line.sense.role not in _CHATTER]
        has_failed = bool(request.exit_code) or any(self._lines[at].sense.strength > Strength.FAILING for at in said)
        others = [self._lines[at] for at in said if not (has_failed and at in self._listed)]
        items = [line for line in others if line.sense.role is not Role.FRAME and _ITEM.search(line.text, 0, 200)]
        if commands.runs(request.command, Part.WORK) or len(items) > max(Cut.REPEATS, len(self._lines) / 10):
            return Loss.CONTENT
        forms = [similar_lines.form(line.text) for line in others]
        keys = similar_lines.families(forms) if has_failed else forms
        sizes = Counter(keys)
        rare = (line for line, key in zip(others, keys, strict=True) if sizes[key] < Cut.REPEATS)
        return Loss.NOISE if sum(len(line.text) for line in rare) <= request.room else Loss.DETAIL


def _last_part(report: Report) -> str:
    name = report.name.rpartition("::")[2].rpartition(" › ")[2].rpartition(" > ")[2].partition(" (")[0]
    return name if len(name) > 5 else report.name
