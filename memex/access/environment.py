"""The environment that code runs in: the user's, with the project's tools first and no secrets."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from memex.text import secrets

_SECRET_NAME = re.compile(
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY)S?(?![A-Z])"
    r"|(?<![A-Z])(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|CREDS|COOKIE|DSN|JWT|WEBHOOK)(?![A-Z])"
    r"|_PWD$|CONNECTION_STRING|^(?:BW|OP)_SESSION|^GPG_AGENT_INFO$|_CUSTOM_HEADERS$"
)
# git refuses to start if one of its numbered settings is missing.
_HARMLESS_NAME = re.compile(r"GIT_CONFIG_KEY_\d+|.*PUBLIC.*|.*_MAX_\w*TOKENS")
_VIRTUALENVS = (".venv", "venv", "env", ".env")
_UNATTENDED = {"PYTHONUNBUFFERED": "1", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "PAGER": "cat"}


def without_secrets(outer: Mapping[str, str], listed: Sequence[str]) -> dict[str, str]:
    """`outer` less what looks like a secret by its name or its value, unless a pattern in `listed` names it."""
    suspect_values = bool(secrets.find("\n".join(outer.values())))

    def is_secret(name: str, value: str) -> bool:
        if _SECRET_NAME.search(name.upper()) and not _HARMLESS_NAME.fullmatch(name):
            return value.lower() not in ("", "0", "1", "true", "false")
        return suspect_values and name not in ("PATH", "HOME") and bool(secrets.find(value))

    return {
        name: value
        for name, value in outer.items()
        if not is_secret(name, value) or any(fnmatchcase(name, pattern) for pattern in listed)
    }


def folders_up(cwd: Path, root: Path) -> list[Path]:
    """`cwd` and each folder above it, as far as the project's root."""
    return [cwd, *(folder for folder in cwd.parents if folder.is_relative_to(root))]


def virtualenv(cwd: Path, root: Path) -> Path | None:
    choices = (folder / name for folder in folders_up(cwd, root) for name in _VIRTUALENVS)
    return next((one for one in choices if os.path.exists(one / "pyvenv.cfg") and os.path.exists(one / "bin")), None)


def for_project(outer: Mapping[str, str], cwd: Path, root: Path) -> dict[str, str]:
    env = {**outer, **_UNATTENDED, "PWD": str(cwd)}
    path = [folder for folder in env.get("PATH", os.defpath).split(os.pathsep) if folder]
    if sys.prefix != sys.base_prefix:
        # A launcher such as `uv run` activates memex's own virtualenv. Last on the path, it shadows nothing.
        own = os.path.realpath(sys.prefix)
        path.sort(key=lambda folder: os.path.realpath(os.path.dirname(folder.rstrip("/"))) == own)
        if "VIRTUAL_ENV" in env and os.path.realpath(env["VIRTUAL_ENV"]) == own:
            del env["VIRTUAL_ENV"]
    if venv := virtualenv(cwd, root):
        env["VIRTUAL_ENV"] = str(venv)
        env.pop("PYTHONHOME", None)
        path.insert(0, str(venv / "bin"))
    path += [str(tools) for folder in folders_up(cwd, root) if os.path.isdir(tools := folder / "node_modules/.bin")]
    return {**env, "PATH": os.pathsep.join(path)}


def for_temp(temp: Path, *, confined: bool) -> dict[str, str]:
    """The variables that send temporary files to `temp`."""
    env = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temp))
    if confined:  # Java and zsh ignore those, and would fail on a read-only /tmp
        env["JAVA_TOOL_OPTIONS"] = f'-Djava.io.tmpdir="{temp}" {os.environ.get("JAVA_TOOL_OPTIONS", "")}'.strip()
        env["TMPPREFIX"] = f"{temp}/zsh"
    return env


def npm_settings() -> bytes | None:
    """The user's `.npmrc` without its tokens, if it has any. Hiding it all would send npm to the wrong registry."""
    try:
        lines = (Path.home() / ".npmrc").read_bytes().splitlines(keepends=True)
    except OSError:
        return None
    kept = [line for line in lines if not re.search(rb"(?i)_auth|_password|://[^/\s]*:[^/\s]*@", line)]
    return None if kept == lines else b"".join(kept)
