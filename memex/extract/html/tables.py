"""Tables of data stay tables. Tables and lists that only arrange the page become plain blocks."""

import copy

from lxml import etree

from memex.extract.html.dom import HEADINGS, Element, classes, holds, raw_text, select, text

_ROLES = {"table": "table", "grid": "table", "row": "tr", "columnheader": "th", "cell": "td", "gridcell": "td"}
_OWN_ROWS = "tr | */tr"
_BLOCKS = ("p", "div", "pre", "table", "ul", "ol", "dl", "blockquote", *HEADINGS)
WIDEST_SPAN = 50
_MOST_REPEATED = 2_000_000
"""Characters for one table, so that a small page cannot grow without bound."""
_LONGEST_REPEATED = 200
"""A longer cell that spans columns is a remark about the row, and is given once."""


def normalize_tables(content: Element) -> None:
    _rebuild_grids(content)
    for table in reversed(list(content.iter("table"))):
        rows = [select(row, "td | th") for row in select(table, _OWN_ROWS)]
        if _is_layout(table, rows):
            for part in select(table, f". | caption | thead | tbody | tfoot | {_OWN_ROWS}"):
                part.tag = "div"
            for row in rows:
                # Cells with no blocks stay on one line, as a name and its value do.
                is_line = not any(holds(cell, *_BLOCKS) for cell in row)
                for cell in row:
                    cell.tag, cell.tail = "span" if is_line else "div", f" {cell.tail or ''}"
        else:
            _flatten_cells(table)
    for listing in list(content.iter("ul", "ol")):
        if holds(listing, *HEADINGS) and all(holds(item, *HEADINGS) for item in listing):
            for part in (listing, *listing):
                part.tag = "div"


def _rebuild_grids(content: Element) -> None:
    """Give real table tags to tables made of `div`s, by their roles or, in Javadoc, by their header cells."""
    for element in select(content, ".//div[@role] | .//span[@role]"):
        element.tag = _ROLES.get(element.get("role", ""), element.tag)
    for grid in select(content, ".//div[div[contains(@class, 'table-header')]]"):
        cells = list(grid)
        width = sum("table-header" in classes(cell) for cell in cells)
        if width > 1 and len(cells) % width == 0:
            grid.tag = "table"
            for start in range(0, len(cells), width):
                row = etree.SubElement(grid, "tr")
                for cell in cells[start : start + width]:
                    cell.tag = "td" if start else "th"
                    row.append(cell)


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    if table.get("role") == "presentation" or not rows:
        return True
    filled = [[cell for cell in row if text(cell) or holds(cell, "img")] for row in rows]
    holds_blocks = any(holds(cell, "pre", "table", *HEADINGS) for row in rows for cell in row)
    if max(map(len, filled)) < 2:
        return holds_blocks or len(rows) == 1
    if len(rows) > 1 and all(cell.tag == "th" for cell in filled[0]) and filled[0]:
        return False
    return holds_blocks or (len(rows) == 1 and len(select(table, ".//p")) > len(rows[0]))


def _flatten_cells(table: Element) -> None:
    """A Markdown cell is one line, so code of several lines is given again, exactly, below the table."""
    for block in reversed(list(table.iter("pre"))):
        if "\n" in raw_text(block).rstrip() or holds(block, "br"):
            exact = copy.deepcopy(block)
            exact.tail = None
            table.addnext(exact)
        block.tag = "code"
        block.tail = f" {block.tail or ''}"
    for heading in table.iter(*HEADINGS):
        heading.tag = "p"
    for inner in select(table, ".//table"):
        for part in inner.iter("table", "thead", "tbody", "tr", "td", "th"):
            part.tail = "; " if part.tag == "tr" else " "
            part.tag = "span"
    _repeat_spans(table)


def _repeat_spans(table: Element) -> None:
    """Markdown has no spans, and a row is often quoted alone, so a cell is given again in each place that it covers."""
    carried: dict[int, tuple[Element, int]] = {}
    group, room, rows = None, _MOST_REPEATED, select(table, _OWN_ROWS)
    for row in rows:
        if row.getparent() is not group:
            carried, group = {}, row.getparent()
        own, cells = select(row, "td | th"), list[Element]()
        is_caption = len(own) == 1 and not carried
        while own or any(column >= len(cells) for column in carried):
            if len(cells) in carried:
                cell, left = carried.pop(len(cells))
                carried |= {len(cells): (cell, left - 1)} if left > 1 else {}
                cells.append(copy.deepcopy(cell))
                continue
            cell = own.pop(0) if own else etree.Element("td")
            width = _span(cell, "colspan", 1 if is_caption else WIDEST_SPAN) or 1
            height = _span(cell, "rowspan", len(rows)) or len(rows)  # 0 means to the end of the group
            if width * height > 1 and (room := room - width * height * (len(raw_text(cell)) + 20)) < 0:
                width = height = 1
            for place in range(width):
                is_repeated = len(raw_text(cell)) < _LONGEST_REPEATED
                filler = cell if not place else copy.deepcopy(cell) if is_repeated else etree.Element("td")
                carried |= {len(cells): (filler, height - 1)} if height > 1 else {}
                cells.append(filler)
        row[:] = cells
    # A header with fewer cells than the rows below would make a reader of Markdown drop the rest.
    for row in rows[:1]:
        row.extend(etree.Element("th") for _ in range(max(map(len, rows)) - len(row)))


def _span(cell: Element, name: str, most: int) -> int:
    value = str(cell.attrib.pop(name, "1")).strip()
    return min(int(value), most) if value.isdecimal() and len(value) < 6 else 1
