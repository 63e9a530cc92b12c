"""The repositories and questions of the code benchmarks.

DATA holds `bug-reports.jsonl.gz` (SWE-bench Lite) and `code-queries.json` (semble's benchmark). SOURCES holds
`repos/OWNER+NAME`, a git clone, or else `releases/NAME-VERSION`, unpacked source releases from PyPI.
"""

import difflib
import gzip
import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

HELD_OUT = {
    *("scikit-learn/scikit-learn", "matplotlib/matplotlib", "astropy/astropy", "pylint-dev/pylint", "pydata/xarray"),
    *("rack/rack", "tokio-rs/tokio", "apache/commons-lang"),
}
"""A third of each set, chosen before any tuning."""

RELEASES = {
    "django/django": {
        "2.1.5": "2019-01-04", "2.2": "2019-04-01", "3.0": "2019-12-02", "3.1": "2020-08-04", "3.2": "2021-04-06",
        "4.0": "2021-12-07", "4.1": "2022-08-03", "4.2": "2023-04-03",
    },
    "scikit-learn/scikit-learn": {
        "0.19.1": "2017-10-23", "0.20.0": "2018-09-25", "0.21.1": "2019-05-15", "1.2.1": "2023-01-24",
    },
    "matplotlib/matplotlib": {
        "3.3.2": "2020-09-15", "3.5.1": "2021-12-11", "3.6.0": "2022-09-16", "3.7.0": "2023-02-13",
    },
}  # fmt: skip
"""Where no clone is at hand, a report is searched in the last of these releases before its date."""


@dataclass(frozen=True)
class Case:
    repo: str
    state: str
    """A commit, or a release's version."""
    root: str
    query: str
    files: tuple[str, ...]
    number: str = ""
    """That of the pull request with the fix."""


def bug_reports(data: Path) -> list[Case]:
    cases = []
    with gzip.open(data / "bug-reports.jsonl.gz") as lines:
        for report in sorted(map(json.loads, lines), key=lambda report: (report["repo"], report["date"])):
            earlier = [version for version, day in RELEASES.get(report["repo"], {}).items() if day < report["date"]]
            state, number = earlier[-1] if earlier else report["commit"], report["id"].rpartition("-")[2]
            cases.append(Case(report["repo"], state, ".", report["text"], (report["file"],), number))
    return cases


def questions(data: Path) -> list[Case]:
    cases = []
    for repo in json.loads((data / "code-queries.json").read_bytes()):
        for asked in repo["queries"]:
            files = tuple(name.removeprefix(f"{repo['root']}/") for name in asked["files"])
            cases.append(Case(repo["repo"], repo["commit"], repo["root"], asked["query"], files))
    return cases


def checkouts(cases: list[Case], sources: Path, work: Path) -> Iterator[tuple[Path, list[Case]]]:
    """Each state of each repository as a folder outside git, with its cases. A folder is made once."""
    for (repo, state, root), group in groupby(cases, key=lambda case: (case.repo, case.state, case.root)):
        if repo in RELEASES:
            yield sources / "releases" / f"{repo.partition('/')[2]}-{state}", list(group)
            continue
        folder = work / f"{repo.partition('/')[2]}-{state[:10]}"
        if not folder.exists():
            # A partial clone lacks its largest files. `git archive` would stop there, and this goes on.
            index = str(work / "git-index")
            _git(sources, repo, "read-tree", state if root == "." else f"{state}:{root}", index=index)
            folder.mkdir()
            with suppress(subprocess.CalledProcessError):
                _git(sources, repo, f"--work-tree={folder}", "checkout-index", "--all", index=index)
        yield folder, list(group)


def changed_lines(case: Case, sources: Path) -> set[int] | None:
    """The lines that the fix replaced, or inserted after. None where the history does not show the fix."""
    if case.repo in RELEASES or not case.number:
        return None
    named = rf"(pull request #{case.number} |\(#{case.number}\))"
    fixes = _git(sources, case.repo, "log", "--all", "--reverse", "--format=%H", "-E", f"--grep={named}").split()
    if not fixes:
        return None
    (file,) = case.files
    before = _git(sources, case.repo, "show", f"{case.state}:{file}").split("\n")
    parent = _git(sources, case.repo, "show", f"{fixes[0]}^:{file}").split("\n")
    patch = _git(sources, case.repo, "diff", "-U0", f"{fixes[0]}^", fixes[0], "--", file)
    hunks = [(int(first), int(count or 1)) for first, count in re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))?", patch)]
    numbers = {number for first, count in hunks for number in range(first, first + max(1, count))}
    # The file may have changed between the report's commit and the fix.
    blocks = difflib.SequenceMatcher(None, parent, before, autojunk=False).get_matching_blocks()
    moved = {number - old + new for old, new, size in blocks for number in numbers if old < number <= old + size}
    return moved or None


def _git(sources: Path, repo: str, *arguments: str, index: str = "") -> str:
    clone = sources / "repos" / repo.replace("/", "+")
    command = ["git", "-c", "safe.directory=*", "-C", str(clone), *arguments]
    environment = os.environ | ({"GIT_INDEX_FILE": index} if index else {})
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode(errors="replace")
