"""Acting on the decision: keep the original under a ref, count the saving, and remember what was shown."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memex import files, housekeeping
from memex.caller import Caller
from memex.errors import StorageError
from memex.shaping import decision
from memex.shaping.decision import Asker, Settings, Shaped
from memex.shaping.output import Output
from memex.shaping.seen import Seen
from memex.stats import usage
from memex.store import refs, runs


@dataclass(frozen=True)
class Kept:
    shaped: Shaped
    ref: str


def shape(caller: Caller, output: Output, settings: Settings, seen: Seen | None, asker: Asker) -> Kept | None:
    """None leaves the output as it is, as when its original cannot be kept."""
    shaped = decision.decide(output, settings, seen, asker)
    return Kept(shaped, asker.ref) if shaped and keep(caller, output, asker.ref) else None


def note_shown(output: Output, shown: str, ref: str, seen: Seen | None) -> None:
    if seen:
        if not ref and (missed := decision.asks_again(output, seen)):
            usage.note_rerun(missed.referred)
        decision.remember(output, shown, ref, seen, time.time())


def new_ref() -> str:
    """Nothing is stored under it until `keep`."""
    return refs.allocate(refs.RUN, lambda _: None)


def keep(caller: Caller, output: Output, ref: str) -> bool:
    run = None
    try:
        run = runs.start(caller.project.id, output.command, source=output.name, ref=ref)
        with output.open() as original, files.create_private(run.stdout) as kept:
            shutil.copyfileobj(original, kept)
        runs.finish(run, output.result.exit_code)
    except (OSError, StorageError):
        if run:
            shutil.rmtree(run.folder, ignore_errors=True)
        return False
    return True


def count(caller: Caller, output: Output, shaped: Shaped, ref: str) -> None:
    is_digest = shaped.means == "digest"
    if is_digest or shaped.means == "changes":
        # A command that no rule names was dismissed before it ran, so a re-run of it shows only now.
        usage.note_command(caller, output.call.command)
    shown = output.result.shown
    usage.note_digest(caller, output.command, ref, shaped.text, output.size, would_show=shown, lossless=not is_digest)
    housekeeping.expire_logs_if_due()


def locator(caller: Caller, cwd: Path) -> Callable[[str], Path | None]:
    """Finds a file that a search names, if it is in the project and the host lets the agent read it."""

    def locate(name: str) -> Path | None:
        with suppress(OSError, ValueError):
            file = (cwd / name).resolve()
            if file.is_relative_to(caller.project.root) and not caller.permissions.read(file):
                return file
        return None

    return locate
