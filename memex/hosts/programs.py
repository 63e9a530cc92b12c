"""Running another program, such as a host's own, to ask it a question."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def run(command: Sequence[str], stdin: str = "", **options: Any) -> subprocess.CompletedProcess[str]:
    """A program that cannot start, or takes over a minute, gets the status 127 and the reason as its stderr."""
    try:
        done = subprocess.run(command, input=os.fsencode(stdin), capture_output=True, timeout=60, **options)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 127, "", getattr(error, "strerror", "it does not end"))
    return subprocess.CompletedProcess(command, done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))


def version(program: str) -> str:
    """Empty if the program fails, since its error may name another version, such as Node's."""
    done = run([program, "--version"], cwd="/")
    return found[0] if not done.returncode and (found := re.search(r"\d+(?:\.\d+)+", done.stdout + done.stderr)) else ""


def ask(*command: str, files: Mapping[str, str] | None = None) -> str:
    """What `command` prints in a scratch home that holds `files`, so that it changes nothing of the user's."""
    with tempfile.TemporaryDirectory(prefix="memex-", ignore_cleanup_errors=True) as home:
        for name, text in (files or {}).items():
            Path(home, name).parent.mkdir(exist_ok=True)
            Path(home, name).write_text(text, "utf-8")
        environment = {"HOME": home, "MEMEX_HOME": f"{home}/data", "PATH": os.pathsep.join(os.get_exec_path())}
        done = run(command, cwd=home, env={**environment, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"})
    return done.stdout + done.stderr
