"""Finding what is new when a check runs again, or a log is read again."""

import re
import zlib
from dataclasses import dataclass
from functools import lru_cache

from memex.digest import clean
from memex.digest.problems import Problem
from memex.shaping import run_completeness
from memex.shaping.output import Output
from memex.shaping.seen import Seen, checksum, without_times
from memex.shaping.settings import SMALLEST
from memex.text.budget import clip

_CONTEXT = 2
"""Old lines of a log that are shown again, so that its state is in the reply even if nothing is new."""
_MOST_NAMES = 12
"""Of fixed and of new problems. Those that remain are all named, since their text is left out."""
_LINE_NUMBERS = re.compile(
    r"(\.[a-z]{1,6})(?::\d+(?::\d+)?|\(\d+,\d+\):)|(?<=, line )\d+|^[ >❯]*\d+(?::\d+|(?= *[|│)]))", re.M
)
_ESCAPES = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class News:
    summary: str
    text: str
    """The output without what the agent knows."""
    in_place: str
    """The same with empty lines in its place, so that a digest's line numbers hold for the original."""
    old_lines: int = 0
    """How many lines are gone from the start of a log."""


def news(output: Output, seen: Seen) -> News | None:
    if compared := _against_last_run(output, seen):
        return compared
    if not (old := old_lines(output, seen)):
        return None
    rest = output.text.split("\n", old)[-1]
    return News(f"the first {old:,} lines are the same as last time", rest, "\n" * old + rest, old)


def _against_last_run(output: Output, seen: Seen) -> News | None:
    """None if neither this run nor the last of the same check reports a problem."""
    last = seen.last_run_of(output)
    if not last or not (last.problems or output.problems) or not output.text:
        return None
    now = _by_key(output)
    gone = [name for key, (name, _, _) in last.problems.items() if key not in now]
    new = [problem.name for key, (problem, _) in now.items() if key not in last.problems]
    remaining = [problem for key, (problem, _) in now.items() if key in last.problems]
    oldest = seen.showings[0].call
    # A problem of one or two lines stays: naming it would be no shorter, and its line number may have changed.
    left_out = [
        problem
        for key, (problem, text) in now.items()
        if key in last.problems
        and last.problems[key][1] == text
        and last.problems[key][2] >= oldest
        and problem.last - problem.first >= 2
    ]
    are_fixed = not gone or run_completeness.is_as_far_as(output, last, some_remain=bool(remaining))
    parts = [
        _listed(f"{len(gone)} {'fixed' if are_fixed else 'no longer reported'}", gone[:_MOST_NAMES], gone),
        _listed(f"{len(new)} new", new[:_MOST_NAMES], new),
        f"{len(remaining)} {'remains' if len(remaining) == 1 else 'remain'}",
    ]
    if left_out:
        names = ", ".join(clip(problem.name, 160) for problem in left_out)
        parts[-1] += f" ({'' if len(left_out) == len(remaining) else 'some below; '}as before: {names})"
    dropped = _lines_of(left_out) - _lines_of([each for each in output.problems if each not in left_out])
    lines = output.text.split("\n")
    return News(
        f"since the last run, {'; '.join(parts)}",
        "\n".join(line for at, line in enumerate(lines) if at not in dropped),
        "\n".join("" if at in dropped else line for at, line in enumerate(lines)),
    )


def _lines_of(some: list[Problem]) -> set[int]:
    return {at for problem in some for at in range(problem.first, problem.last + 1)}


def told(output: Output, shown: str, seen: Seen) -> dict[str, tuple[str, int, int]]:
    """`Showing.problems` for a reply that is about to be added to `seen`."""
    last, lines = seen.last_run_of(output), output.text.split("\n")
    before, shown = last.problems if last else {}, " ".join(_ESCAPES.sub("", shown).split())
    found = {}
    for key, (problem, text) in _by_key(output).items():
        endings = [" ".join(clean.drawings(line)[-1].split())[-24:] for line in lines[problem.first : problem.last + 1]]
        is_shown = 2 * sum(ending in shown for ending in endings if ending) > len(list(filter(None, endings)))
        earlier = before[key][2] if key in before and before[key][1] == text else 0
        found[key] = (problem.name, text, seen.calls + 1 if is_shown else earlier)
    return found


def extent(output: Output, seen: Seen) -> list[int]:
    """`Showing.extent`. The last line of a log may still be being written."""
    if output.data is None or output.purpose.exact or (length := output.data.rfind(b"\n") + 1) < SMALLEST:
        return []
    last = seen.last_answer_to(output)
    start = last.extent[2] if last and old_lines(output, seen) else seen.calls + 1
    return [length, zlib.crc32(output.data[:length]), start]


def old_lines(output: Output, seen: Seen) -> int:
    """How many lines of a log that has only grown were covered by the last reply to the same call."""
    last = seen.last_answer_to(output)
    if output.data is None or not last or not last.extent:
        return 0
    length, then, start = last.extent
    if start < seen.showings[0].call or zlib.crc32(output.data[:length]) != then:
        return 0
    return max(output.data.count(b"\n", 0, length) - _CONTEXT, 0)


@lru_cache(maxsize=2)
def _by_key(output: Output) -> dict[str, tuple[Problem, int]]:
    """Each problem with the checksum of its text. Several with one key are numbered."""
    lines, counts, found = output.text.split("\n"), dict[str, int](), {}
    for problem in output.problems:
        # A test that now fails with another message is neither fixed nor new.
        key = problem.name if problem.key.startswith(f"{problem.name}: ") else problem.key
        counts[key] = counts.get(key, 0) + 1
        text = _LINE_NUMBERS.sub(r"\1", without_times("\n".join(lines[problem.first : problem.last + 1])))
        found[f"{checksum(key)}.{counts[key]}"] = (problem, checksum(text.strip()))
    return found


def _listed(heading: str, some: list[str], every: list[str]) -> str:
    names = [clip(name, 100) for name in dict.fromkeys(some)] + ["…"] * (len(every) > len(some))
    return f"{heading} ({', '.join(names)})" if names else heading
