"""Sending a command's output through `memex digest` while the command stays word for word.

Nothing here uses `$(…)` or `>(…)`, which some hosts refuse, or `rm`, which many users deny.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from memex.shell import Segment

_PRELUDE = Path(__file__).with_name("capture.sh")
# These take over the shell's descriptors, exit or jobs, or change how its later lines are parsed.
_UNWRAPPABLE = {"exec", "trap", "wait", "jobs", "coproc", "alias", "shopt", "setopt"}
_MAY_EXIT = {"exit", "return", "set", "source", ".", "eval"}
_INERT = re.compile(r"""\\.|'[^']*'|"(?:[^"\\`(]|\\.)*+"|&&|\d?>&\d""")
_NOT_A_FLAT_LIST = re.compile(r"""[&#(){}`!'"\n\\]|<<|;\s*$|\b(done|fi|esac|eval)\b""")


def rewrite(
    command: str,
    parts: Sequence[Segment],
    floods: Sequence[Segment],
    program: str,
    *,
    fresh_shell: bool = False,
    shows_source: bool = False,
) -> str | None:
    """None if `command` would not mean the same inside a wrapper, or its source would be digested too."""
    names, label = _names(parts), _label(floods[0])
    if names & _UNWRAPPABLE or command.rstrip().endswith("\\") or "$!" in command:
        return None
    bare, last = _INERT.sub("x", command), parts[-1]
    # Then whatever is added at the end applies to the flood, and to nothing else.
    flood_is_last = (
        list(floods) == [last]
        and not _NOT_A_FLAT_LIST.search(bare)
        and not (last.wrappers and any(part.wrappers[:1] == last.wrappers[:1] for part in parts[:-1]))
    )
    merge = " 2>&1" if last.stderr == "screen" else ""
    if fresh_shell and flood_is_last and "|" not in bare:
        return f"set -o pipefail; {command}{merge} | {digest_stage(program)} {label}"
    if not shows_source:
        writer = f'{{ {command}\n}} >>"$_mx" 2>&1'
    elif flood_is_last:
        writer = f'{{ {command} >&9{merge} 9>&-\n}} 9>>"$_mx"'
    else:
        return None
    digest = f"{shlex.quote(program)} digest --command={label}"
    return _through_fifo(writer, digest, may_exit=bool(names & _MAY_EXIT) or "${" in command)


def with_prelude(command: str, parts: Sequence[Segment], program: str, threshold: int, reader: str = "-") -> str | None:
    """The form for a host with `plain_lists`. None if `command` could displace the script's trap or descriptor."""
    sourced = [" ".join(part.args[:1]) for part in parts if part.program in ("source", ".")]
    if _names(parts) & {*_UNWRAPPABLE, "eval"} or not all(file.endswith(("activate", "env")) for file in sourced):
        return None
    return f"{shlex.join(['.', str(_PRELUDE), program, str(threshold), reader])}; {command}"


def digest_stage(program: str) -> str:
    """How the short form's last stage starts. Words after it can neither run nor read, so it is safe to allow.

    It is `sh -c` because Claude Code asks for approval of any `{ … }` or `( … )`.
    """
    return shlex.join(["sh", "-c", f'{shlex.quote(program)} digest --command="$0" || cat'])


def _names(parts: Sequence[Segment]) -> set[str]:
    return {(*part.wrapper_names, part.program)[0] for part in parts}


def _label(flood: Segment) -> str:
    return shlex.quote(re.sub(r"[^\w ./=:@,+-]", "", " ".join(flood.argv), flags=re.ASCII)[:80].strip())


def _through_fifo(writer: str, digest: str, *, may_exit: bool) -> str:
    """The command runs in the agent's own shell, so `cd` and variables last, and the digest runs beside it.

    A file in place of the FIFO would be emptied by any `>/dev/stderr` in the command. All that comes
    first is on the command's own line, so that a syntax error stops the shell before a reader waits.
    """
    steps = [
        "_mx=${TMPDIR:-/tmp}/memex-$$-$RANDOM",
        'mkfifo -m 600 "$_mx" 2>/dev/null || _mx=/dev/stdout',
        f'{{ [ "$_mx" = /dev/stdout ] || {{ unlink "$_mx"; {digest} || cat; }} <"$_mx"; }} & _mx_job=$!',
    ]
    if may_exit:
        # A shell may run this trap with the group's redirections still in place.
        steps.append("""trap '[ -z "$_mx_job" ] || { exec >&- 2>&- 9>&-; wait $_mx_job; }' EXIT""")
    return "; ".join([*steps, writer, "_mx=$?", "wait $_mx_job", "_mx_job=", "(exit $_mx)"])
