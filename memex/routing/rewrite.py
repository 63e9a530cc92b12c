"""Sending a command's output through `memex digest` while the command stays word for word.

Nothing here uses `$(…)` or `>(…)`, which some hosts refuse, or `rm`, which many users deny.
"""

import re
import shlex
from collections.abc import Sequence

from memex.shell import Segment

# These take over the shell's descriptors or its exit, or change how its later lines are parsed.
_UNWRAPPABLE = {"exec", "trap", "alias", "shopt", "setopt"}
_MAY_EXIT = {"exit", "return", "set", "source", ".", "eval"}


def rewrite(command: str, parts: Sequence[Segment], floods: Sequence[Segment], program: str, fresh: bool) -> str | None:
    """None if `command` would not mean the same inside a wrapper. `fresh` says that its shell ends with it."""
    names = {name for part in parts for name in (*part.wrapper_names, part.program)[:1]}
    if names & _UNWRAPPABLE or command.rstrip().endswith("\\") or "$!" in command:
        return None
    label = re.sub(r"[^\w ./=:@,+-]", "", " ".join(floods[0].argv), flags=re.ASCII)[:80].strip()
    if fresh and _is_plain_list(command, parts, floods):
        merge = " 2>&1" if parts[-1].stderr == "screen" else ""
        return f"set -o pipefail; {command}{merge} | {digest_stage(program)} {shlex.quote(label)}"
    digest = f"{shlex.quote(program)} digest --command={shlex.quote(label)}"
    return _through_fifo(command, digest, may_exit=bool(names & _MAY_EXIT) or "${" in command)


def digest_stage(program: str) -> str:
    """The fixed start of the short form's last stage. No words after it can run or read anything, so it can be allowed.

    It is `sh -c` because Claude Code asks for approval of any `{ … }` or `( … )`.
    """
    return shlex.join(["sh", "-c", f'{shlex.quote(program)} digest --command="$0" || cat'])


def _is_plain_list(command: str, parts: Sequence[Segment], floods: Sequence[Segment]) -> bool:
    """Whether a pipe added at the end takes all of the flood, and pipefail changes nothing else."""
    bare = re.sub(r"""'[^']*'|"[^"\\$`]*"|&&|\d?>&\d""", "x", command)
    return list(floods) == [parts[-1]] and not re.search(r"""[|&#(){}`!'"\n]|<<|;\s*$|\b(done|fi|esac|eval)\b""", bare)


def _through_fifo(command: str, digest: str, *, may_exit: bool) -> str:
    """The command runs in the agent's own shell, so `cd` and variables last, and the digest runs beside it.

    A file in place of the FIFO would be emptied by any `>/dev/stderr` in the command. All before the
    command is on its first line, so that a syntax error in it stops the shell before a reader waits.
    """
    steps = [
        "_mx=${TMPDIR:-/tmp}/memex-$$-$RANDOM",
        'mkfifo -m 600 "$_mx" 2>/dev/null || _mx=/dev/stdout',
        f'{{ [ "$_mx" = /dev/stdout ] || {{ unlink "$_mx"; {digest} || cat; }} <"$_mx"; }} & _mx_job=$!',
    ]
    if may_exit:
        steps.append("""trap '[ -z "$_mx_job" ] || { exec >&- 2>&-; wait $_mx_job; }' EXIT""")
    steps.append(f'{{ {command}\n}} >>"$_mx" 2>&1')
    return "; ".join([*steps, "_mx=$?", "wait $_mx_job", "_mx_job=", "(exit $_mx)"])
