"""The pre-commit hook that runs the confidentiality gate after any hook that was there before."""

import os
import re
import shlex
from pathlib import Path

from memex import files
from memex.errors import BadInput, Refused
from memex.memory.storage.git import Git
from memex.project import Project

_NAME, _EARLIER = "pre-commit", "pre-commit.before-memex"
_MARK = "# Written by `memex gate install` (version 1). `memex gate uninstall` puts things back."
_SHELL = re.compile(rb"#! ?(/\S*/(?:env +)?(?:ba|da|z)?sh(?: +-[a-z]+)?)[ \t]*\n")


def file_of(project: Project) -> Path:
    if project.git_dir is None:
        raise BadInput(f"{project.root} is not a git repository. Run this inside the one to guard.")
    # The last value is the one with which memex keeps git from running hooks.
    chosen = Git(project.root).records("config", "--path", "-z", "--get-all", "core.hooksPath")
    named = [folder for folder in chosen if folder not in ("", os.devnull)]
    return Path(os.path.realpath(project.root / named[-1] if named else project.git_dir / "hooks"), _NAME)


def is_installed(hook: Path) -> bool:
    return hook.is_file() and b"memex gate install" in hook.read_bytes()[:200]


def install(project: Project, program: str) -> tuple[Path, bool]:
    """Returns the hook, and whether it runs an earlier one."""
    hook = file_of(project)
    if not hook.is_relative_to(project.git_dir or ""):
        raise Refused(
            f"This repository's hooks are in {hook.parent}, which may be shared with others. "
            f"Add the line `memex gate confidentiality || exit` to its {_NAME} hook yourself."
        )
    earlier = hook.with_name(_EARLIER)
    if os.path.lexists(hook) and not is_installed(hook):
        if os.path.lexists(earlier):
            raise Refused(f"Another tool has replaced memex's hook. Remove {earlier} or {hook}, then try again.")
        hook.rename(earlier)
    hook.parent.mkdir(exist_ok=True)
    files.write_atomic(hook, os.fsencode(_script(program, _call(earlier))))
    hook.chmod(0o755)
    return hook, os.path.lexists(earlier)


def uninstall(project: Project) -> bool:
    """Returns whether it was installed."""
    if not is_installed(hook := file_of(project)):
        return False
    if os.path.lexists(earlier := hook.with_name(_EARLIER)):
        earlier.replace(hook)
    else:
        hook.unlink()
    return True


def _call(earlier: Path) -> str:
    """Many hooks decide what to do by their own name. A shell script is sourced, so that it still sees the old one."""
    source = earlier.read_bytes() if earlier.is_file() else b""
    if (shell := _SHELL.match(source)) and not re.search(rb"BASH_SOURCE|readlink|realpath", source):
        return f"""{shell[1].decode()} -c '. "$MEMEX_EARLIER_HOOK"' "$0" "$@\""""
    return '"$earlier" "$@"'


def _script(program: str, call: str) -> str:
    return f"""#!/bin/sh
{_MARK}
earlier="$(dirname "$0")/{_EARLIER}"
if [ -x "$earlier" ]; then
  # The earlier hook has started itself again, by the name that it used to have.
  [ "$MEMEX_EARLIER_HOOK" = "$earlier" ] && exec "$earlier" "$@"
  MEMEX_EARLIER_HOOK="$earlier" {call} || exit
fi
for memex in {shlex.quote(program)} "$(command -v memex)"; do
  if [ -x "$memex" ]; then
    "$memex" gate confidentiality
    status=$?
    [ "$status" -lt 126 ] || [ "$status" -gt 127 ] && exit "$status"
  fi
done
echo "memex is no longer installed, so this commit was not checked for confidential words." >&2
"""
