"""What a replay found, as figures and as a small chart."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from memex.shaping.output import Output
from memex.stats import savings
from memex.stats.report import chart
from memex.text.budget import clip, human_size, plural
from memex.text.secrets import mask_command

Tally = Counter[str]
"""Of conversations, calls, replaced and misses; and in bytes, of before, after, standing and charged."""

_ROWS = 8
_LARGEST = 5
_KEYS = ("conversations", "calls", "before", "after", "standing", "replaced", "misses")
_MEANS = {"tidy": "tidied", "changes": "only what changed", "repeats": "not shown twice", "digest": "digested"}


class Report:
    def __init__(self) -> None:
        self.hosts, self.tools, self.commands, self.means = (defaultdict[str, Tally](Tally) for _ in range(4))
        self.left_alone: list[tuple[int, str, str]] = []
        """The largest, in order: each one's size, call and reason."""
        self.skipped: list[Path] = []
        """Files that were named and are no transcripts."""

    def note_left_alone(self, size: int, output: Output, is_reachable: bool) -> None:
        if len(self.left_alone) == _LARGEST and size <= self.left_alone[-1][0]:
            return
        is_reachable = is_reachable and output.result.means != "none"
        reason = "source or a diff" if output.purpose.exact else "nothing to spare" if is_reachable else "out of reach"
        call = f"{output.call.name} …/{output.name.rpartition('/')[2]}" if output.name else output.command
        row = (size, clip(" ".join(mask_command(call[:1000]).split()), 64), reason)
        self.left_alone = sorted([*self.left_alone, row], reverse=True)[:_LARGEST]

    @property
    def total(self) -> Tally:
        return sum(self.hosts.values(), Tally())

    def as_json(self) -> dict[str, Any]:
        return {**{key: self.total[key] for key in _KEYS}, "net": round(_net(self.total), 4)}

    @property
    def text(self) -> str:
        total = self.total
        if not total["calls"]:
            return "No conversation of Claude Code or Codex with a tool call was found. Give a file, or more --days."
        lines = [
            f"{plural(total['conversations'], 'conversation')}, {plural(total['calls'], 'call')}: "
            f"memex would have made tool output {abs(_net(total)):.1%} {'smaller' if _net(total) >= 0 else 'larger'}.",
            f"  {human_size(total['before']):>9}  was shown",
            f"- {human_size(total['before'] - total['after']):>9}  taken out of {plural(total['replaced'], 'output')}",
            f"+ {human_size(total['standing']):>9}  of memex's standing text",
            f"+ {human_size(total['charged']):>9}  for {plural(total['misses'], 'miss', 'misses')}: "
            "the output again, and one more turn",
        ]
        if len(self.hosts) > 1:
            lines += chart("By host", [(name, t["before"], f"net {_net(t):+.1%}") for name, t in _largest(self.hosts)])
        for title, tallies in (("By tool", self.tools), ("By command", self.commands)):
            rows = [(name, t["before"], f"{1 - t['after'] / t['before']:.0%} less") for name, t in _largest(tallies)]
            lines += chart(title, rows)
        means = [
            (_MEANS[name], t["before"] - t["after"], f"{plural(t['replaced'], 'output')}, {t['misses']} missed")
            for name, t in _largest(self.means)
        ]
        lines += chart("Taken out", means)
        lines += ["", "Largest outputs left alone"] if self.left_alone else []
        lines += [f"  {human_size(size):>9}  {call} ({why})" for size, call, why in self.left_alone]
        lines += ["", f"Skipped, as no transcripts: {', '.join(map(str, self.skipped))}"] if self.skipped else []
        lines += ["", "Tool output is only a part of a conversation's input, so this is not your bill."]
        return "\n".join(lines)


def _net(tally: Tally) -> float:
    return savings.net(tally["before"], tally["after"], tally["standing"], tally["charged"])


def _largest(tallies: dict[str, Tally]) -> list[tuple[str, Tally]]:
    rows = [(name, tally) for name, tally in tallies.items() if name and tally["before"]]
    return sorted(rows, key=lambda row: -row[1]["before"])[:_ROWS]
