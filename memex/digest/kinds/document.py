"""Text that is there to be read, such as source, a thread or a manual: its opening, exact, and then its structure."""

import bisect
import itertools
import os
import re

from memex.digest import clean
from memex.digest.intent import Intent
from memex.digest.intent_matches import answers
from memex.digest.request import WHOLE, Body, Request, joined
from memex.digest.scoring.line_roles import known_roles
from memex.digest.thresholds import Look
from memex.errors import Refused
from memex.text import lines as text_lines
from memex.text.budget import clip, fitting, plural, size
from memex_rules.output import Part, Role

_READ_BYTES, _PARSE_SECONDS = 2_000_000, 2
_LONGEST_START, _SHORTEST_START = 1500, 80
_WRITTEN = (".rst", ".adoc", ".yaml", ".yml", ".toml", ".ini", ".sql", ".tf", ".css", ".proto", ".vue", ".tex")
_CODE = re.compile(
    r"\s*(?:\d+[\t:→] *)?(?:(?:def|class|import|from|return|if|elif|else|for|try|func|fn|let|const|var|use|end"
    r"|package|raise|with|pub|public|private|export|#include)\b"
    r"|//|/?\*|[\w.\[\], ]+ [-+:]?= \S|.*[{};]$|[\w.]+\(.*\)$|[)\]],?$)"
)
_DEFINITION = re.compile(r"\s*(?:(?:pub|public|export|async) )*(?:def|func|fn|function|class|#include) [\w(<\"]")
_SENTENCE = re.compile(r"(?:[^\W\d]{2,},? ){5}[^\W\d]+[.?!:](?: |$)|[。？]")
_OPTION = re.compile(r"\s+--?[A-Za-z][\w-]*[ ,=]|(?i:usage):|#{1,4} \w|\^?[0-9a-f]{7,40} .*\d{4}-\d\d-\d\d .* \d+\) ")
_GUESSES = {"def ": ".py", "\nfunc ": ".go", "fn ": ".rs", "function ": ".ts", "#include": ".cpp"}


def is_written(name: str) -> bool:
    """Whether people write files of this name, so that an error word in one reports nothing."""
    if not (suffix := os.path.splitext(name)[1].lower()):
        return False
    from memex.code.languages import language_of
    from memex.code.outline import MARKDOWN

    return suffix in _WRITTEN or MARKDOWN.fullmatch(suffix) is not None or bool(language_of(name))


def opens_like_document(head: list[str]) -> bool:
    """Source, prose, a command's help, or blame."""
    rows = [row[:400] for row in head if row.strip()]
    code = sum(_CODE.match(row) is not None for row in rows)
    prose = [row for row in rows if _SENTENCE.search(row) or _OPTION.match(row)]
    is_varied = len({re.sub(r"\d+", "", row) for row in prose}) * 2 > len(prose)
    is_code = code > Look.CODE * len(rows) and any(row.startswith((" ", "\t")) for row in rows)
    return is_code or (is_varied and sum(map(len, prose)) > Look.PROSE * sum(map(len, rows)))


def defines_something(head: list[str]) -> bool:
    return any(map(_DEFINITION.match, head))


def condense(output: text_lines.Output, name: str, request: Request) -> Body | None:
    """`name` is a file's, for its language. None if the text ends as a failed run does, as after `cat a.py; pytest`."""
    if request.fits_cap:
        return WHOLE
    data, total, end = b"", 0, b""
    for block in text_lines.blocks(output):
        data, total, end = data + block.data * (len(data) < _READ_BYTES), block.last, block.data
    roles = known_roles().roles
    closing = (roles.of(clean.drawings(row)[-1]) for row in text_lines.decode(end[-500:]).splitlines())
    if not request.name and any(role in (Role.SUMMARY, Role.VERDICT) for role in closing):
        return None
    return Body(described(text_lines.decode(clean.without_colours(data)), name, request), total)


