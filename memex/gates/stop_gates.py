"""The done, blocked and now gates, as the stop hook and the commands ask them."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memex.caller import Caller
from memex.errors import MemexError
from memex.gates import giving_up, handoffs, snapshot, state
from memex.gates.settings import for_project
from memex.gates.state import Standing
from memex.memory.storage import local_state, usage
from memex.memory.storage.git import Git
from memex.memory.worklog import worktree
from memex.project import Project
from memex.text.budget import clip

_SEARCH_SECONDS = 30 * 60
"""How recent a search must be where it is not known when the turn began."""
_REASONS_BYTES = 1500
_HAND_OFF = "memory remember TEXT --kind handoff"
_START_SECONDS = 2.0
"""A slow repository must not use up the time of the hook that also brings memory."""


class Checked(NamedTuple):
    passed: bool
    text: str


def begin(caller: Caller, reason: str) -> None:
    """Note how a session finds the working tree. It never raises."""
    with suppress(MemexError, OSError):
        settings = for_project(caller.project)
        goes_on = reason == "compact" or (reason == "resume" and state.standing(caller.session))
        if settings.watches_stops and not goes_on:
            local_state.sweep(state.folder())
            tree, now = _tree(caller, _START_SECONDS) if settings.needs_verdict or settings.now else "", time.time()
            state.save_standing(Standing(caller.session, str(caller.project.root), now, began=now, first_tree=tree))


def at_stop(
    caller: Caller, message: Callable[[], str], *, was_held: bool, program: str, has_server: Callable[[], bool]
) -> str:
    """Why the agent must go on, or nothing. A hold that cannot be counted raises, and so is not made."""
    standing = state.standing(caller.session)
    if standing and os.path.isdir(standing.root):
        # An agent that has changed to another project's folder is still judged by the one that it began in.
        at_start = replace(caller, cwd=Path(standing.root))
        caller = caller if at_start.project.id == caller.project.id else at_start
    project, at = caller.project, time.time()
    if not (settings := for_project(project)).watches_stops:
        return ""
    standing = standing or Standing(caller.session, str(project.root), at - _SEARCH_SECONDS)
    # Only a stop that went through, followed by a new turn, resets the count. So it runs out even where a
    # host never says that the agent was held, or another hook keeps holding it.
    if standing.is_released and not was_held:
        standing = standing._replace(holds=0, was_told_to_search=False)
    tree = _tree(caller) if settings.needs_verdict or settings.now else ""
    is_new = tree not in ("", standing.first_tree, standing.settled)
    is_changed = is_new and (standing.first_tree or _has_worked(caller))

    def how(tool: str, command: str) -> str:
        return tool if has_server() else f"`{program} {command}`"

    said, held = [], standing
    if is_changed and settings.needs_verdict and (fault := _fault_in(project.root, tree, settings.judge)):
        said.append(_ask_for_verdict(fault, program, is_last=standing.holds + 1 == settings.holds))
    # A handoff that is written before the work passes would soon be out of date.
    elif is_changed and settings.now and (work := _not_handed_off(project, standing, settings.now_minutes)):
        said.append(_ask_for_handoff(work, how("memex_memory (action handoff)", _HAND_OFF)))
        held = held._replace(reminded_after=handoffs.last(project))
    is_unsearched = settings.blocked and usage.last_search(project.id, caller.session) < standing.turn_began
    if is_unsearched and not standing.was_told_to_search and (claim := giving_up.claim_in(message())):
        said.append(_ask_for_search(claim, how("memex_search", "search QUERY")))
        held = held._replace(was_told_to_search=True)
    if not said or standing.holds >= settings.holds:
        state.save_standing(standing._replace(is_released=True, turn_began=at, settled=tree or standing.settled))
        return ""
    state.save_standing(held._replace(holds=held.holds + 1, is_released=False))
    return "\n\n".join(said)


def done(caller: Caller) -> Checked:
    judge = for_project(caller.project).judge
    if fault := _fault_in(caller.project.root, _tree(caller), judge):
        return Checked(False, f"{fault}\n`memex gate judge` gives a new verdict.")
    return Checked(True, "The judge passed the working tree as it is now.")


def blocked(caller: Caller, message: str | None) -> Checked:
    """Whether `message` may stand. Without one, whether giving up would."""
    if not (claim := "blocked" if message is None else giving_up.claim_in(message)):
        return Checked(True, "That does not claim to be blocked or not to know.")
    if usage.last_search(caller.project.id) > time.time() - _SEARCH_SECONDS:
        return Checked(True, f"Memory and documents were searched in the last {_SEARCH_SECONDS // 60} minutes.")
    return Checked(False, _ask_for_search(claim, "`memex search QUERY`"))


def now(caller: Caller) -> Checked:
    if work := handoffs.work_since(caller.project, handoffs.last(caller.project)):
        return Checked(False, _ask_for_handoff(work, f"`memex {_HAND_OFF}`"))
    return Checked(True, "Nothing has changed since the last handoff.")


def _not_handed_off(project: Project, standing: Standing, minutes: int) -> str:
    """The session's work since the last handoff, unless that is recent or has been the subject of a reminder."""
    handoff = handoffs.last(project)
    is_due = handoff != standing.reminded_after and handoff < max(standing.began, time.time() - minutes * 60)
    return handoffs.work_since(project, max(handoff, standing.began - 1)) if is_due else ""


def _has_worked(caller: Caller) -> bool:
    """For a session whose start was not seen."""
    from memex.recap import recording

    survey = worktree.survey(Git(caller.project.root))
    return bool((survey.has_git and survey.entries) or recording.history(caller).of("edit"))


def _tree(caller: Caller, timeout: float = 120.0) -> str:
    return snapshot.hash_of(snapshot.take(caller.project.root, timeout))


def _fault_in(root: Path, tree: str, judge: str) -> str:
    """Why the last verdict does not let this tree pass, or nothing."""
    if (verdict := state.verdict(root)) is None:
        return "There is no verdict yet."
    if verdict.judge != judge:
        return "The last verdict came from another judge."
    if verdict.tree != tree:
        return "Files have changed since the last verdict."
    return "" if verdict.passed else f"The judge failed this work:\n{clip(verdict.reasons.strip(), _REASONS_BYTES)}"


def _ask_for_search(claim: str, how: str) -> str:
    return (
        f'memex blocked gate: you said "{claim}" without a search of memory and the project\'s documents. '
        f"Look with {how} first. If that finds nothing, say so and stop."
    )


def _ask_for_handoff(work: str, how: str) -> str:
    return (
        f"memex now gate: no handoff covers {work}. "
        f"Say where the work stands, why, and what is next with {how}, then finish."
    )


def _ask_for_verdict(fault: str, program: str, *, is_last: bool) -> str:
    step = f"Run `{program} gate judge` in your own shell, and fix what it reports."
    rest = " If it does not pass, tell the user that the work has no passing verdict." if is_last else ""
    return f"memex done gate: this session changed files, so it needs a passing verdict. {fault}\n{step}{rest}"
