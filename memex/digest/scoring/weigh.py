"""What each line is worth, given where it stands in the log and how common its like are."""

import itertools
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from memex.digest import clean
from memex.digest.scoring import families
from memex.digest.scoring.judge import Line, Sense
from memex.digest.scoring.steps import Step, steps_of
from memex.digest.scoring.weights import Drag, Position, Strength, Worth
from memex_rules.output import Role

_LETTERS = re.compile(r"[^\W\d_]{3,}")
_FEW = 12


@dataclass
class Weighed:
    lines: list[Line]
    forms: list[str]
    families: list[str]
    family_sizes: Counter[str]
    worth: list[float]
    endings: list[int]
    """The last line of each failed step, or of the output: what leads up to it matters, whatever its words."""
    firsts: set[int]
    """The first failure of each family."""
    causes: set[int]
    """In each failed step, the first failure."""
    failed: bool
    elsewhere: list[bool]
    """Whether each line is in a step that went well, while one that did not says enough to explain itself."""
    headings: dict[int, int]
    """For a line, the one that it stands under: its test's name, its file or its step."""


def weigh(lines: list[Line], exit_code: int | None, headings: dict[int, int]) -> Weighed:
    forms = [families.form(clean.without_job(line.text)) for line in lines]
    keys = families.families(forms)
    for index, line in enumerate(lines):
        if outcome := _outcome(line):
            forms[index], keys[index] = f"{forms[index]} {outcome}", f"{keys[index]} {outcome}"
    sizes: Counter[str] = Counter()
    for line, key in zip(lines, keys, strict=True):
        sizes[key] += 1 + line.unread_twins
    red_is_rare = sum(line.is_red for line in lines) < Worth.MOST_RED * len(lines)
    worth = [_alone(line, sizes[key], red_is_rare) for line, key in zip(lines, keys, strict=True)]

    steps = steps_of(lines)
    for index in itertools.chain.from_iterable(step.echo for step in steps):
        # A script that could print an error has not printed one.
        lines[index].sense = lines[index].sense._replace(strength=0.0)
        worth[index] = min(worth[index], Worth.DULL if lines[index].indent else Worth.SCRIPT)
    for step in steps:
        if len(step.echo) > 1 and lines[step.echo[0]].text.endswith(lines[step.echo[1]].text):
            lines[step.echo[1]].sense, worth[step.echo[1]] = Sense(Role.NOISE), Worth.NOISE
    endings = {step.lines: step.verdict for step in steps if step.verdict is not None}
    failed = bool(endings or exit_code) or (
        exit_code is None and any(ln.sense.strength > Strength.STRONG for ln in lines)
    )
    spans = [step.lines for step in steps] if endings else [range(len(lines))]
    if not endings:
        endings = {spans[0]: next((at for at in reversed(spans[0]) if lines[at].is_said), len(lines) - 1)}
    for span, following in zip(spans, [*spans[1:], None], strict=True):
        if span in endings:
            _place(lines, worth, span, endings[span])
        else:
            for index in span:
                worth[index] *= Position.STEP_BEFORE if following in endings else Position.OTHER_STEP
    firsts = {first for span in endings for first in _favour_firsts(lines, keys, worth, span)}
    causes = {next((at for at in span if _states_a_failure(lines[at])), ending) for span, ending in endings.items()}
    for index, line in enumerate(lines):
        if line.sense.role in (Role.TITLE, Role.OUTCOME):
            worth[index] = Worth.TITLE
    if len(spans) == 1:
        _keep_bearings(lines, keys, sizes, worth, failed)
    output = [lines[at] for step in steps if step.lines in endings for at in step.lines if at not in step.echo]
    is_explained = sum(line.is_said for line in output) >= _FEW
    elsewhere = [is_explained and span not in endings for span in spans for _ in span]
    return Weighed(
        lines,
        forms,
        keys,
        sizes,
        worth,
        list(endings.values()),
        firsts,
        causes,
        failed,
        elsewhere,
        _step_titles(lines, steps) | headings,
    )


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
    return f"{mark}{word} {families.outcome(line.text)}".strip()


def _states_a_failure(line: Line) -> bool:
    """More than a banner such as `FAILURES`."""
    return (
        line.sense.strength > Strength.STRONG
        and line.sense.role is not Role.DETAIL
        and len(_LETTERS.findall(line.text)) > 2
    )


