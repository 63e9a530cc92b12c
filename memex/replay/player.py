"""Playing one conversation through the hooks' decision."""

from dataclasses import dataclass
from pathlib import Path

from memex import hosts, routing
from memex.hosts.events import Call, Result
from memex.hosts.transcript_breaks import FAILED_EDITS
from memex.replay.misses import View
from memex.replay.report import Report
from memex.session.similar_commands import short_name
from memex.shaping import captured, decision
from memex.shaping.decision import Settings, Shaped
from memex.shaping.markers import Asker
from memex.shaping.output import Output
from memex.shaping.seen import Seen
from memex.shaping.settings import SMALLEST
from memex.stats.savings import TURN_BYTES
from memex.text.budget import size
from memex.text.secrets import mask_command

_ASKER = Asker(ref="r0000000")


@dataclass(frozen=True)
class Answer:
    call: Call
    result: Result
    shown: str
    """What the model got, with the host's line numbers and headings."""
    cwd: Path
    at: float
    is_reachable: bool
    """False where no hook or rewrite could have changed it."""


class Player:
    """A host's module reads its transcript, and calls these methods in the order of events."""

    def __init__(self, platform: str, settings: Settings, report: Report) -> None:
        self._host, self._settings, self._report = hosts.get(platform), settings, report
        self._total = report.hosts[self._host.name]
        self._seen, self._view, self._calls = Seen(), View(), 0

    def user_said(self, text: str) -> None:
        self._view.add(text)

    def history_broke(self, *, is_compaction: bool = False) -> None:
        """From here on, memex may not refer to what came before."""
        self._seen, self._view = Seen(), View() if is_compaction else self._view

    def called(self, arguments: object, replaces: str) -> None:
        """`replaces` are the lines that the call quotes in order to edit them."""
        self._calls, text = self._calls + 1, _strings_in(arguments)
        for missed in self._view.missed(text, replaces, self._calls):
            for tally in (self._total, self._report.means[missed.kind]):
                tally.update(misses=1, charged=TURN_BYTES + size(missed.original))
        self._view.add(text)

    def ended(self, standing: int) -> None:
        if self._calls:
            self._total.update(conversations=1, calls=self._calls, standing=standing)

    def answered(self, answer: Answer) -> None:
        call, result, seen = answer.call, answer.result, self._seen
        output = Output(call, result, answer.cwd, self._host.would_show(self._host.output_cap, result.failed))
        seen.expire(answer.at)
        shaped = None
        if result.means != "none" and output.size > SMALLEST and self._reaches(answer, output):
            shaped = decision.decide(output, self._settings, seen if self._settings.shaping.remembers else None, _ASKER)
        shown = _as_shown(answer, shaped) if shaped else answer.shown
        if call.kind == "edit" and not result.failed:
            seen.add_edit(call.paths, call.written, answer.at)
        elif output.size > SMALLEST and not decision.is_left_alone(output, self._settings):
            text, ref = (shaped.text, _ASKER.ref) if shaped else (result.text, "")
            decision.remember(output, text, ref, seen, answer.at)
        else:
            seen.add(None, 0, answer.at)
        sizes = {"before": size(answer.shown), "after": size(shown)}
        program = short_name(mask_command(call.command[:300])) if call.kind == "shell" else ""
        for tally in (self._total, self._report.tools[call.name], self._report.commands[program]):
            tally.update(sizes)
        if shaped:
            self._view.replace(answer.shown, self._calls, shaped.means)
            self._total.update(replaced=1)
            self._report.means[shaped.means].update(sizes, replaced=1)
        else:
            self._report.note_left_alone(sizes["before"], output, answer.is_reachable)
        self._view.add(shown)
        if answer.shown.startswith(FAILED_EDITS):
            self.history_broke()

    def _reaches(self, answer: Answer, output: Output) -> bool:
        """Where a hook cannot replace output, only what a rewrite captures counts."""
        abilities = self._host.abilities
        if abilities.replace_output or not answer.is_reachable:
            return answer.is_reachable
        return bool(
            captured.rewrite(answer.call, answer.cwd, self._settings, self._seen, "memex", "")
            or (output.size > self._settings.digest.threshold and routing.route(answer.call.command, abilities).command)
        )


def _as_shown(answer: Answer, shaped: Shaped) -> str:
    """The reply inside the host's own line numbers or headings."""
    if answer.result.first_line:
        form = "{:>6}→{}" if "→" in answer.shown[:8] else "{}\t{}"
        return "\n".join(form.format(*pair) for pair in enumerate(shaped.text.split("\n"), shaped.first_line))
    return (
        answer.shown.replace(answer.result.text, shaped.text, 1) if answer.result.text in answer.shown else shaped.text
    )


def _strings_in(value: object) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_strings_in, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""
