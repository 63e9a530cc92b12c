"""What one agent was shown a short while ago. Lines are held as checksums, never as text.

Hosts clear old results from the context without telling a hook. Those that say when keep the latest 40,000
tokens of tool output, and clear after an hour's pause, so only what is nearer than that is remembered.
"""

import re
import zlib
from dataclasses import dataclass, field
from itertools import pairwise

from memex.shaping.output import Output
from memex.text.budget import clip, size, utf8
from memex.text.secrets import mask_command

NEAR_BYTES = 160_000
NEAR_CALLS = 200
LONGEST_PAUSE = 50 * 60

_NUMBERED = re.compile(r" *(\d{1,7})(?:\t|$)")
_TIMES = re.compile(r"\d(?:\d:\d\d:\d\d(?:[.,]\d+)?|[\d.]{0,12}+ ?(?:[mµn]?s|seconds)\b)")
_ADDRESS = re.compile(r"0x[0-9a-f]{9,}")
_COMPARES = re.compile(r"(?i)\b(?:got|want|expect|assert|actual|received|should)| [!=]= |^\s*[-+E] ")
_NUMBERS = re.compile(r"\d[\da-f]*")


@dataclass
class Showing:
    label: str
    """How a later reply names it."""
    files: list[str]
    lines: list[int]
    numbered: bool = False
    """The agent has the numbers of these lines, or wrote them."""
    question: int = 0
    answer: int = 0
    """Checksums of the call and of its whole output."""
    referred: str = ""
    """The ref of the original, if the reply pointed back at earlier ones."""
    left_out: list[int] = field(default_factory=list)
    """The lines of a file that it pointed back at."""
    extent: list[int] = field(default_factory=list)
    """The length and checksum of a log's complete lines, and the call that showed its start."""
    check: int = 0
    counts: tuple[int, int] = (0, 0)
    """See `reach.counts`."""
    problems: dict[str, tuple[str, int, int]] = field(default_factory=dict)
    """By key, each failure's name, the checksum of its text, and the call that last showed it in full, or 0."""
    call_id: str | None = None
    """The host's own id of the call."""
    call: int = 0
    position: int = 0


@dataclass
class Seen:
    showings: list[Showing] = field(default_factory=list)
    """Oldest first."""
    calls: int = 0
    position: int = 0
    """Bytes shown so far."""
    edited: int = 0
    """The call that last edited a file."""
    time: float = 0.0
    """Of the last call."""

    def add(self, showing: Showing | None, length: int, now: float) -> None:
        self.expire(now)
        self.calls, self.time = self.calls + 1, now
        if showing:
            showing.call, showing.position = self.calls, self.position
            self.showings.append(showing)
        self.position += length

    def add_edit(self, files: tuple[str, ...], written: str, now: float) -> None:
        lines = [checksum(line) for line in written.split("\n")]
        self.add(Showing("your edit", list(files), lines, numbered=True) if files else None, size(written), now)
        self.edited = self.calls

    def forget_call(self, call_id: str) -> None:
        """The output of a call that is reported twice, as by two installs of the hook, was shown only once."""
        self.showings = [each for each in self.showings if each.call_id != call_id]

    def expire(self, now: float) -> None:
        self.showings = [
            each
            for each in self.showings
            if self.position - each.position <= NEAR_BYTES
            and self.calls - each.call <= NEAR_CALLS
            and abs(now - self.time) <= LONGEST_PAUSE
        ]

    def last_answer_to(self, output: Output) -> Showing | None:
        question = checksum(output.question)
        return next((each for each in reversed(self.showings) if each.question == question), None)

    def last_run_of(self, output: Output) -> Showing | None:
        check = check_of(output)
        return next((each for each in reversed(self.showings) if each.check == check), None)

    def of_the_same_files(self, output: Output) -> list[Showing]:
        """A file's text is compared only with that file's, and other output only with other output."""
        files = output.purpose.files
        return [
            each
            for each in self.showings
            if any(_is_same_file(one, other) for one in files for other in each.files) or not (files or each.files)
        ]


def checksum(text: str) -> int:
    return zlib.crc32(utf8(text))


def line_checksums(output: Output, lines: list[str]) -> list[int]:
    """Equal for a line and its earlier showing, even if the line has moved, or a test took a different time."""
    if is_numbered_inside(output, lines):
        lines = [line[found.end() :] if (found := _NUMBERED.match(line)) else line for line in lines]
    elif ignores_times(output):
        lines = without_times("\n".join(lines)).split("\n")
    return [checksum(line) for line in lines]


def is_numbered_inside(output: Output, lines: list[str]) -> bool:
    """Whether the command numbered a file's lines itself, as `nl` and `cat -n` do."""
    if not output.purpose.files or output.call.kind != "shell":
        return False
    numbers = [int(found[1]) for line in lines if (found := _NUMBERED.match(line))]
    return 2 * sum(after == before + 1 for before, after in pairwise(numbers)) > len(lines)


def number_of(line: str) -> int | None:
    return int(found[1]) if (found := _NUMBERED.match(line)) else None


def ignores_times(output: Output) -> bool:
    return output.is_check and not output.is_exact and not re.search("bench|duration|perf", output.command)


def without_times(text: str) -> str:
    """Without addresses in memory, and without times unless they are what a failed test compared."""
    lines = _ADDRESS.sub("", text).split("\n")
    timeless = (_TIMES.sub("", line) for line in lines)
    return "\n".join(
        line if line != short and _COMPARES.search(line) else short for line, short in zip(lines, timeless, strict=True)
    )


def answer_of(output: Output) -> int:
    """Two runs of a check give the same answer even if their numbers and their order differ."""
    if output.is_check or output.problems:
        return checksum("\n".join(sorted(_NUMBERS.sub("", output.text).split("\n"))))
    return checksum(output.text)


def check_of(output: Output) -> int:
    return checksum(f"{output.cwd} {output.purpose.check or output.question}")


def label_of(output: Output) -> str:
    if output.call.kind != "shell":
        return f"the earlier {output.call.name}"
    command = re.sub(r"^cd \S+\s*(?:&&|;|\n)", "", output.command[:1000])
    return f"the earlier `{clip(' '.join(mask_command(command).split()), 48)}`"


def _is_same_file(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
