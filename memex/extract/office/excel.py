"""A workbook through openpyxl: a section for each sheet, and a Markdown table for each table on it."""

import datetime
import re
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

import openpyxl
from openpyxl.cell import Cell

from memex.errors import BadInput
from memex.extract.office.package import LARGEST, TOO_LARGE, Package
from memex.extract.page import Page
from memex.text import markdown

PART = 3500
"""Characters of a long table between repeats of its header, so that each passage of the index has one."""
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
# In a number format: a currency, quoted or escaped text, a sign; or else a colour, padding or a place for a digit.
_FORMAT_PIECE = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|([^\x00-\x7f]|[-$() ])|\[[^\]]*\]|[_*].|.')
_THREAD_NOTICE = re.compile(r"\A\[.*?linkid=870924", re.S)
"""What Excel puts before a thread of comments, for its older versions."""
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# openpyxl gives up on a whole workbook over one pivot table, colour or filter that it does not expect.
_UNNEEDED = {
    r"xl/workbook\.xml": rb"<(pivotCaches|definedNames)>.*?</\1>",
    r"xl/\w+sheets/_rels/.*": rb"<Relationship [^<>]*/(?:pivotTable|drawing)\"[^<>]*/>",
    r"xl/worksheets/[^/]*": rb' s=""|<(conditionalFormatting|dataValidations|autoFilter)\b[^<>]*(?<!/)>.*?</\1>',
    r"xl/styles\.xml": rb"<(?:\w\w)?[cC]olor [^<>]*/>|<(dxfs)\b[^<>]*(?<!/)>.*?</\1>",
}
_RESPELT = (
    # Of a font only the strike is read, and openpyxl rejects odd values in the rest.
    (r"xl/styles\.xml", rb"(<font>)(?:(?!</font>|<strike).)*+(<strike[^<>]*>(?:</strike>)?)?.*?(?=</font>)", rb"\1\2"),
    # The built-in date formats of East Asia, which openpyxl takes for numbers.
    (r"xl/styles\.xml", rb'(<xf [^<>]*?numFmtId=")(?:2[7-9]|3[0-6]|5[0-8])"', rb'\g<1>14"'),
    (
        r"xl/(sharedStrings|worksheets/\w+)\.xml",
        rb'(<vertAlign val="superscript" ?/?>(?:(?!</r>).)*?<t(?: [^<>]*)?>)([^<]+)',
        rb"\1^\2^",
    ),
)


class Row(NamedTuple):
    number: int
    cells: dict[int, str]
    """By column, with the empty ones left out."""
    is_words: bool
    """Whether it holds only text, as a header does."""


def convert(package: Package) -> Page:
    for pattern, old, new in [*((part, old, b"") for part, old in _UNNEEDED.items()), *_RESPELT]:
        for name in package.names(pattern):
            package.parts[name] = re.sub(old, new, package.parts[name], flags=re.S)
    book = openpyxl.load_workbook(package.file(), data_only=True, keep_links=False)
    # A text is stored once, however many cells hold it.
    values = (cell.value for sheet in book.worksheets for cell in sheet._cells.values())
    if sum(len(value) for value in values if isinstance(value, str)) > LARGEST:
        raise BadInput(TOO_LARGE)
    has_formulas = any(_FORMULA.search(package.parts[name]) for name in package.names("xl/worksheets/.*"))
    written = openpyxl.load_workbook(package.file(), read_only=True, keep_links=False) if has_formulas else None
    # A program that writes a formula without working it out stores 0 or nothing, and asks Excel to do it.
    unworked = (None, 0) if b'fullCalcOnLoad="1"' in package.parts.get("xl/workbook.xml", b"") else (None,)
    parts = []
    for sheet in book.worksheets:
        if written:
            _show_formulas(sheet, written[sheet.title], unworked)
        if blocks := [block for table in _tables(_rows(sheet)) for block in _blocks(table)]:
            parts += [f"# {sheet.title}{'' if sheet.sheet_state == 'visible' else ' (hidden sheet)'}", *blocks]
    parts.append(
        package.section("Text boxes and chart titles", r"xl/(drawings/drawing|diagrams/data|charts/chart)\d+\.xml")
    )
    return Page("", "\n\n".join(filter(None, parts)) + "\n")


def _show_formulas(sheet: Any, written: Any, unworked: tuple[object, ...]) -> None:
    written.reset_dimensions()
    for cell in (cell for row in written.iter_rows() for cell in row if cell.data_type == "f"):
        saved = sheet.cell(cell.row, cell.column)
        # A formula whose result is the empty text has been worked out.
        if saved.value in unworked and saved.data_type == "n" and isinstance(saved, Cell):
            saved.value = str(getattr(cell.value, "text", cell.value))


