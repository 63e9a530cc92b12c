"""Asking a host's own program a question. There is no answer if it is not on PATH, or takes too long."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

_SECONDS = 60


def version(program: str) -> str:
    """Empty if the program fails, since its error may name another version, such as Node's."""
    found = re.search(r"\d+(?:\.\d+)+", _output([program, "--version"], "/", os.environ, check=True))
    return found[0] if found else ""


def ask(*command: str, files: Mapping[str, str] | None = None) -> str:
    """What `command` prints in a scratch home that holds `files`, so that it changes nothing of the user's."""
    with tempfile.TemporaryDirectory(prefix="memex-", ignore_cleanup_errors=True) as home:
        for name, text in (files or {}).items():
            Path(home, name).parent.mkdir(exist_ok=True)
            Path(home, name).write_text(text, "utf-8")
        environment = {"HOME": home, "MEMEX_HOME": f"{home}/data", "PATH": os.pathsep.join(os.get_exec_path())}
        return _output(command, home, {**environment, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"})


def _output(command: Sequence[str], folder: str, environment: Mapping[str, str], *, check: bool = False) -> str:
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if check and done.returncode else (done.stdout + done.stderr).decode(errors="replace")
