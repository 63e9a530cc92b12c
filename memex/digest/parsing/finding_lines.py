"""The findings of linters, type checkers and compilers: each with its place, its level and its words."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from memex.digest.parsing.scanner import Scanner
from memex.digest.scoring.line_roles import is_pointed_at
from memex_rules.output import Part, Role

_LONGEST_EXCERPT = 200
_LEVEL = re.compile(
    r"\W{0,2}(?:[A-Z]+\d+ \(?|fatal )?"
    r"(?:(?P<error>(?i:fatal|error|critical|high)(?:[:\[)]| [A-Z]+\d| \|)|[EFe]: |[×✖x]:? )"
    r"|(?P<note>(?i:note|required from)\b)"
    r"|(?i:warn(?:ing)?|info|style|hint|notice|remark|low|medium)\b|[CRWIw](?:: |\d{3,4}\b)|[!⚠‼ℹi]:? |\w+Warning:)"
)
_LABEL = re.compile(r"[\s|│·:]*(?:[\^~─┬╰`|-]+ +)+(?=[\w`'\"])")
_REMARK = re.compile(r"(?:= )?(?:help|note|hint|symbol|location)\s*:|Did you mean")
_FIX = re.compile(r"(?: *\d+| {2,}) [-+~](?: |$)")
"""A line of a suggested fix."""
_ENDS = (Role.SUMMARY, Role.PASSED, Role.VERDICT, Role.OUTCOME)


class Level(IntEnum):
    ERROR = 0
    PLAIN = 1
    """The tool gives no level."""
    WARNING = 2


@dataclass(eq=False)
class Finding:
    path: str
    position: str
    """`:line:column`, as far as the tool gives them."""
    message: str
    level: Level
    first: int
    last: int
    heading: int
    """The line that names its file."""
    quote: str
    """With its place and its message, in the tool's own words if the tool gives them on one line."""
    notes: list[str] = field(default_factory=list)
    """The words under it: labels, explanations and advice."""
    source: str = ""
    """The line of source that it points at."""

    @property
    def place(self) -> str:
        return self.path + self.position


def findings(scanner: Scanner, taken: set[int]) -> tuple[list[Finding], set[int]]:
    """The findings outside the lines that are `taken`, and the lines that they and their files' headings take up."""
    lines = scanner.lines
    found: list[Finding] = []
    used: set[int] = set()
    file: tuple[int, dict[str, str]] | None = None
    open_finding = None
    for at, line in enumerate(lines):
        if at and not scanner.follows(at):
            file = open_finding = None
        if at in used or at in taken:
            continue
        may_open = scanner.may_open(at) and line.sense.role is not Role.FRAME
        match = scanner.match(Part.FINDING, at) if may_open and not _is_logged(scanner, at) else None
        finding = _finding(match, file, at) if match else None
        # What a test logs starts with a file and a line too, but is indented and has neither column nor level.
        is_bare = finding and finding.heading == at and finding.level is Level.PLAIN and finding.position.count(":") < 2
        if is_bare and line.indent:
            finding = None
        if match and finding:
            level = _LEVEL.match(finding.message)
            if open_finding and level and level["note"]:
                open_finding.notes.append(finding.quote)
                open_finding.last = finding.last
            else:
                found.append(open_finding := finding)
            if file and "path" not in match.groupdict():
                used.add(file[0])
                if "line" not in match.groupdict():
                    finding.source = scanner.texts[file[0] + 1].strip()
                    used.add(file[0] + 1)
            used.update(range(at, finding.last + 1))
        elif may_open and line.indent < 4 and (heading := scanner.match(Part.FINDING_FILE, at)):
            file, open_finding = (at, heading.groupdict("")), None
        elif open_finding and _continues(scanner, open_finding, at):
            _add(scanner, open_finding, at)
            used.add(at)
        else:
            open_finding = None
    return list({(each.place, each.message): each for each in found}.values()), used


def _is_logged(scanner: Scanner, at: int) -> bool:
    """A program's log may name the line that wrote each entry. Only a CI runner stamps a linter's lines."""
    stamp = scanner.lines[at].stamp
    return bool(stamp) and not stamp.endswith("Z ")


def _finding(match: re.Match[str], file: tuple[int, dict[str, str]] | None, at: int) -> Finding | None:
    given = {name: value for name, value in match.groupdict().items() if value}
    parts = given if "path" in given or not file else file[1] | given
    if "path" not in parts:
        return None
    message = ": ".join(filter(None, [parts.get("level"), " ".join(parts["message"].split())]))
    message += f" [{parts['id']}]" if "id" in parts else ""
    said = _LEVEL.match(message)
    level = Level.PLAIN if not said else Level.ERROR if said["error"] else Level.WARNING
    position = "".join(f":{parts[name]}" for name in ("line", "column") if name in parts)
    heading = file[0] if file and "path" not in given else at
    is_one_line = "path" in given and "\n" not in match[0]
    quote = " ".join(match[0].split()) if is_one_line else f"{parts['path']}{position}: {message}"
    return Finding(parts["path"], position, message, level, at, at + match[0].count("\n"), heading, quote)


def _continues(scanner: Scanner, finding: Finding, at: int) -> bool:
    line = scanner.lines[at]
    if line.sense.role in _ENDS or at - finding.first > _LONGEST_EXCERPT:
        return False
    is_within = line.indent > scanner.lines[finding.first].indent and line.sense.role is not Role.NOISE
    is_framed = scanner.texts[at].startswith(("│", "╵"))
    is_fix = _FIX.match(scanner.texts[at]) is not None or scanner.lines[at - 1].bare == "Did you mean:"
    return is_within or is_framed or is_fix or scanner.is_excerpt(at) or _REMARK.match(line.bare) is not None


def _add(scanner: Scanner, finding: Finding, at: int) -> None:
    finding.last, text = at, scanner.texts[at].strip()
    if named := scanner.match(Part.FINDING_ID, at):
        known = named["id"].rpartition(":")[2]
        if f"[{known}]" not in finding.message:
            finding.message, finding.quote = f"{finding.message} [{known}]", f"{finding.quote} [{known}]"
    elif _FIX.match(scanner.texts[at]) or "Did you mean:" in (text, scanner.lines[at - 1].bare):
        return
    elif label := _LABEL.match(text):
        finding.notes.append(text[label.end() :])
    elif is_pointed_at(scanner.lines, at) or text.startswith("> "):
        finding.source = finding.source or text
    elif scanner.lines[at].is_said and not scanner.is_excerpt(at):
        finding.notes.append(text)
    elif text.startswith("│") and scanner.lines[at].is_said and scanner.texts[finding.first].startswith("│"):
        finding.notes.append(text[1:].strip())
