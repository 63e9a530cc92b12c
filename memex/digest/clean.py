"""Taking colours, redraws, time stamps, runners' prefixes and padding off a line, and shortening it."""

import re

# Some log viewers write the escape character as `^[`.
_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,300}(?:\x07|\x1b\\)|\([AB0]|[@-Z78=>]|)|\^\[\[[\d;]*[mK]"
)
_BARE_CODE = re.compile(r"\[[\d;]+[mK](?!s?\])")
"""What is left of a code when a log was copied without its escape characters."""
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
# GitHub's CLI puts the job and step before the time. GitLab puts the stream after it, as `01O` or `00E+`.
_RUNNER_STAMP = re.compile(
    rf"(?:[^\t]{{1,200}}+\t[^\t]{{1,200}}+\t)?\ufeff?(\d{{4}}-\d\d-\d\dT{_CLOCK}Z)(?: \d\d[OE](?:[ +]|$)| |$)"
)
_STAMP = re.compile(
    rf"\[?(?:\d{{4}}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{{2}} [ \d]\d )?{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d)?\]?:? "
)
# BuildKit, Compose and monorepo runners say which job printed each line.
_JOB = re.compile(
    r"#\d+ (?:\d+\.\d+ |(?=[a-zA-Z]))|(?=\S++ +\| )[\w.-]+[-_]\d+ +\| |[\w@/.-]++:(?:build|test|lint|typecheck)\S*: "
)
# Ant, sbt, Maven, CTest, pnpm and others put a tag or a margin before each line of what they run.
_TAG = re.compile(
    r"(?:\[[\w:@/. -]{1,40}\](?= |$)|\d{1,4}:(?= |$)"
    r"|(?:[\w@/.-]++ (?:build|test|lint)\S*|@[\w.-]+/[\w.-]+): |[│┊├╵])\s*"
)
_BACKSPACES = re.compile("(\b+)")
_EDGE_RULE = re.compile(r"^([-=_*#~─━═⎯])\1{6,}|([-=_*#~─━═⎯])(?<!\2\2)\2{6,}+$")
_LONG_RUN = re.compile(r"([^\w\s])\1{7,}")
_SPACES = re.compile(r"[ \t]{3,}")
_DEEPEST_INDENT = 6


def without_colours(data: bytes) -> bytes:
    return _COLOUR.sub(b"", data) if b"\x1b" in data else data


def drawings(raw: str) -> list[str]:
    """What was written on the line each time that it was drawn, without escape codes."""
    text = raw.rstrip("\r")
    if "\x1b" in text or "^[" in text:
        text = _ESCAPE.sub("", text)
    elif "[0K" in text or text.endswith("[0m"):
        text = _BARE_CODE.sub("", text)
    if text.isprintable():
        return [text]
    parts = map(_after_backspaces, text.split("\r")) if "\b" in text else text.split("\r")
    return [_CONTROL.sub(lambda found: " " * (found[0] == "\0"), part) for part in parts]


def _after_backspaces(text: str) -> str:
    """What a terminal would show: a backspace moves left, and what follows writes over what was there."""
    shown: list[str] = []
    at = 0
    for piece in _BACKSPACES.split(text):
        if piece.startswith("\b"):
            at = max(0, at - len(piece))
        else:
            shown[at : at + len(piece)] = piece
            at += len(piece)
    return "".join(shown)


def split_stamp(text: str) -> tuple[str, str]:
    """The time at which the program logged `text`, and the rest. A CI runner's stamp is the time only if alone."""
    runner = _RUNNER_STAMP.match(text)
    text = text[runner.end() :] if runner else text
    if own := _STAMP.match(text):
        return own[0], text[own.end() :]
    return f"{runner[1]} " if runner else "", text


def without_job(text: str) -> str:
    job = _JOB.match(text)
    return text[job.end() :] if job else text


def without_tag(text: str) -> str:
    """`text`, which has no indentation, as the program that printed it wrote it."""
    tag = _TAG.match(text)
    return text[tag.end() :] if tag else text


def tidy(text: str) -> str:
    """`text` with less padding. Its words stay as they are."""
    words = text.strip()
    indent = min((len(text[: text.find(words[:1])].expandtabs(4)) + 1) // 2, _DEEPEST_INDENT)
    words = _SPACES.sub("  ", words)
    if len(words) > 100:
        words = _LONG_RUN.sub(r"\1\1\1", words)
    return " " * indent + _EDGE_RULE.sub(lambda rule: rule[0][:4], words)


def shorten(text: str, width: int, focus: int = 0) -> str:
    """About `width` characters of `text`: its start, and the part at `focus` or else its end."""
    if len(text) <= width + width // 8:
        return text
    if focus < width * 3 // 5:
        return f"{text[: width - width // 6]}…{text[-(width // 6) :]}"
    start = max(width // 4, min(focus - width // 5, len(text) - width * 3 // 4))
    end = start + width * 3 // 4
    return f"{text[: width // 4]}{'…' * (start > width // 4)}{text[start:end]}{'…' * (end < len(text))}"
