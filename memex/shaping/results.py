"""Acting on the decision: keeping the original under a ref, and counting the saving."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memex import housekeeping
from memex.caller import Caller
from memex.errors import StorageError
from memex.shaping import decision
from memex.shaping.decision import Settings, Shaped
from memex.shaping.markers import Asker
from memex.shaping.output import Output
from memex.shaping.seen import Seen
from memex.stats import counting
from memex.store import runs


def shape(caller: Caller, output: Output, settings: Settings, seen: Seen | None, asker: Asker) -> Shaped | None:
    """None leaves the output as it is, as when its original cannot be kept."""
    shaped = decision.decide(output, settings, seen, asker)
    return shaped if shaped and keep(caller, output, asker.ref) else None


def keep(caller: Caller, output: Output, ref: str) -> bool:
    try:
        with output.open() as original:
            runs.store(caller.project.id, output.command, original, output.result.exit_code, ref, output.name)
    except (OSError, StorageError):
        return False
    return True


def count(caller: Caller, output: Output, shaped: Shaped, ref: str) -> None:
    is_digest = shaped.means == "digest"
    if is_digest or shaped.means == "changes":
        # A command that no rule names was dismissed before it ran, so a re-run of it shows only now.
        counting.note_command(caller, output.call.command)
    shown = output.result.shown
    counting.note_digest(
        caller, output.command, ref, shaped.text, output.size, would_show=shown, lossless=not is_digest
    )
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
