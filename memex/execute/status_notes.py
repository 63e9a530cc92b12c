"""What the first line of a reply says beside the exit status."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from memex.caller import Caller
from memex.execute import refusals
from memex.execute.confinement import Confinement
from memex.execute.log import Log
from memex.execute.settings import MIB
from memex.text.budget import clip, plural
from memex_sandbox import Job, Limits, Outcome


def for_run(
    caller: Caller, code: str, job: Job, outcome: Outcome, confinement: Confinement, log: Log, left: Sequence[Path]
) -> Iterator[str]:
    """Some may be empty. `left` is where the new entries of a private /tmp are now."""

    def named(paths: Sequence[Path]) -> str:
        return ", ".join(os.path.relpath(path, confinement.root) for path in paths)

    yield from (confinement.why_unconfined, _why_stopped(outcome, job.limits))
    if aside := outcome.set_aside:
        moved = f"new settings or hooks would run outside the sandbox, so they are now {named(aside[:8])}"
        yield f"{moved}; the user can rename them back"
    if changed := [path for path in confinement.changed() if not any(path in each.parents for each in aside)]:
        yield f"{named(changed[:3])} changed, which the sandbox could not prevent; tell the user"
    if outcome.removed:
        yield f"the sandbox removed {named(outcome.removed[:1])}: it would redirect git's settings; tell the user"
    if left:
        names = clip(left[0].name, 40) + (f" and {len(left) - 1} more" if left[1:] else "")
        yield f"the sandbox's /tmp is private: later code finds {names} there, the host's tools in {left[0].parent}"
    out, err = log.ends
    printed = [ends.joined().decode(errors="replace") for ends in log.ends]
    said = refusals.Said(code, job.cwd, printed[0], printed[1], failed=outcome.exit_code != 0)
    yield refusals.explain(confinement, said)
    yield refusals.withheld_variables(caller, said)
    if out.lines > 1 and err.lines:
        # The reply shows stderr last, so an error would seem to follow the last line of stdout.
        yield f"stderr's {plural(err.lines, 'line')} after stdout"


def _why_stopped(outcome: Outcome, limits: Limits) -> str:
    match outcome.stopped:
        case "time":
            return f"timed out after {limits.seconds:g} s; raise timeout for more"
        case "output":
            return f"stopped: output passed the log limit of {limits.output / MIB:g} MiB ([run] log_mb)"
        case "memory":
            return f"stopped: memory passed the limit of {limits.memory / MIB:g} MiB ([run] memory_mb)"
        case "processes":
            return f"stopped: over the limit of {limits.processes} processes ([run] processes)"
        case "cancel":
            return "cancelled"
    return "background processes were ended; start lasting ones in the host's shell" if outcome.lingered else ""