def _alone(line: Line, family_size: int, red_is_rare: bool) -> float:
    role, strength, _, has_place, _ = line.sense
    if not line.is_said:
        return 0.0
    if role in (Role.NOISE, Role.ASIDE, Role.CLEANUP):
        return Worth.NOISE
    if role in (Role.PASSED, Role.LIBRARY):
        return Worth.DULL
    if role is Role.RETRY:
        return Worth.RETRY
    if line.is_red and red_is_rare:
        strength = max(min(Strength.BY_RULE, strength + Worth.RED_BONUS), Strength.NOTABLE)
    if strength < Strength.FAILING:
        strength /= 1 + Drag.FAMILY_SIZE * math.log(family_size)
    if has_place:
        strength = strength + Worth.PLACE_BONUS if strength > Strength.FAINT else max(strength, Worth.PLACE)
    if role is Role.SUMMARY and strength >= Strength.FAILING:
        return Worth.FAILED_SUMMARY
    return max(strength, Worth.BY_ROLE.get(role, 0) if role else 0, Worth.RARE / math.sqrt(family_size))


def _place(lines: list[Line], worth: list[float], step: range, ending: int) -> None:
    """Weigh the lines of a step that failed by how near they are to its end."""
    for index in range(ending + 1, step.stop):
        worth[index] *= Position.OTHER_STEP if lines[step.start].starts_step else Position.AFTER_ENDING
    distance = 0.0
    for index in range(ending, step.start - 1, -1):
        distance += min(1, worth[index] * 5)
        worth[index] *= blend(Position.FAR_FROM_ENDING, math.exp(-distance / Position.FADING_LINES))
    first_cause = next((at for at in step if _states_a_failure(lines[at])), None)
    if first_cause is not None:
        worth[first_cause] += Worth.FIRST_CAUSE_BONUS
    if lines[step.start].starts_step:
        name = next((at for at in step if lines[at].is_said and lines[at].sense.role is not Role.NOISE), ending)
        if lines[name].bare.removeprefix("$ ") not in lines[ending].text:
            worth[name] = max(worth[name], Worth.STEP_NAME)
    if lines[ending].is_said:
        worth[ending] = max(worth[ending], Worth.ENDING)


def _favour_firsts(lines: list[Line], keys: list[str], worth: list[float], step: range) -> list[int]:
    """Of failures that are alike, the first is the likeliest cause, and the commonest message the most typical."""
    kin = defaultdict(list)
    for index in step:
        if lines[index].sense.strength >= Strength.FAILING or lines[index].sense.role is Role.DETAIL:
            kin[keys[index]].append(index)
        # A closing list of failures has one opening word and many families, and its first entry leads them all.
        if _states_a_failure(lines[index]) and (opening := keys[index].partition(" ")[0]).isalpha():
            kin[opening].append(index)
    bests = [max(worth[index] for index in members) for members in kin.values()]
    for members, best in zip(kin.values(), bests, strict=True):
        messages = [lines[index].text.partition(": ")[2] for index in members]
        commonest, count = Counter(messages).most_common(1)[0]
        if count >= 3:
            typical = members[messages.index(commonest)]
            worth[typical] = max(worth[typical], best * Position.TYPICAL_OF_FAMILY)
        worth[members[0]] = max(worth[members[0]], best * (Position.FIRST_OF_FAMILY if len(members) > 1 else 1))
    return [members[0] for members in kin.values()]


def _keep_bearings(lines: list[Line], keys: list[str], sizes: Counter[str], worth: list[float], failed: bool) -> None:
    """Show how the output starts, and one of each kind of line that makes up much of it or has a bad status."""
    said = [index for index, line in enumerate(lines) if line.is_said]
    for rank, index in enumerate(said[: 2 if failed else 60]):
        if not rank or sizes[keys[index]] < 30:
            opening = Worth.BEARINGS_AFTER_FAILURE if failed else Worth.OPENING
            worth[index] = max(worth[index], opening * Position.OPENING_FADE**rank)
    bulk = {key for key, size in sizes.most_common(6) if size > max(10, sizes.total() / 20)}
    bulk |= {key for key in sizes if families.is_bad(key)}
    for index in said:
        if keys[index] in bulk:
            bulk.remove(keys[index])
            worth[index] = max(worth[index], Worth.BEARINGS_AFTER_FAILURE if failed else Worth.BULK)
