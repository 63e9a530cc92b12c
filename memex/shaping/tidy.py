"""Tidying: taking out what carries no information. Each step is a function from lines to lines."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path

from memex.digest import clean
from memex.digest.problems import noise_kinds
from memex.shaping import tidy_json
from memex.text.budget import plural

_FEWEST_NOISE_ROWS = 8
"""Fewer are likely to be the very tests that the agent wanted to see by name."""
_FEWEST_PICKED_ROWS = 30
"""The same, where a `grep` picked them."""
_SHORTEST_ROOT = 30

_NOISE = {"passed": "passing row", "progress": "progress line"}
_CI_PREFIX = re.compile(r"(?:([^\t]{1,200}+\t[^\t]{1,200}+)\t)?\ufeff?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.\d{7}Z(?: |$)")
_PATH = r"(?=[^\s:]{0,400}[./])[\w./@~+(\[][^\s:]{2,400}"
_PREFIXES = (
    re.compile(rf"({_PATH}?\.\w+)-(?=\d+-)"),  # a line of context in a search
    re.compile(rf"({_PATH}(?<!\d\d)):(?=\d+:)"),  # a match or a finding
    re.compile(r"([\w./@~+-]{3,400}\.[A-Za-z]\w{0,9})(?=:(?!//))"),  # a match without a number
    re.compile(r"([\w.@~+/-]{4,400}/)(?=[^/\s]+/?$)"),  # a file in a listing
    re.compile(
        r"(\[[A-Za-z@][\w:@/.-]{3,40}\]|[\w.-]+[-_]\d+ +\||[\w@/.-]+:(?:build|test|lint|typecheck)\S*:) "
    ),  # a job
)
_FOLDERS = re.compile(r"(?:^|(?<=[ (]))/(?:[\w.@+~-]+/)+")
_MEASURES = re.compile(r"coverage|/op\b|/iter\b")
_OF_TESTS = re.compile(r"(?i)test|\bspecs?\b|\bpass")
_GAP = re.compile(r"(?<=\S) {2,}(?=\S)")
_CODE = re.compile(r"""^\s\s|^\t|["'`;{}=]""")


def tidy(text: str, *, is_check: bool = False, is_search: bool = False, folder: Path = Path()) -> tuple[str, list[str]]:
    """The shorter text, and what a reader must know to read it."""
    if compact := tidy_json.compact(text):
        return compact
    notes: list[str] = []
    lines = [_as_drawn(line) for line in text.split("\n")]
    if is_check or not is_search:
        fewest = _FEWEST_PICKED_ROWS if is_search else _FEWEST_NOISE_ROWS
        lines = _without_noise(lines, notes, fewest, has_tests=is_check or bool(_OF_TESTS.search(text)))
    if not is_search:
        lines = _without_padding(lines)
    lines = list(_under_headings(lines, folder))
    return "\n".join(_with_short_root(lines, notes, anywhere=is_check)), notes


def _as_drawn(line: str) -> str:
    """Without colours, and without the earlier states of a line that was drawn over."""
    if "\x1b" not in line and "\r" not in line and "\b" not in line:
        return line
    *earlier, last = [drawing for drawing in clean.drawings(line) if drawing.strip()] or [""]
    # Some programs end their lines with a bare return. Only a line with a counter is a state of progress.
    return "\n".join([*(each for each in earlier if not _is_progress(each, last)), last])


def _is_progress(drawing: str, last: str) -> bool:
    return drawing.strip()[2:] == last.strip()[2:] or bool(re.search(r"\d ?%|\d/\d|\d ?[kKMG]i?B\b", drawing))


def _without_noise(lines: list[str], notes: list[str], fewest: int, *, has_tests: bool) -> list[str]:
    """Without the rows of passing tests and of downloads."""
    kinds = noise_kinds(lines)
    for at, line in enumerate(lines):
        if kinds[at] == "passed" and (not has_tests or _MEASURES.search(line)):
            kinds[at] = None
    # A test's row may be the heading of what that test printed.
    for at in range(len(lines) - 1):
        if kinds[at] == "passed" and not kinds[at + 1] and lines[at + 1].strip():
            kinds[at] = None
    dropped = {kind: count for kind, count in Counter(kinds).items() if kind and count >= fewest}
    if dropped:
        notes.append(" and ".join(plural(count, _NOISE[kind]) for kind, count in dropped.items()) + " left out")
    return [line for line, kind in zip(lines, kinds, strict=True) if kind not in dropped]


