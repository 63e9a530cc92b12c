"""What the stop gates say, and the limits that keep them from saying it for ever. Pure."""

from typing import NamedTuple

from memex.gates.settings import GateSettings
from memex.gates.state import Standing, Verdict
from memex.text.budget import clip

_REASONS_BYTES = 1500


class Facts(NamedTuple):
    """What was found at a stop. A gate that is off leaves its fields as they are."""

    at: float
    tree: str = ""
    unjudged: str = ""
    """Why the verdict will not do, if the session needs one."""
    unsearched: str = ""
    """The words in which the agent gave up, if it has not searched."""
    moved_on: str = ""
    """The work that NOW.md does not cover."""
    handoff: float = 0.0


def fault_in(verdict: Verdict | None, tree: str, judge: str) -> str:
    """Why `verdict` does not let this tree pass, or nothing."""
    if verdict is None:
        return "There is no verdict yet."
    if verdict.judge != judge:
        return "The last verdict came from another judge."
    if verdict.tree != tree:
        return "Files have changed since the last verdict."
    return "" if verdict.passed else f"The judge failed this work:\n{clip(verdict.reasons.strip(), _REASONS_BYTES)}"


def decide(
    standing: Standing, facts: Facts, settings: GateSettings, *, was_held: bool, program: str, shell: bool
) -> tuple[Standing, str]:
    """The session's new standing, and why the agent must go on; nothing if it may stop.

    Only a stop that went through, followed by a new turn, resets the count. So it runs out even where a
    host never says that the agent was held, or another hook keeps holding it.
    """
    if standing.is_released and not was_held:
        standing = standing._replace(holds=0, was_told_to_search=False)
    said = []
    if facts.unjudged:
        said.append(_ask_for_verdict(facts.unjudged, program, is_last=standing.holds + 1 == settings.holds))
    if facts.unsearched and not standing.was_told_to_search:
        said.append(ask_for_search(facts.unsearched, f"`{program} search QUERY`" if shell else "memex_search"))
    # A handoff that is written before the work passes would soon be out of date.
    reminds = facts.moved_on and facts.handoff != standing.reminded_after and not facts.unjudged
    if reminds:
        how = f"`{program} memory remember TEXT --kind handoff`" if shell else "memex_memory (action handoff)"
        said.append(ask_for_handoff(facts.moved_on, how))
    if not said or standing.holds >= settings.holds:
        return standing._replace(is_released=True, turn_began=facts.at, settled=facts.tree or standing.settled), ""
    held = standing._replace(
        holds=standing.holds + 1,
        is_released=False,
        was_told_to_search=standing.was_told_to_search or bool(facts.unsearched),
        reminded_after=facts.handoff if reminds else standing.reminded_after,
    )
    return held, "\n\n".join(said)


def ask_for_search(claim: str, how: str) -> str:
    return (
        f'memex blocked gate: you said "{claim}" without a search of memory and the project\'s documents. '
        f"Look with {how} first. If that finds nothing, say so and stop."
    )


def ask_for_handoff(work: str, how: str) -> str:
    return (
        f"memex now gate: no handoff covers {work}. "
        f"Say where the work stands, why, and what is next with {how}, then finish."
    )


def _ask_for_verdict(fault: str, program: str, *, is_last: bool) -> str:
    step = f"Run `{program} gate judge` in your own shell, and fix what it reports."
    rest = " If it does not pass, tell the user that the work has no passing verdict." if is_last else ""
    return f"memex done gate: this session changed files, so it needs a passing verdict. {fault}\n{step}{rest}"
