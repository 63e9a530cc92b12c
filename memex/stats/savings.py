"""Adding up what memex kept out of context, and what it put in."""

from dataclasses import dataclass

from memex.session import database, similar_commands

TURN_BYTES = 8000
"""In recorded conversations, one more turn costs about as much as this many bytes carried to the end."""
DAY, PROJECT, PROGRAM = "date(at, 'unixepoch', 'localtime')", "project", "short_name(command)"
"""What `totals_by` can group by."""


def net(before: int, after: int, standing: int, charged: int) -> float:
    """The share of tool output that was saved, after memex's own text and the cost of its misses."""
    return 1 - (after + standing + charged) / before if before else 0.0


@dataclass(frozen=True)
class Totals:
    digests: int = 0
    """Outputs that were replaced, by any means."""
    bytes_in: int = 0
    would_show: int = 0
    digest_bytes: int = 0
    read_bytes: int = 0
    own_bytes: int = 0
    whole_bytes: int = 0
    """Of output that was left as it was."""
    reread: int = 0
    rerun: int = 0
    missed: int = 0

    @property
    def kept_out(self) -> int:
        """Negative where memex showed more than the host would have."""
        return self.would_show - self.digest_bytes - self.read_bytes - self.own_bytes

    @property
    def before(self) -> int:
        return self.would_show + self.whole_bytes

    @property
    def after(self) -> int:
        return self.digest_bytes + self.whole_bytes

    @property
    def net(self) -> float:
        return net(self.before, self.after, self.own_bytes, self.read_bytes + self.missed * TURN_BYTES)

    @property
    def miss_rate(self) -> float:
        return self.missed / self.digests if self.digests else 0.0


def totals_by(
    group: str, *, since: float = 0.0, project: str | None = None, session: str | None = None
) -> dict[str, Totals]:
    """In the order of each group's first reply."""
    sizes = ", ".join(f"sum(bytes_out * (kind = '{kind}'))" for kind in ("digest", "read", "own", "whole"))
    with database.connect(timeout=10) as connection:
        connection.create_function("short_name", 1, similar_commands.short_name)
        rows = connection.execute(
            f"SELECT {group}, sum(kind = 'digest'), sum(bytes_in), sum(would_show), {sizes},"
            " sum(reread), sum(rerun), sum(reread OR rerun) FROM replies"
            " WHERE at >= ?1 AND (?2 IS NULL OR project = ?2) AND (?3 IS NULL OR session = ?3)"
            " GROUP BY 1 ORDER BY min(at)",
            (since, project, session),
        )
        return {name: Totals(*sums) for name, *sums in rows}


def total(*, since: float = 0.0, project: str | None = None, session: str | None = None) -> Totals:
    return totals_by("''", since=since, project=project, session=session).get("", Totals())
