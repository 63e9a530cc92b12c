"""A plan of changes to infrastructure: every resource with its action, the destructive ones first."""

import bisect
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from memex.digest import clean
from memex.digest.parsing.scanner import Scanner
from memex.digest.request import Request, joined
from memex.text.budget import fitting, plural, size
from memex_rules.output import Part, Role

_CHANGED = re.compile(r"(?:[-+~]|-/\+|\+/-|<=) |# \(because|# \(.*(?:moved|imported) from|# Warning")
_EMPTY = re.compile(r"""\+ \S+ += \(known after apply\)$|\S+ (?:resource|data) "|# \(\d+ unchanged""")
_TELLING = re.compile(r"# forces replacement|# \(because|# Warning")
_WIDTH = 300


@dataclass(eq=False)
class Change:
    name: str
    action: str
    is_destructive: bool
    rows: list[str] = field(default_factory=list)
    """The attributes that change."""


def changes(scanner: Scanner) -> tuple[list[Change], set[int]]:
    """The plan's changes, and the lines that they take up."""
    found: list[Change] = []
    used: set[int] = set()
    is_open = False
    for at, line in enumerate(scanner.lines):
        words = scanner.texts[at].strip()
        if line.is_said and line.sense.role is not Role.NOISE and (match := scanner.match(Part.CHANGE, at)):
            is_destructive = scanner.roles.match(Part.DESTRUCTIVE, match["action"]) is not None
            found.append(Change(" ".join(match["name"].split()), match["action"], is_destructive))
            is_open = True
        elif is_open and (not words or line.indent or _CHANGED.match(words)):
            if _CHANGED.match(words) and not _EMPTY.match(words):
                depth = max(0, line.indent - 6) // 4
                found[-1].rows.append(" " * depth + clean.shorten(" ".join(words.split()), _WIDTH))
        else:
            is_open = False
        if is_open:
            used.add(at)
    return found, used


def condense(found: list[Change], request: Request) -> tuple[str, bool]:
    """The text, and whether it has every change with all its attributes."""
    found = sorted(found, key=lambda change: not change.is_destructive)
    if size(text := _listed(found, set(found))) <= request.most:
        return text, True
    destructive = [change for change in found if change.is_destructive]
    if size(text := _listed(found, set())) <= request.most:
        room, detailed = request.room - size(text), set()
        for change in found:
            if (cost := sum(size(row) + 3 for row in change.rows) + size(change.action) + 20) <= room:
                room -= cost
                detailed.add(change)
        return _listed(found, detailed), False
    actions = Counter(change.action for change in found)
    counts = joined(fitting((f"{count:,} {action}" for action, count in actions.most_common()), request.room // 4))
    room = max(request.room, min(request.most, size(_listed(destructive, set()) + counts) + 40)) - size(counts) - 40
    count = bisect.bisect(range(1, len(found) + 1), room, key=lambda count: size(_listed(found[:count], set())))
    return f"{_listed(found[:count], set())}{plural(len(found) - count, 'change')} not listed. In all:\n{counts}", False


def _listed(found: list[Change], detailed: set[Change]) -> str:
    """Resources that change in the same way share an entry. Without detail, only the reason for a loss is given."""
    groups = defaultdict(list)
    for change in found:
        rows = change.rows if change in detailed else [row for row in change.rows if _TELLING.search(row)][:2]
        rows = [row.replace(f"because {change.name} ", "because it ") for row in rows]
        groups[change.action, tuple(rows)].append(change.name)
    return "".join(
        f"{', '.join(names)} {action}\n" + "".join(f"  {row}\n" for row in rows)
        for (action, rows), names in groups.items()
    )