def _rows(sheet: Any) -> list[Row]:
    rows: dict[int, dict[int, str]] = {}
    with_values = set()
    # iter_rows would make every empty cell up to the last one, which may be a million rows down.
    for (row, column), cell in sheet._cells.items():
        if text := _text(cell):
            rows.setdefault(row, {})[column] = text
            if cell.data_type != "s":
                with_values.add(row)
    for merged in sheet.merged_cells.ranges:
        first = rows.get(merged.min_row, {})
        # A title that is centred over the table is the only cell of its row, and is given once.
        if merged.min_col in first and (len(first) > 1 or merged.min_col == merged.max_col):
            for row in filter(rows.__contains__, range(merged.min_row, merged.max_row + 1)):
                rows[row].update(dict.fromkeys(range(merged.min_col, merged.max_col + 1), first[merged.min_col]))
    return [Row(number, rows[number], number not in with_values) for number in sorted(rows)]


def _text(cell: Any) -> str:
    text = shown(cell.value, cell.number_format)
    if text and cell.has_style and cell.font.strike:
        text = f"~~{text}~~"
    if (target := getattr(cell.hyperlink, "target", None)) and target.removeprefix("mailto:") != text:
        text += f" <{target}>"
    if cell.comment:
        text += f" [comment: {_THREAD_NOTICE.sub('', cell.comment.text).strip()}]"
    return " ".join(_ESCAPED.sub(" ", text).split())


def shown(value: object, style: str) -> str:
    """A value with all its digits, and with the marks of its format that change its meaning."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    if "%" in re.sub(r'"[^"]*"|[\\_*].', "", style):
        return f"{value * 100:.15g}%"
    digits = str(value) if isinstance(value, int) else f"{value:.15g}"
    pieces = list(_FORMAT_PIECE.finditer(_part_for(value, style)))
    places = "".join(piece[0] for piece in pieces if not piece.lastindex and piece[0][0] not in "[_*")
    words = [piece[piece.lastindex] if piece.lastindex else "" for piece in pieces]
    # A postcode or an invoice's number, such as 00000-0000 or "INV-"0000.
    if re.fullmatch("00+", places) and digits.isdecimal() and len(digits) <= len(places):
        filling = iter(digits.zfill(len(places)))
        return "".join(next(filling) if piece[0] == "0" else word for piece, word in zip(pieces, words, strict=True))
    # A comma after the digits scales the number, so that the unit is not the stored value's.
    sign = "" if re.search(r"[0#],+(?![0#,])", places) else "".join(words).strip(" \xa0()-+.,")
    return f"{digits}{sign}" if sign in ("", "%") else f"{digits} {sign}"


def _part_for(value: float, style: str) -> str:
    """A format may have parts for positive numbers, negative ones and zero, or for conditions of its own."""
    parts, wanted = style.split(";"), 0 if value > 0 else 1 if value < 0 else 2
    return (
        "" if re.search(r"\[[<>=]", style) else parts[wanted if wanted < len(parts) and "@" not in parts[wanted] else 0]
    )


def _tables(rows: list[Row]) -> Iterator[list[Row]]:
    """A gap ends a table only if a row of words follows it, after values or in other columns."""
    start = 0
    for at, row in enumerate(rows[1:], 1):
        last = rows[at - 1]
        is_unlike = not last.is_words or row.cells.keys() != last.cells.keys()
        if row.number > last.number + 1 and row.is_words and is_unlike:
            yield rows[start:at]
            start = at
    yield rows[start:]


def _with_one_header(rows: list[Row]) -> list[Row]:
    """A first row that names groups of columns is joined to the names below it."""
    if len(rows) < 3 or not rows[1].is_words:
        return rows
    groups, names = rows[0].cells, rows[1].cells
    if not any(groups.get(column + 1) == text for column, text in groups.items()):
        return rows
    pairs = {column: (groups.get(column), names.get(column)) for column in groups | names}
    header = {column: ": ".join(dict.fromkeys(filter(None, pair))) for column, pair in pairs.items()}
    return [rows[1]._replace(cells=header), *rows[2:]]


def _blocks(rows: list[Row]) -> Iterator[str]:
    # Titles and notes above a table are narrower than it is.
    width = statistics.median_high(len(row.cells) for row in rows) if rows else 0
    titles = next((at for at, row in enumerate(rows) if len(row.cells) > max(width / 2, 1)), len(rows))
    if titles:
        lines = (" | ".join(text for _, text in sorted(row.cells.items())) for row in rows[:titles])
        yield markdown.as_prose("\n".join(lines))
    if not (rows := _with_one_header(rows[titles:])):
        return
    columns = sorted({column for row in rows for column in row.cells})
    parts: list[list[Row]] = [[]]
    length = header = sum(len(text) + 9 for text in rows[0].cells.values())
    for row in rows[1:]:
        weight = sum(map(len, row.cells.values())) + 3 * len(columns)
        if len(parts[-1]) > 2 and length + weight > PART:
            parts.append([])
            length = header
        parts[-1].append(row)
        length += weight
    for part in parts:
        if len(parts) > 1:
            yield f"## Rows {part[0].number}-{part[-1].number}"
        yield markdown.table([[row.cells.get(column, "") for column in columns] for row in (rows[0], *part)])
