"""Playing one conversation through the hooks' decision."""

from collections.abc import Iterable

from memex import hosts, routing
from memex.replay.misses import View
from memex.replay.report import Report
from memex.replay.steps import Answered, Asked, Broken, Said, Step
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

_ASKER = Asker("r0000000")


class Player:
    def __init__(self, platform: str, settings: Settings, report: Report) -> None:
        self._host, self._settings, self._report = hosts.get(platform), settings, report
        self._total = report.hosts[self._host.name]
        self._seen, self._view, self._calls = Seen(), View(), 0

    def play(self, steps: Iterable[Step], standing: int) -> None:
        for step in steps:
            match step:
                case Said(text):
                    self._view.add(text)
                case Asked():
                    self._ask(step)
                case Answered():
                    self._answer(step)
                case Broken(is_compaction):
                    self._seen, self._view = Seen(), View() if is_compaction else self._view
        if self._calls:
            self._total.update(conversations=1, calls=self._calls, standing=standing)

    def _ask(self, step: Asked) -> None:
        self._calls += 1
        for missed in self._view.missed(step.text, step.replaces, self._calls):
            for tally in (self._total, self._report.means[missed.kind]):
                tally.update(misses=1, charged=TURN_BYTES + size(missed.original))
        self._view.add(step.text)

    def _answer(self, step: Answered) -> None:
        call, result, seen = step.call, step.result, self._seen
        output = Output(call, result, step.cwd, self._host.would_show(self._host.output_cap, result.failed))
        seen.expire(step.at)
        shaped = None
        if result.means != "none" and output.size > SMALLEST and self._reaches(step, output):
            shaped = decision.decide(output, self._settings, seen if self._settings.shaping.remembers else None, _ASKER)
        shown = _as_shown(step, shaped) if shaped else step.shown
        if call.kind == "edit" and not result.failed:
            seen.add_edit(call.paths, call.written, step.at)
        elif output.size > SMALLEST and not decision.is_left_alone(output, self._settings):
            decision.remember(
                output, shaped.text if shaped else result.text, _ASKER.ref if shaped else "", seen, step.at
            )
        else:
            seen.add(None, 0, step.at)
        sizes = {"before": size(step.shown), "after": size(shown)}
        program = short_name(mask_command(call.command[:300])) if call.kind == "shell" else ""
        for tally in (self._total, self._report.tools[call.name], self._report.commands[program]):
            tally.update(sizes)
        if shaped:
            self._view.replace(step.shown, self._calls, shaped.means)
            self._total.update(replaced=1)
            self._report.means[shaped.means].update(sizes, replaced=1)
        else:
            self._report.note_left_alone(sizes["before"], output, step.is_reachable)
        self._view.add(shown)

    def _reaches(self, step: Answered, output: Output) -> bool:
        """Where a hook cannot replace output, only what a rewrite captures counts."""
        abilities = self._host.abilities
        if abilities.replace_output or not step.is_reachable:
            return step.is_reachable
        return bool(
            captured.rewrite(step.call, step.cwd, self._settings, self._seen, "memex", "")
            or (output.size > self._settings.digest.threshold and routing.route(step.call.command, abilities).command)
        )


def _as_shown(step: Answered, shaped: Shaped) -> str:
    """The reply inside the host's own line numbers or headings."""
    if step.result.first_line:
        form = "{:>6}→{}" if "→" in step.shown[:8] else "{}\t{}"
        return "\n".join(form.format(*pair) for pair in enumerate(shaped.text.split("\n"), shaped.first_line))
    return step.shown.replace(step.result.text, shaped.text, 1) if step.result.text in step.shown else shaped.text
