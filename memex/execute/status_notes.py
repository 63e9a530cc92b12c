"""What the first line of a reply says beside the exit status."""

import os
from collections.abc import Sequence
from pathlib import Path

from memex.access import secret_variables
from memex.caller import Caller
from memex.execute import refusals
from memex.execute.confinement import Confinement
from memex.execute.log import Log
from memex.execute.settings import MIB
from memex.text.budget import clip, plural
from memex_sandbox import Job, Limits, Outcome


def for_run(
    caller: Caller, code: str, job: Job, outcome: Outcome, confinement: Confinement, log: Log, left: Sequence[Path]
) -> str:
    """`left` is where the new entries of a private /tmp are now."""
    out, err = (ends.joined().decode(errors="replace") for ends in log.ends)
    said = refusals.Said(code, job.cwd, out, err, failed=outcome.exit_code != 0)
    notes = [
        confinement.why_unconfined,
        _why_stopped(outcome, job.limits),
        _set_aside(outcome.set_aside, confinement.root),
        _tampering(confinement, outcome.set_aside),
        _undone(outcome.removed, confinement.root),
        _private_tmp(left),
        refusals.explain(confinement, said),
        refusals.withheld_variables(secret_variables.for_caller(caller), caller.permissions, said),
        _out_of_order(log),
    ]
    return "; ".join(filter(None, notes))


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


def _out_of_order(log: Log) -> str:
    """Without this, an error seems to belong to the last thing that stdout tells of."""
    out, err = (ends.lines for ends in log.ends)
    return f"stderr's {plural(err, 'line')} after stdout" if out > 1 and err else ""


def _private_tmp(left: Sequence[Path]) -> str:
    if not left:
        return ""
    more = f" and {len(left) - 1} more" if left[1:] else ""
    names = f"{clip(left[0].name, 40)}{more}"
    return f"the sandbox's /tmp is private: later code finds {names} there, the host's tools in {left[0].parent}"


def _undone(removed: Sequence[Path], root: Path) -> str:
    if not removed:
        return ""
    return f"the sandbox removed {os.path.relpath(removed[0], root)}: it would redirect git's settings; tell the user"


def _set_aside(paths: Sequence[Path], root: Path) -> str:
    if not paths:
        return ""
    names = ", ".join(os.path.relpath(path, root) for path in paths[:8])
    return (
        f"new settings or hooks would run outside the sandbox, so they are now {names}; the user can rename them back"
    )


def _tampering(confinement: Confinement, set_aside: Sequence[Path]) -> str:
    changed = [path for path in confinement.changed() if not any(path in aside.parents for aside in set_aside)]
    names = ", ".join(os.path.relpath(path, confinement.root) for path in changed[:3])
    return f"{names} changed, which the sandbox could not prevent; tell the user" if changed else ""