def _without_padding(lines: list[str]) -> list[str]:
    """Two spaces between the columns of a table. One with an empty cell needs its alignment, and keeps it."""
    tidied: list[str] = []
    for is_row, group in groupby(lines, lambda line: "   " in line and not _CODE.search(line)):
        rows, at = list(group), len(tidied)
        # A heading above a rule, or a row with code in it, would no longer line up with the others.
        beside = lines[max(at - 2, 0) : at] + lines[at + len(rows) : at + len(rows) + 1]
        is_table = is_row and len(rows) >= 4 and not any(map(_GAP.search, beside)) and _is_aligned(rows)
        tidied += [_GAP.sub("  ", row.rstrip()) for row in rows] if is_table else rows
    return tidied


def _is_aligned(rows: list[str]) -> bool:
    """Whether every row has every column: the cells of each start, or end, at one place."""
    gaps = [list(_GAP.finditer(row)) for row in rows]
    if len(set(map(len, gaps))) > 1:
        return False
    starts = ([gap.end() for gap in found] for found in gaps)
    ends = ([*(gap.start() for gap in found[1:]), len(row.rstrip())] for row, found in zip(rows, gaps, strict=True))
    columns = zip(zip(*starts, strict=True), zip(*ends, strict=True), strict=False)
    return all(len(set(left)) == 1 or len(set(right)) == 1 for left, right in columns)


def _under_headings(lines: list[str], folder: Path) -> Iterator[str]:
    """What several lines in a row start with stands once above them, and they are indented by one space."""
    split = [_split(line) for line in lines]
    # Claude Code's Grep has named a file by its absolute path on some lines, and by its relative path on others.
    for at, ((one, _), (other, rest)) in enumerate(pairwise(split[:]), 1):
        if rest[:1].isdigit() and (one == other or f"{folder}/{one}" == other or f"{folder}/{other}" == one):
            split[at] = (split[at - 1][0], rest)
    for at in range(1, len(lines) - 1):
        if lines[at] == "--" and split[at - 1][0] == split[at + 1][0]:
            split[at] = (split[at - 1][0], "--")
    for heading, group in groupby(zip(lines, split, strict=True), lambda pair: pair[1][0]):
        pairs = list(group)
        if not heading or len(pairs) == 1:
            yield from (line for line, _ in pairs)
            continue
        stamp = _CI_PREFIX.match(pairs[0][0])
        yield f"{stamp[1] or ''} from {stamp[2]}".strip() if stamp else heading
        yield from (f" {rest}" for _, (_, rest) in pairs)


def _split(line: str) -> tuple[str, str]:
    if found := _CI_PREFIX.match(line):
        return found[1] or "CI", line[found.end() :]
    found = next(filter(None, (prefix.match(line) for prefix in _PREFIXES)), None)
    return (found[1], line[found.end() :]) if found else ("", line)


def _with_short_root(lines: list[str], notes: list[str], *, anywhere: bool) -> list[str]:
    """The long folder that most paths start with is written once. In a search, only paths that open a line count."""
    saved: Counter[str] = Counter()
    for line in lines:
        for folder in _FOLDERS.findall(line) if anywhere else _FOLDERS.findall(line.partition(" ")[0]):
            saved.update({folder[: end + 1]: end for end in range(_SHORTEST_ROOT, len(folder)) if folder[end] == "/"})
    root, saving = next(iter(saved.most_common(1)), ("", 0))
    if saving < 10 * len(root) or not root or any("…/" in line for line in lines):
        return lines
    notes.append(f"…/ stands for {root}")
    start = re.compile(("(?:^|(?<=[ (]))" if anywhere else "^") + re.escape(root))
    return [start.sub("…/", line) for line in lines]
