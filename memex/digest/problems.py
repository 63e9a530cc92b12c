"""What other features ask about an output's lines: which report a problem, and which are only progress or passes."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from memex.digest import clean
from memex.digest.parsing.failure_reports import reports
from memex.digest.parsing.finding_lines import findings
from memex.digest.parsing.scanner import Scanner
from memex.digest.scoring import similar_lines, surroundings
from memex.digest.scoring.line_roles import Judge, known_roles
from memex.text.budget import utf8
from memex_rules.output import Part, Role

_UNDER_WAY = re.compile(r"(?i)download|compil|fetch|install|build|link|pull|extract|unpack|refresh|resolv|receiv|\d%")


class Problem(NamedTuple):
    key: str
    """The same in the next run if the problem remains as it is, though its line numbers may have moved."""
    name: str
    first: int
    last: int
    """Its lines in the text, counted from 0. No two problems share a line."""


def problems(text: str) -> list[Problem]:
    """The failed tests and the findings in a command's output, in order."""
    judge = Judge()
    lines = [judge.line(number, row) for number, row in enumerate(utf8(text).split(b"\n"))]
    surroundings.reconsider(lines)
    scanner = Scanner(lines)
    failed, taken = reports(scanner)
    found = [
        Problem(f"{each.path}: {each.message}", each.place, each.first, each.last)
        for each in findings(scanner, taken)[0]
    ]
    for report in failed:
        extent = set(report.extent)
        first = last = report.heading.start
        while first - 1 in extent:
            first -= 1
        while last + 1 in extent:
            last += 1
        rows = (similar_lines.without_accidents(report.text(at)) for at in report.message[:6])
        message = " ".join([report.said, *rows])
        found.append(Problem(f"{report.name}: {message.strip()}", report.name, first, last))
    seen: Counter[str] = Counter()
    numbered = []
    for problem in sorted(found, key=lambda each: each.first):
        seen[problem.key] += 1
        numbered.append(problem._replace(key=f"{problem.key} #{seen[problem.key]}"))
    return numbered


def noise_kinds(lines: list[str]) -> list[Literal["passed", "progress"] | None]:
    """For each line without colours, whether a rule says that it is a passing test's row, or tells of progress."""
    roles = known_roles().roles

    def kind(line: str) -> Literal["passed", "progress"] | None:
        words = clean.without_job(clean.split_stamp(line)[1]).strip()
        role = roles.of(words)
        if role is Role.PASSED or (role is Role.NOISE and roles.match(Part.TEST_START, words)):
            return "passed"
        return "progress" if role is Role.NOISE and _UNDER_WAY.search(words) else None

    return list(map(kind, lines))
