"""Tables of data stay tables. Tables and lists that only arrange the page become plain blocks."""

import copy

from lxml import etree

from memex.extract.html.dom import HEADINGS, Element, classes, holds, raw_text, select, text

_ROLES = {"table": "table", "grid": "table", "row": "tr", "columnheader": "th", "cell": "td", "gridcell": "td"}
_OWN_ROWS = "tr | */tr"
WIDEST_SPAN = 50


def settle_tables(content: Element) -> None:
    _rebuild_grids(content)
    for table in reversed(list(content.iter("table"))):
        rows = [select(row, "td | th") for row in select(table, _OWN_ROWS)]
        if _is_layout(table, rows):
            for part in select(table, f". | caption | thead | tbody | tfoot | {_OWN_ROWS}"):
                part.tag = "div"
            for row in rows:
                for cell in row:
                    cell.tag = "div"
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
    for cell in table.iter("td", "th"):
        for span in ("colspan", "rowspan"):
            if (value := cell.get(span)) and not (value.isdecimal() and len(value) < 4 and int(value) <= WIDEST_SPAN):
                del cell.attrib[span]
