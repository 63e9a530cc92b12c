"""The shell prefix, which is how a failing command's digest reaches the model.

No hook can replace the output of a command that failed. But Claude Code can start every command
through a prefix program, after its permission checks, with the output going straight to a file.
The prefix leaves that as it is, so interim output, time-outs and background tasks are untouched.
Only once a command has failed does it call memex, which puts the digest in the file's place.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from memex.hosts import programs
from memex.hosts.edits import MARK

VARIABLE = "CLAUDE_CODE_SHELL_PREFIX"
_CHAINED = "# chains: "
_SIGNALS = "HUP INT QUIT TERM USR1 USR2"
_FROM_VARIABLE = r'\eval "\builtin unset -v _MX; ${_MX?}"'


def script(launcher: Path, previous: str) -> str:
    """The prefix program. It is self-contained, because it must go on running commands after memex is deleted.

    It needs bash, since sh drops oddly named variables, in privileged mode, which ignores BASH_ENV.
    `pgrep -f` matches any process whose arguments hold the command, so the command and the shells that
    wait for it get their text from the environment. Those shells outlive a `kill 0` that the command outlives.
    """
    chain = _words(previous)
    start = f'exec {chain} "$1"' if chain else f'_MX=$1 exec "$SHELL" -c {shlex.quote(_FROM_VARIABLE)}'
    # A shell in between tells a death by signal, which it remarks on, from an exit with the same status.
    run = f"""set -- "$_MX"; unset _MX _MXS; trap : {_SIGNALS}
(SHLVL=$((SHLVL - 1)); {start} >&8 2>&9 8>&- 9>&-); echo "/$?\""""
    wait = f"""trap : {_SIGNALS}
exec 8>&1 9>&2 2>/dev/null
set -- "$_MX" "$(_MXS={shlex.quote(run)} exec "$BASH" -pc 'eval "$_MXS"' 2>&1)"
set -- "$1" "${{2##*/}}" "${{2%/*}}"
unset _MX _MXS
trap - {_SIGNALS}
if [ "$2" != 0 ] && [ -f /dev/fd/8 ]; then
  printf %s "$1" | {shlex.quote(str(launcher))} hook failed --platform claude-code --status "$2" 8>&- 9>&-
fi
if [ "$2" -gt 128 ] && [ -n "$3" ]; then
  ulimit -c 0
  kill "-$(($2 - 128))" $$
fi
exit "${{2:-1}}"
"""
    return f"""#!{bash()} -p
# {MARK}. It stands before each of Claude Code's commands; `memex setup uninstall` removes it.
{_CHAINED}{shlex.quote(previous)}
case $1 in
*'pwd -P >|'*) ;;
*) exec {chain or "/bin/sh -c"} "$@" ;; # a hook or an MCP server
esac
case $SHELL in
*bash* | *zsh*) ;;
*) SHELL=$BASH ;;
esac
case $1 in
*'-$$'* | *'$PPID'*) {start} ;; # it must lead its process group, or be the host's own child
esac
_MX=$1 _MXS={shlex.quote(wait)} exec "$BASH" -pc 'eval "$_MXS"'
"""


def bash() -> str | None:
    return shutil.which("bash", path="/bin:/usr/bin") or shutil.which("bash")


def chained_by(value: str) -> str | None:
    """If the prefix `value` is memex's, the one that it chains ("" for none)."""
    if not re.search(r"/memex/shell(-\w+)?$", value):
        return None
    try:
        lines = Path(value).read_text("utf-8").splitlines()
    except (OSError, ValueError):
        return ""
    return next((shlex.split(line.removeprefix(_CHAINED))[0] for line in lines if line.startswith(_CHAINED)), "")


def exists(prefix: str) -> bool:
    return bool(shutil.which(prefix) or shutil.which(prefix.rpartition(" -")[0]))


def fault_in(program: str) -> str:
    """Why a command does not come through the prefix `program`, or nothing if it does."""
    done = programs.run([program, "echo through && pwd -P >| /dev/null"])
    return "" if "through" in done.stdout else done.stderr.strip()[-200:] or "no output"


def _words(prefix: str) -> str:
    """Claude Code takes a prefix as one path, with flags from its last " -" on."""
    program, dash, flags = prefix.rpartition(" -")
    if not dash or os.path.exists(prefix):
        return shlex.quote(prefix) if prefix else ""
    return f"{shlex.quote(program)} -{flags}"
