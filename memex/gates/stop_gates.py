"""The gates, as hooks and commands ask them. The judge, which is slow to import, is in `judge`."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memex.caller import Caller
from memex.errors import MemexError
from memex.gates import snapshot, state, stopping
from memex.gates.settings import GateSettings, for_project
from memex.gates.state import Standing
from memex.memory.storage import usage
from memex.memory.storage.git import Git
from memex.memory.worklog import worktree

_SEARCH_SECONDS = 30 * 60
"""How recent a search must be where it is not known when the turn began."""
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
            state.sweep()
            tree, now = _tree(caller, _START_SECONDS) if settings.needs_verdict or settings.now else "", time.time()
            state.save_standing(Standing(caller.session, str(caller.project.root), now, began=now, first_tree=tree))


def at_stop(
    caller: Caller, message: Callable[[], str], *, was_held: bool, program: str, has_server: Callable[[], bool]
) -> str:
    """Why the agent must go on, or nothing. A hold that cannot be counted raises, and so is not made."""
    standing = state.standing(caller.session)
    if standing and os.path.isdir(standing.root):
        # Changing to a folder of another project is no way out.
        at_start = replace(caller, cwd=Path(standing.root))
        caller = caller if at_start.project.id == caller.project.id else at_start
    settings = for_project(caller.project)
    if not settings.watches_stops:
        return ""
    standing = standing or Standing(caller.session, str(caller.project.root), time.time() - _SEARCH_SECONDS)
    facts = _gather(caller, standing, settings, message)
    shell = not (facts.unsearched or facts.moved_on) or not has_server()
    standing, reason = stopping.decide(standing, facts, settings, was_held=was_held, program=program, shell=shell)
    state.save_standing(standing)
    return reason


def done(caller: Caller) -> Checked:
    judge = for_project(caller.project).judge
    if fault := stopping.fault_in(state.verdict(caller.project.root), _tree(caller), judge):
        return Checked(False, f"{fault}\n`memex gate judge` gives a new verdict.")
    return Checked(True, "The judge passed the working tree as it is now.")


def blocked(caller: Caller, message: str | None) -> Checked:
    """Whether `message` may stand. Without one, whether giving up would."""
    from memex.gates import giving_up

    if not (claim := "blocked" if message is None else giving_up.claim_in(message)):
        return Checked(True, "That does not claim to be blocked or not to know.")
    if usage.last_search(caller.project.id) > time.time() - _SEARCH_SECONDS:
        return Checked(True, f"Memory and documents were searched in the last {_SEARCH_SECONDS // 60} minutes.")
    return Checked(False, stopping.ask_for_search(claim, "`memex search QUERY`"))


def now(caller: Caller) -> Checked:
    from memex.gates import handoffs

    if work := handoffs.work_since(caller.project, handoffs.last(caller.project)):
        return Checked(False, stopping.ask_for_handoff(work, "`memex memory remember TEXT --kind handoff`"))
    return Checked(True, "Nothing has changed since the last handoff.")


def _gather(caller: Caller, standing: Standing, settings: GateSettings, message: Callable[[], str]) -> stopping.Facts:
    from memex.gates import giving_up, handoffs

    project, facts = caller.project, stopping.Facts(time.time())
    if settings.blocked and usage.last_search(project.id, caller.session) < standing.turn_began:
        facts = facts._replace(unsearched=giving_up.claim_in(message()))
    if not (settings.needs_verdict or settings.now):
        return facts
    facts = facts._replace(tree=_tree(caller))
    if facts.tree in (standing.first_tree, standing.settled) or not (standing.first_tree or _has_worked(caller)):
        return facts
    if settings.needs_verdict:
        facts = facts._replace(unjudged=stopping.fault_in(state.verdict(project.root), facts.tree, settings.judge))
    if settings.now and (handoff := handoffs.last(project)) < max(standing.began, facts.at - settings.now_minutes * 60):
        facts = facts._replace(moved_on=handoffs.work_since(project, max(handoff, standing.began - 1)), handoff=handoff)
    return facts


def _has_worked(caller: Caller) -> bool:
    """For a session whose start was not seen."""
    from memex.recap import recording

    survey = worktree.survey(Git(caller.project.root))
    return bool((survey.has_git and survey.entries) or recording.history(caller).of("edit"))


def _tree(caller: Caller, timeout: float = 120.0) -> str:
    return snapshot.hash_of(snapshot.take(caller.project.root, timeout))
