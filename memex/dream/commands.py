"""`memex dream`: dreaming, and undoing a dream."""

import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from memex import config, paths
from memex.caller import Caller
from memex.dream import undo as history
from memex.dream.from_hosts import Gathered, Intake
from memex.dream.one_bank import Dream, Dreamt
from memex.dream.settings import DreamSettings
from memex.errors import MemexError, NotFound
from memex.hosts import headless
from memex.memory import checkouts, corpora, dream_runs, indexing
from memex.memory.storage import banks, leaks, local_state, notes, tombstones
from memex.memory.storage.bank_folder import GENERAL, Bank


def dream(
    caller: Caller,
    bank: str | None = None,
    *,
    mechanical_only: bool = False,
    force_rem: bool = False,
    dry_run: bool = False,
    now: float | None = None,
) -> list[Dreamt]:
    """Dream every bank, or the one named. One that fails does not stop the others."""
    settings, now = config.load(DreamSettings), now or notes.now()
    if mechanical_only:
        settings = replace(settings, agent="")
    elif settings.agent:
        headless.launch(settings.agent, settings.agent_model)  # refuses a host that it does not know
    name = f"{time.strftime('%Y-%m-%d-%H%M%S', time.gmtime(now))}-{int(now * 1000) % 1000:03}{os.urandom(1).hex()}"
    with _alone():
        if (own := banks.of_project(caller.project)).exists:
            checkouts.remember(own, caller.project.root)
        gathered, known = Gathered(settings, now), banks.every()
        chosen = [banks.named(bank)] if bank else list(dict.fromkeys([*known, *([] if dry_run else gathered.intakes)]))
        deny_list = leaks.deny_list(known)
        results = []
        for each in chosen:
            # What was forgotten in the general bank may have been typed in any project.
            elsewhere = [other for other in known if other != each and GENERAL in (other.kind, each.kind)]
            stones = [stone for other in elsewhere for stone in tombstones.every(other)]
            intake = gathered.intakes.get(each, Intake())
            results.append(Dream(each, name, now, settings, deny_list, intake, stones, force_rem, dry_run).run())
        if not dry_run:
            gathered.mark_read([result.bank for result in results if result.run.succeeded])
            catch_up(chosen)
    return results


def undo(caller: Caller, bank: str | None = None) -> list[Dreamt]:
    """Take back the last run of `dream`, in every bank that it changed or in the one named."""
    with _alone():
        chosen = [banks.named(bank)] if bank else banks.every()
        landed = {each: last for each in chosen if (last := history.last(each))}
        if not landed:
            raise NotFound("There is no dream to undo. `memex dream status` shows what has run.")
        latest = max(last.name for last in landed.values())
        results = [Dreamt(each, history.undo(each, last)) for each, last in landed.items() if last.name == latest]
        catch_up([result.bank for result in results])
    return results


def has_succeeded() -> bool:
    return any(run.succeeded for bank in banks.every() for run in dream_runs.runs(bank))


def catch_up(changed: Sequence[Bank]) -> None:
    """The index is derived, so trouble with it does not fail a dream that has landed."""
    known = banks.every()
    for bank in changed:
        with suppress(MemexError, OSError):
            bank.pack()
            indexing.catch_up(indexing.audience(bank), known)
            corpora.reindex(bank)


def _alone() -> AbstractContextManager[None]:
    busy = "Another dream is running. Wait for it to end; `memex dream status` shows the last."
    return local_state.alone(paths.private_dir("memory") / "dream.lock", busy, timeout=1)
