"""Passages by their date: that of their heading, else of their document's opening, else of the note's writing."""

import sqlite3
import time
from datetime import date

from memex.index import tables
from memex.index.finding.retrieval import Extent, Row
from memex.index.model import NOTE
from memex.index.tables import SHIFT
from memex.search import dates
from memex.search.dates import Period
from memex.search.fts import any_of, quoted

_OPENING = 200
_SHORT_LINE = 60
_CREATED = f"CASE kind WHEN '{NOTE}' THEN json_extract(meta, '$.created') END"


def of_passage(connection: sqlite3.Connection, row: Row) -> date | None:
    if found := dates.written_in(tables.full_heading(row.title, row.heading)):
        return found
    opening, created = connection.execute(
        f"SELECT substr(text, 1, {_OPENING}), {_CREATED} FROM documents "
        f"JOIN passages ON passages.id = documents.id << {SHIFT} WHERE documents.id = ?",
        (row.id >> SHIFT,),
    ).fetchone()
    # As in front matter, or "Date: …".
    for line in opening.split("\n")[:-1]:
        if len(line) <= _SHORT_LINE and (found := dates.written_in(line)):
            return found
    return date.fromtimestamp(created) if isinstance(created, int | float) and 0 < created < 2**33 else None


def expressions(period: Period) -> tuple[str, str]:
    """For FTS5: passages that name the month however they write it, and those that name the day, if there is one."""
    name, now = dates.MONTHS[period.month - 1], date.today().year
    names = list(dict.fromkeys([name, name[:3]]))
    numbers = [f"{year} {period.month:02}" for year in ([period.year] if period.year else range(now - 9, now + 1))]
    days = [f"{number} {period.day:02}" for number in numbers]
    days += [phrase for each in names for phrase in (f"{period.day} {each}", f"{each} {period.day}")]
    month, day = (any_of(list(map(quoted, phrases))) for phrases in ([*names, *numbers], days))
    return month, day if period.day else ""


def notes_of(connection: sqlite3.Connection, within: Extent, period: Period, count: int) -> list[int]:
    """The first passages of the latest notes that were written then."""
    span = [time.mktime(day.timetuple()) for day in period.span(date.today())]
    found = connection.execute(
        f"SELECT id FROM documents WHERE kind = '{NOTE}' AND passages AND {within.where} "
        f"AND {_CREATED} BETWEEN ? AND ? ORDER BY id DESC LIMIT ?",
        (*within.values, *span, count),
    )
    return [document_id << SHIFT for (document_id,) in found]
