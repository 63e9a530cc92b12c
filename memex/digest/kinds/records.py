"""Output with one record to a line: JSON Lines, CSV and tables."""

import csv
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from memex.digest.intent import Intent
from memex.digest.intent_matches import answering_lines
from memex.digest.kinds import log
from memex.digest.kinds.record_fields import Profile, Row, flattened
from memex.digest.line_blocks import closed_blocks
from memex.digest.request import Body, Request
from memex.digest.thresholds import Look
from memex.text import lines as text_lines
from memex.text.budget import clip, plural, size
from memex.text.lines import Block, decode

PROFILED_BYTES = 8_000_000
"""Of more than this, only the start is profiled, and the other rows are read as a log."""

_START_BYTES = 1_000_000
_BATCH = 2000
_MOST_STRAYS = 500
_DELIMITERS = {",": "CSV", "\t": "Tab-separated table", ";": "CSV", "|": "Table"}
_COLUMN_NAME = re.compile(r"(?:[^\W\d]|[#%])[^:=\"{]{0,49}|\d{4}|")
_CAPITALS = re.compile(r"[A-Z%][A-Z\d%_/()+. -]*")
_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")
_GROUPED = re.compile(r"-?[$€£]?\d{1,3}(?:(?:,\d\d)*(?:[,_'’ \xa0\u202f]\d{3})+)?(?:\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"-?[$€£]?(?:\d+|\d{1,3}(?:[.'’ \xa0\u202f]\d{3})+)(?:,\d+)?")
_HAS_DECIMAL_COMMA = re.compile(r"-?(?:[\d.]+,(?:\d\d?|\d{4,})|0,\d+|\d+(?:\.\d{3})+,\d+|\d{4,},\d+)")
_RULE = re.compile(r"[-+=|:\s]*")
_GAP = re.compile(r"\s{2,}")

_Numbered = Iterator[tuple[int, str]]


class Layout(NamedTuple):
    name: str
    rows: Callable[[_Numbered], Iterator[Row]]
    """Reads lines. One that is no record becomes a row without fields."""
    header: str = ""


def layout_of(head: list[str]) -> Layout | None:
    said = [line for line in head if line.strip()]
    if len(said) >= 2 and sum(bool(row.fields) for row in _json_rows(enumerate(said))) >= Look.JSON_LINES * len(said):
        return Layout("JSON Lines", _json_rows)
    if len(said) < 5:
        return None
    for delimiter, name in _DELIMITERS.items():
        split = partial(_cells, delimiter)
        if (at := _header_at(head, split)) is not None:
            return Layout(name, partial(_table_rows, split, at + 1, _comma_columns(head, split)), head[at])
    ways: list[Callable[[str], list[str]]] = [lambda line: _GAP.split(line.strip())]
    if _CAPITALS.fullmatch(head[0].strip()) and len(head[0].split()) > 2:
        ways.append(partial(_at_places, [0, *(gap.end() for gap in _GAP.finditer(head[0].rstrip()))]))
        ways.append(partial(str.split, sep=None, maxsplit=len(head[0].split()) - 1))
    elif sum(float in (type(_typed(cell, False)) for cell in ways[0](row)) for row in said) <= Look.FIGURES * len(said):
        return None  # names in lower case could be any words, so they need figures under them
    for split in (partial(_aligned_cells, way) for way in ways):
        if _header_at(head, split) == 0:
            return Layout("Table", partial(_table_rows, split, 1, _comma_columns(head, split)), head[0])
    return None


def condense(output: text_lines.Output, layout: Layout, request: Request) -> Body | None:
    blocks = closed_blocks(text_lines.blocks(output), Intent(""))
    most = math.inf if text_lines.size_of(output) <= PROFILED_BYTES else _START_BYTES
    rows = layout.rows(_opening_lines(blocks, most))
    profile, strays, last = Profile(), [], 0
    while batch := list(itertools.islice(rows, _BATCH)):
        profile.add([row for row in batch if row.fields])
        strays += [(int(row.label), row.text.encode()) for row in batch if not row.fields]
        last = int(batch[-1].label) + batch[-1].text.count("\n")
        if len(strays) > min(_MOST_STRAYS, profile.total):
            return None
    answers = answering_lines(text_lines.blocks(output), request, request.room // 2)
    if layout.header:
        answers = "".join(map(_marked_if_open, answers.split("\n")[:-1]))
    room = request.room - size(answers)
    later = log.condense(blocks, Request(room // 3))
    rest = log.of_strays(strays, room // 2, "Other lines:\n") + ("Later rows:\n" + later.text if later.text else "")
    extent = f"the first {profile.total:,} rows" if later.lines else plural(profile.total, "row")
    text = f"{layout.name}, {extent}{f': {clip(layout.header.strip(), room // 8)}' if layout.header else ''}\n"
    text += profile.describe(room - size(text + rest))
    return Body(answers + text + rest, max(last, later.lines))


def _marked_if_open(line: str) -> str:
    """A quoted cell may go on in the next line."""
    return f"{line}…\n" if line.count('"') % 2 and "…" not in line else f"{line}\n"


def _opening_lines(blocks: Iterator[Block], most: float) -> _Numbered:
    """Lines until `most` bytes are read, leaving the rest of `blocks` unread."""
    read = 0
    for block in blocks:
        for number, line in enumerate(decode(block.data).removesuffix("\n").split("\n"), block.first):
            yield number, line.rstrip("\r")
        read += len(block.data)
        if read > most:
            return


def _json_rows(lines: _Numbered) -> Iterator[Row]:
    for number, line in lines:
        if line.strip():
            try:
                fields = flattened(json.loads(line)) if line.startswith("{") else {}
            except (ValueError, RecursionError):
                fields = {}
            yield Row(str(number), line, fields)


_Cells = Iterator[tuple[int, str, list[str]]]


def _cells(delimiter: str, lines: _Numbered) -> _Cells:
    """Each record's first line number, text and cells. A quoted cell may span a few lines."""
    for number, text in lines:
        if '"' not in text:
            yield number, text, (text.strip().strip("|") if delimiter == "|" else text).split(delimiter)
            continue
        is_open = text.count('"') % 2 and (f'{delimiter}"' in text or text.startswith('"'))
        for _, more in itertools.islice(lines, 20 if is_open else 0):
            text += f"\n{more}"
            if more.count('"') % 2:
                break
        try:
            yield number, text, next(csv.reader([text], delimiter=delimiter))
        except csv.Error:
            yield number, text, [text]


def _aligned_cells(split: Callable[[str], list[str]], lines: _Numbered) -> _Cells:
    return ((number, text, split(text)) for number, text in lines)


def _at_places(starts: list[int], line: str) -> list[str]:
    """Cells that start under their names, of which some may be empty."""
    if len(line) <= starts[len(starts) // 2] or any(line[start - 2 : start].strip() for start in starts[1:]):
        return [line]
    return [line[start:end] for start, end in itertools.pairwise([*starts, len(line)])]


def _header_at(head: list[str], split: Callable[[_Numbered], _Cells]) -> int | None:
    """The index of the line that names the columns, if nearly all lines after it have as many."""
    rows = [(index, cells) for index, text, cells in split(enumerate(head)) if not _RULE.fullmatch(text)]
    if len(rows) < 5:
        return None
    width, count = Counter(len(cells) for _, cells in rows).most_common(1)[0]
    if width < 2 or count < Look.TABLE * len(rows) - 3 or count < 5:
        return None
    full = [(index, cells) for index, cells in rows if len(cells) == width and sum(map(bool, cells)) > 1]
    if not full or full[0][0] > 6:
        return None
    (index, names), *body = full
    are_names = all(_COLUMN_NAME.fullmatch(name.strip()) and len(name.split()) < 6 for name in names)
    recur = any(name and name == cell for _, cells in body[:3] for name, cell in zip(names, cells, strict=True))
    return index if are_names and not recur else None


def _comma_columns(head: list[str], split: Callable[[_Numbered], _Cells]) -> set[int]:
    """The columns that show a decimal comma. In these, 1,234 is a fraction and not a thousand."""
    rows = (cells for _, _, cells in split(enumerate(head)))
    return {at for cells in rows for at, cell in enumerate(cells) if _HAS_DECIMAL_COMMA.fullmatch(cell.strip())}


def _table_rows(split: Callable[[_Numbered], _Cells], header: int, commas: set[int], lines: _Numbered) -> Iterator[Row]:
    names: list[str] = []
    for number, text, cells in split(lines):
        if number == header:
            names = [name.strip() or f"column {index}" for index, name in enumerate(cells, 1)]
        elif len(cells) == len(names) and not _RULE.fullmatch(text):
            typed = map(_typed, cells, map(commas.__contains__, range(len(cells))))
            yield Row(str(number), text, dict(zip(names, typed, strict=True)))
        elif not _RULE.fullmatch(text):
            yield Row(str(number), text, {})


def _typed(cell: str, has_decimal_comma: bool) -> Any:
    cell = cell.strip()
    if not has_decimal_comma and _NUMBER.fullmatch(cell):
        return float(cell)
    if not cell[-1:].isdigit() or len(cell) > 30:
        return cell or None
    if not has_decimal_comma and _GROUPED.fullmatch(cell):
        return float(re.sub(r"[^\d.-]", "", cell))
    if "," in cell or has_decimal_comma:
        return float(re.sub(r"[^\d,-]", "", cell).replace(",", ".")) if _GROUPED_BY_POINTS.fullmatch(cell) else cell
    return cell
