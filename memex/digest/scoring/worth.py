"""What each line is worth before any is chosen, by its words, its place in the log and the size of its family."""

import itertools
import math
from collections import Counter, defaultdict

from memex.digest import clean
from memex.digest.scoring import similar_lines
from memex.digest.scoring.line_roles import Line, Sense
from memex.digest.scoring.steps import Step, steps_of
from memex.digest.scoring.weights import Count, Position, Strength, Worth
from memex_rules.output import Role


class Weighed:
    def __init__(self, lines: list[Line], exit_code: int | None, headings: dict[int, int]) -> None:
        self.lines = lines
        forms = [similar_lines.form(clean.without_job(line.text)) for line in lines]
        keys, outcomes = similar_lines.families(forms), list(map(_outcome, lines))
        self.forms = [f"{form} {outcome}".rstrip() for form, outcome in zip(forms, outcomes, strict=True)]
        self.families = [f"{key} {outcome}".rstrip() for key, outcome in zip(keys, outcomes, strict=True)]
        self.family_sizes: Counter[str] = Counter()
        for line, key in zip(lines, self.families, strict=True):
            self.family_sizes[key] += 1 + line.unread_twins
        steps = steps_of(lines)
        self.headings = _step_titles(lines, steps) | headings
        """For a line, the one that it stands under: its test's name, its file or its step."""
        for index in itertools.chain.from_iterable(step.echo for step in steps):
            # A script that could print an error has not printed one.
            lines[index].sense = Sense(lines[index].sense.role, is_blank=lines[index].sense.is_blank)
        self.worth = [_alone(line, self.family_size(at)) for at, line in enumerate(lines)]

        failed = [step for step in steps if step.verdict is not None]
        seems_failed = exit_code is None and any(line.sense.strength > Strength.STRONG for line in lines)
        self.failed = bool(failed or exit_code or seems_failed)
        last = next((at for at in reversed(range(len(lines))) if lines[at].is_said), len(lines) - 1)
        self.endings = [step.verdict for step in steps if step.verdict is not None] or [last]
        """The last line of each failed step, or of the output: what leads up to it matters, whatever its words."""
        self.firsts: set[int] = set()
        """The first failure of each family."""
        for span, ending in zip([step.lines for step in failed] or [range(len(lines))], self.endings, strict=True):
            self._favour_the_end(span, ending)
            self._favour_firsts(span)
        went_well = {at for step in steps if failed and step.verdict is None for at in step.lines}
        for index, line in enumerate(lines):
            if line.sense.role in (Role.TITLE, Role.OUTCOME):
                self.worth[index] = Worth.TITLE
            elif index in went_well:
                self.worth[index] *= Position.OTHER_STEP
        said = sum(lines[at].is_said for step in failed for at in step.lines if at not in step.echo)
        self.elsewhere = went_well if said >= Count.SELF_EXPLAINING else set()
        """The lines of steps that went well, where those that failed say enough to explain themselves."""
        if not went_well:
            self._favour_opening_and_bulk()

    def family_size(self, index: int) -> int:
        return self.family_sizes[self.families[index]]

    def _favour_the_end(self, step: range, ending: int) -> None:
        """Weigh the lines of a step that failed by how near they are to its end, and raise its name and its end."""
        lines, worth = self.lines, self.worth
        for index in range(ending + 1, step.stop):
            worth[index] *= Position.OTHER_STEP if lines[step.start].starts_step else Position.AFTER_ENDING
        distance = 0.0
        for index in range(ending, step.start - 1, -1):
            distance += min(1, worth[index] / Position.WORTH_OF_A_WHOLE_LINE)
            worth[index] *= blend(Position.FAR_FROM_ENDING, math.exp(-distance / Position.FADING_LINES))
        if lines[step.start].starts_step:
            name = next((at for at in step if lines[at].is_said and lines[at].sense.role is not Role.NOISE), ending)
            if lines[name].bare.removeprefix("$ ") not in lines[ending].text:
                worth[name] = max(worth[name], Worth.STEP_NAME)
        if lines[ending].is_said:
            worth[ending] = max(worth[ending], Worth.ENDING)

    def _favour_firsts(self, step: range) -> None:
        """Of failures that are alike, the first is the likeliest cause."""
        kin = defaultdict(list)
        for index in step:
            key, sense = self.families[index], self.lines[index].sense
            if sense.strength >= Strength.FAILING:
                kin[key].append(index)
            # A closing list of failures has one opening word and many families, and its first entry leads them all.
            if sense.strength > Strength.STRONG and (opening := key.partition(" ")[0]).isalpha():
                kin[opening].append(index)
        bests = {members[0]: max(self.worth[at] for at in members) for members in kin.values() if len(members) > 1}
        for first, best in bests.items():
            self.worth[first] = best * Position.FIRST_OF_FAMILY
        self.firsts.update(members[0] for members in kin.values())

    def _favour_opening_and_bulk(self) -> None:
        """Show how the output starts, and one of each kind of line that makes up much of it or has a bad status."""
        sizes, worth = self.family_sizes, self.worth
        said = [index for index, line in enumerate(self.lines) if line.is_said]
        for rank, index in enumerate(said[: 0 if self.failed else Count.OPENING]):
            worth[index] = max(worth[index], Worth.OPENING * Position.OPENING_FADE**rank)
        least = max(Count.COMMON, sizes.total() * Worth.BULK_SHARE)
        for key, index in {self.families[index]: index for index in reversed(said)}.items():
            if sizes[key] > least or similar_lines.is_bad(key):
                worth[index] = max(worth[index], Worth.BULK_AFTER_FAILURE if self.failed else Worth.BULK)


def blend(least: float, share: float) -> float:
    """From `least` to 1, as `share` goes from 0 to 1."""
    return least + (1 - least) * share


def _step_titles(lines: list[Line], steps: list[Step]) -> dict[int, int]:
    """After the first failed step, a line without its step's title would be read as that step's."""
    titles: dict[int, int] = {}
    for step in list(itertools.dropwhile(lambda step: step.verdict is None, steps))[1:]:
        if lines[step.lines.start].starts_step and (said := [at for at in step.lines if lines[at].is_said]):
            titles |= dict.fromkeys(said[1:], said[0])
    return titles


def _outcome(line: Line) -> str:
    """What keeps a line out of a family: "3 failed" is not like "0 failed", nor a retried attempt like the last."""
    role, strength, word, _, _ = line.sense
    mark = "!" if strength >= Strength.FAILING else "~" if role is Role.NOISE else "+" if role is Role.PASSED else ""
    return f"{mark}{word} {similar_lines.outcome(line.text)}".strip()


def _alone(line: Line, family_size: int) -> float:
    role, strength, _, has_place, _ = line.sense
    if not line.is_said:
        return 0
    if role in Worth.FIXED_BY_ROLE:
        return Worth.FIXED_BY_ROLE[role]
    if has_place:
        strength = strength + Worth.PLACE_BONUS if strength > Strength.FAINT else max(strength, Worth.PLACE)
    if role is Role.SUMMARY and strength >= Strength.FAILING:
        return Worth.FAILED_SUMMARY
    return max(strength, Worth.LEAST_BY_ROLE.get(role, 0), Worth.RARE / math.sqrt(family_size))
