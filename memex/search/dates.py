"""The day or month that a question names, and how well the date of a note, a log or a session fits it."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from memex.text.budget import plural

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
DAY_WEIGHT, MONTH_WEIGHT = 0.4, 0.5
"""The shares of the best score that a passage gains by its day and its month. A date alone never comes first."""
TOLD_WITHIN = 10
"""People write of a day in the days that follow it."""

_NAMES = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS if name != "may") + "|sept|(?-i:May)"
_ORDINAL = r"(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<![\d.])(?P<y>(?:19|20)\d\d)(?:[-/年]|년 ?)(?P<m>\d\d?)(?!\d)(?:(?:[-/月]|월 ?)(?P<d>\d\d?)(?!\d))?"
    rf"|(?:(?<![\d:])(?P<before>\d\d?){_ORDINAL}(?: of)? ?)?(?<![a-z])(?P<name>{_NAMES})(?![a-z])\.?"
    rf"(?: (?P<after>\d\d?){_ORDINAL}\b(?!:))?(?:(?:,? ?| of )(?P<year>(?:19|20)\d\d)\b)?",
    re.IGNORECASE | re.ASCII,
)
_RECENT = re.compile(r"(?i)\b(?:yesterday|last week|last month)\b")
_UNITS = (("year", 31_557_600, 2), ("month", 2_629_800, 2), ("day", 86_400, 1), ("hour", 3600, 1), ("minute", 60, 1))


class Period(NamedTuple):
    year: int
    """0 if it is not given."""
    month: int
    day: int = 0
    """0 for the whole month."""
    days: int = 1

    def fit(self, dated: date) -> float:
        year = self.year or dated.year - (self.month - dated.month > 6)
        first = date(year, self.month, 1)
        since = (dated - first).days
        in_month = 1.0 if (dated.year, dated.month) == (year, self.month) else 0.5 * (28 <= since < 45)
        if not self.day:
            return MONTH_WEIGHT * in_month
        since -= self.day - 1
        late = max(0, since - self.days + 1) if since >= 0 else -4 * since
        near = max(0.0, 1 - late / TOLD_WITHIN)
        return MONTH_WEIGHT * max(in_month, near) + DAY_WEIGHT * near

    def span(self, today: date) -> tuple[date, date]:
        """The days that fit best, taking the latest year if none is given."""
        first = date(self.year or today.year - (self.month > today.month), self.month, 1)
        start = first + timedelta(max(0, self.day - 1))
        return start, start + timedelta(self.days + 1 if self.day else 31)


def asked_about(question: str, today: date) -> tuple[Period | None, str]:
    """The period, if there is one, and the words that name it."""
    for found in _DATE.finditer(question):
        # Alone, Jan and April may be people, and "march" a verb.
        is_clear = found["y"] or found["before"] or found["after"] or found["year"]
        if (is_clear or re.search(r"(?i)\b(?:in|of|during|last|early|late|since) $", question[: found.start()])) and (
            period := _period(found)
        ):
            return period, found[0]
    if not (recent := _RECENT.search(question)):
        return None, ""
    if (said := recent[0].lower()) == "last month":
        before = today.replace(day=1) - timedelta(1)
        return Period(before.year, before.month), recent[0]
    start = today - timedelta(1 if said == "yesterday" else today.weekday() + 7)
    return Period(start.year, start.month, start.day, 1 if said == "yesterday" else 7), recent[0]


def written_in(text: str) -> date | None:
    """The last whole date in `text`. In a path of headings that is the innermost."""
    for found in reversed(list(_DATE.finditer(text))):
        if (period := _period(found)) and period.year and period.day:
            return date(*period[:3])
    return None


def age(seconds: float) -> str:
    """How long ago something was, as "3 days ago"."""
    for unit, length, least in _UNITS:
        if seconds >= length * least:
            return f"{plural(int(seconds // length), unit)} ago"
    return "just now"


def _period(found: re.Match[str]) -> Period | None:
    year, day = int(found["y"] or found["year"] or 0), int(found["d"] or found["before"] or found["after"] or 0)
    month = int(found["m"] or [name[:3] for name in MONTHS].index(found["name"][:3].casefold()) + 1)
    try:
        date(year or 2000, month, day or 1)
    except ValueError:
        return None
    return Period(year, month, day)
