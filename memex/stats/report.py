"""The reports of `memex stats` and `memex statusline`."""

import time
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from memex.project import known_projects
from memex.stats import savings
from memex.stats.savings import Totals
from memex.text.budget import human_size, plural

_BAR = 20
_ROWS = 8


@dataclass(frozen=True)
class Stats:
    days: int
    total: Totals = field(default_factory=Totals)
    by_day: dict[str, Totals] = field(default_factory=dict)
    by_project: dict[str, Totals] = field(default_factory=dict)
    by_command: dict[str, Totals] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        tables = {"day": self.by_day, "project": self.by_project, "command": self.by_command}
        rows = {f"by_{key}": [{key: name, **_figures(row)} for name, row in tables[key].items()] for key in tables}
        return {"days": self.days, **_figures(self.total), **rows}

    @property
    def text(self) -> str:
        total = self.total
        if not total.digests:
            return f"No output was shortened in the last {plural(self.days, 'day')}."
        lines = [
            f"Last {plural(self.days, 'day')}: {_balance(total)}",
            f"Net saving: {total.net:.1%} of {human_size(total.before)} of tool output, after a turn for each miss",
            f"  {human_size(total.would_show):>9}  the host would have shown, of {human_size(total.bytes_in)} printed",
            f"- {human_size(total.digest_bytes):>9}  in {_replies(total)}",
            f"- {human_size(total.read_bytes):>9}  in follow-up reads",
            f"- {human_size(total.own_bytes):>9}  of memex's own text (tool list, advice, search replies)",
            f"Miss rate: {total.miss_rate:.0%} ({total.reread} needed a follow-up read, {total.rerun} a re-run)",
        ]
        for title, rows in (
            ("By day", list(self.by_day.items())[-14:]),
            ("By project", list(self.by_project.items())[:_ROWS]),
            ("By command", list(self.by_command.items())[:_ROWS]),
        ):
            lines += chart(title, [(name, totals.kept_out, _replies(totals)) for name, totals in rows])
        return "\n".join(lines)


def stats(*, days: int = 30, project: str | None = None) -> Stats:
    since, names = time.time() - days * 86_400, known_projects()
    totals_by = partial(savings.totals_by, since=since, project=project)

    def name_of(id: str) -> str:
        name = names.get(id, id)
        return f"{name} ({id[:4]})" if list(names.values()).count(name) > 1 else name

    return Stats(
        days,
        savings.total(since=since, project=project),
        totals_by(savings.DAY),
        {name_of(id): totals for id, totals in _largest_first(totals_by(savings.PROJECT))},
        {program: totals for program, totals in _largest_first(totals_by(savings.PROGRAM)) if program},
    )


def status_line(session: str | None) -> str:
    """For one conversation, or else for today."""
    midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))
    own = savings.total(session=session) if session else Totals()
    total, when = (savings.total(since=midnight), " today") if own == Totals() else (own, "")
    if not total.digests:
        return "memex: nothing shortened yet"
    return f"memex: {_balance(total)}{when} · {total.net:.0%} net"


def _balance(total: Totals) -> str:
    return f"{human_size(abs(total.kept_out))} {'kept out of' if total.kept_out >= 0 else 'added to'} context"


def _replies(totals: Totals) -> str:
    return plural(totals.digests, "shortened reply", "shortened replies")


def _figures(totals: Totals) -> dict[str, Any]:
    shares = {"net": round(totals.net, 4), "miss_rate": round(totals.miss_rate, 4)}
    return {"kept_out": totals.kept_out, "before": totals.before, "after": totals.after, **shares, **asdict(totals)}


def _largest_first(groups: dict[str, Totals]) -> list[tuple[str, Totals]]:
    return sorted(groups.items(), key=lambda item: -item[1].kept_out)


def chart(title: str, rows: list[tuple[str, int, str]]) -> list[str]:
    """A bar for each name, its bytes and a remark."""
    longest = max((abs(value) for _, value, _ in rows), default=0) or 1
    width = max((len(name) for name, _, _ in rows), default=0)
    lines = ["", title] if rows else []
    for name, value, remark in rows:
        bar = ("█" if value >= 0 else "░") * -(-abs(value) * _BAR // longest)
        lines.append(f"  {name:<{width}} {human_size(value):>9} {bar:<{_BAR}} {remark}".rstrip())
    return lines
