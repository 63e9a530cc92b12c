"""`memex dream`: dreaming, and undoing a dream."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from memex import config, files, paths
from memex.caller import Caller
from memex.dream import agent
from memex.dream import undo as history
from memex.dream.intake import Gathered
from memex.dream.one_bank import Dream, Dreamt, Intake
from memex.dream.settings import DreamSettings
from memex.errors import MemexError, NotFound, Refused, StorageError
from memex.memory import checkouts, corpora, dream_runs, indexing
from memex.memory.storage import banks, leaks, notes, tombstones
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
    judge = None if mechanical_only else agent.configured(settings)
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
            one = Dream(each, name, now, settings, deny_list, intake, judge, stones, force_rem, dry_run)
            results.append(_attempt(one))
        if not dry_run:
            gathered.mark_read([result.bank for result in results if result.run.succeeded])
            catch_up(chosen)
    return results


def undo(caller: Caller, bank: str | None = None) -> list[Dreamt]:
    """Take back the last run of `dream`, in every bank that it changed or in the one named."""
    with _alone():
        landed = {each: last for each in _chosen(bank) if (last := history.last(_settled(each)))}
        if not landed:
            raise NotFound("There is no dream to undo. `memex dream status` shows what has run.")
        latest = max(last.name for last in landed.values())
        results = [Dreamt(each, history.undo(each, last)) for each, last in landed.items() if last.name == latest]
        catch_up([result.bank for result in results])
    return results


def has_succeeded() -> bool:
    return any(run.succeeded for bank in banks.every() for run in dream_runs.runs(bank))


def _attempt(one: Dream) -> Dreamt:
    try:
        return one.run()
    except (MemexError, OSError) as error:
        run = dream_runs.Run(one.now, dream_runs.FAILED, str(error).rstrip("."))
        with suppress(OSError):
            dream_runs.record(one.bank, run)
        return Dreamt(one.bank, run)


def catch_up(changed: Sequence[Bank]) -> None:
    """The index is derived, so trouble with it does not fail a dream that has landed."""
    known = banks.every()
    for bank in changed:
        with suppress(MemexError, OSError):
            bank.pack()
            indexing.catch_up(indexing.audience(bank), known)
            corpora.reindex(bank)


def _chosen(bank: str | None) -> list[Bank]:
    return [banks.named(bank)] if bank else banks.every()


def _settled(bank: Bank) -> Bank:
    """Taking the lock finishes a landing that was cut off, and a commit mends the history."""
    with bank.locked():
        bank.try_commit("Keep what was pending")
        return bank


@contextmanager
def _alone() -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(files.locked(paths.private_dir("memory") / "dream.lock", timeout=1))
        except StorageError:
            raise Refused(
                "Another dream is running. Wait for it to end; `memex dream status` shows the last."
            ) from None
        yield