def described(text: str, name: str, request: Request, *, numbered: bool = True) -> str:
    """Without `numbered`, the text was converted, and its lines are not those that `read` gives."""
    rows = text.removesuffix("\n").split("\n")
    labelled = [(str(number) if numbered else "", row) for number, row in enumerate(rows, 1)]
    found = answers(labelled, Intent(request.intent), request.room * 3 // 5, following=2)
    room = request.room - size(found)
    structure = _outline(text, name, room * 2 // 3, request.extra)
    structure = structure or _sections(rows, _opening(rows, room // 3)[1], room * 2 // 3, numbered)
    least = min(room // 4, request.most - size(found + structure))
    opening, count = _opening(rows, max(room - size(structure), least) - 30)
    title = f"Lines 1-{count}:\n" if numbered and count else "Opening:\n" if found and opening else ""
    return found + title + opening + structure


def _opening(rows: list[str], room: int) -> tuple[str, int]:
    """The first lines that fit, and how many are whole. A long paragraph may be cut, and is then marked."""
    kept = fitting(rows, room)
    spare = room - size(joined(kept))
    is_cut = len(kept) < len(rows) and spare > room // 2
    return joined(kept) + (f"{clip(rows[len(kept)], spare - 1)}\n" if is_cut else ""), len(kept)


def _outline(text: str, name: str, room: int, extra: int) -> str:
    """Source's definitions. They take more than `room` if that is what it takes to name them all."""
    from memex.code.languages import language_of
    from memex.code.model import VALUES
    from memex.code.outline import definitions, outline_text

    name = name or next((f"a{suffix}" for mark, suffix in _GUESSES.items() if mark in text[:20_000]), "")
    try:
        found = definitions(name, text, seconds=_PARSE_SECONDS) if language_of(name, text) else []
    except Refused:
        found = []
    if not found:
        return ""
    title = "Outline, with the lines of each definition:\n"
    names = sum(size(one.own_name) + one.depth + 13 for one in found if one.kind not in VALUES) + 80
    return title + outline_text(found, (names if room < names <= room + extra else room) - size(title))


def _sections(rows: list[str], start: int, room: int, numbered: bool) -> str:
    """The headings from `start` on, in order, each with as much of its section as all can have."""
    roles, starts = known_roles().roles, _starts(rows)
    starts = [at for at in starts if at >= start] or list(range(start, len(rows), max(1, len(rows) // 12)))
    ends = [*starts[1:], len(rows)]
    parts = {at: " ".join(" ".join(rows[at : min(end, at + 60)]).split()) for at, end in zip(starts, ends, strict=True)}
    weighty = {at for at in starts if any(roles.match(Part.AUTHORITY, row) for row in rows[at : at + 3])}

    def row(at: int, width: int) -> str:
        width = max(width, _LONGEST_START // 3) if at in weighty else width
        said = clip(parts[at], width) if width else clip(rows[at].strip(), 80)
        return f"{at + 1}: {said}" if numbered else said

    title = "Then, by section:\n"
    room -= size(title)
    widths = [0, *range(_SHORTEST_START, _LONGEST_START, 10)]
    if fit := bisect.bisect(widths, room, key=lambda width: size(joined(row(at, width) for at in starts[:room]))):
        return title + joined(row(at, widths[fit - 1]) for at in starts) if starts else ""
    first = sorted(starts, key=lambda at: (at not in weighty, len(rows[at]) - len(rows[at].lstrip("# "))))
    kept = len(fitting((row(at, 0) for at in first), room - 40))
    more = plural(len(starts) - kept, "more section")
    return title + joined([*(row(at, 0) for at in sorted(first[:kept])), more]) if kept else ""


def _starts(rows: list[str]) -> list[int]:
    """The lines that a rule calls headings; failing those, the lines that others are indented or underlined under."""
    from memex.text import markdown

    roles, text = known_roles().roles, "\n".join(rows)
    prose = markdown.replaced(text, markdown.fences(text), lambda code: "\n" * text.count("\n", code.start, code.end))
    found = [at for at, row in enumerate(prose.split("\n")) if roles.match(Part.HEADING, row)]
    said = [at for at, row in enumerate(rows) if row.strip()]
    outer = [
        at
        for at, below in itertools.pairwise(said)
        if not rows[at][0].isspace() and rows[at] != "--" and rows[below].startswith((" ", "\t", "===", "---"))
    ]
    return found if len(found) > 1 else outer
