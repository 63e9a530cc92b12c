"""A chart's titles and values, read from the XML. That is alike for every kind, and python-pptx knows only some."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

from memex.extract.office.excel import shown
from memex.extract.office.package import paragraphs
from memex.text import markdown


def blocks(chart: Any) -> Iterator[str]:
    def points(series: Any, *names: str) -> dict[int, str]:
        first, *groups = [level for name in names for level in series.findall(f"{{*}}{name}//{{*}}pt[1]/..")] or [()]
        found = _points(first)
        # A group of categories, such as a year above its quarters, is stored only where it starts.
        for starts in map(_points, groups):
            for at in found:
                found[at] = f"{starts.get(max((n for n in starts if n <= at), default=-1), '')} {found[at]}".strip()
        return found

    yield f"Chart: {'; '.join(paragraphs(chart))}".removesuffix(": ")
    rows = [["Series", "Category", "Value"]]
    for series in chart.iter("{*}ser"):
        name, labels = series.findtext("{*}tx//{*}v", ""), points(series, "cat", "xVal")
        rows += [[name, labels.get(at, ""), value] for at, value in sorted(points(series, "val", "yVal").items())]
    yield markdown.table(rows)


def _points(level: Any) -> dict[int, str]:
    return {int(point.get("idx")): _value(point) for point in level if point.get("idx")}


def _value(point: Any) -> str:
    """A chart stores a date or a percentage as a bare number, beside a format of Excel's."""
    text, style = str(point.findtext("{*}v", "")), point.getparent().findtext("{*}formatCode", "")
    with suppress(ValueError, OverflowError):
        return shown(from_excel(float(text)) if is_date_format(style) else float(text), style) if style else text
    return text
