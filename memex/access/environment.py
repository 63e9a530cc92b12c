"""The environment that code runs in: the user's, with the project's tools first."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memex import paths
from memex.hosts.rule_files import down_to

_VIRTUALENVS = (".venv", "venv", "env", ".env")
_UNATTENDED = {"PYTHONUNBUFFERED": "1", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "PAGER": "cat"}


def for_project(outer: Mapping[str, str], cwd: Path, root: Path) -> dict[str, str]:
    env = {**outer, **_UNATTENDED, "PWD": str(cwd)}
    path = [folder for folder in env.get("PATH", os.defpath).split(os.pathsep) if folder]
    if sys.prefix != sys.base_prefix:
        # A launcher such as `uv run` activates memex's own virtualenv. Last on the path, it shadows nothing.
        own = os.path.realpath(sys.prefix)
        path.sort(key=lambda folder: os.path.realpath(os.path.dirname(folder.rstrip("/"))) == own)
        if "VIRTUAL_ENV" in env and os.path.realpath(env["VIRTUAL_ENV"]) == own:
            del env["VIRTUAL_ENV"]
    folders = down_to(root, cwd)[::-1]
    venvs = (folder / name for folder in folders for name in _VIRTUALENVS)
    if venv := next((one for one in venvs if os.path.exists(one / "pyvenv.cfg") and os.path.exists(one / "bin")), None):
        env["VIRTUAL_ENV"] = str(venv)
        env.pop("PYTHONHOME", None)
        path.insert(0, str(venv / "bin"))
    path += [str(tools) for folder in folders if os.path.isdir(tools := folder / "node_modules/.bin")]
    return {**env, "PATH": os.pathsep.join(path)}


def for_hidden_npmrc(temp: Path, outer: Mapping[str, str]) -> dict[str, str]:
    if "NPM_CONFIG_USERCONFIG" not in outer and (safe := npm_settings()) is not None:
        with suppress(OSError):
            (temp / ".npmrc").write_bytes(safe)
            return {"NPM_CONFIG_USERCONFIG": str(temp / ".npmrc")}
    return {}


def npm_settings() -> bytes | None:
    """The user's `.npmrc` without its tokens, if it has any. Hiding it all would send npm to the wrong registry."""
    try:
        lines = (paths.home() / ".npmrc").read_bytes().splitlines(keepends=True)
    except OSError:
        return None
    kept = [line for line in lines if not re.search(rb"(?i)_auth|_password|://[^/\s]*:[^/\s]*@", line)]
    return None if kept == lines else b"".join(kept)
