"""Asking a host's own program a question, in a scratch home, so that it sees and changes nothing of the user's."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

_OFFLINE = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "COPILOT_OFFLINE": "true"}
_SECONDS = 60


def ask(program: str, *arguments: str, files: Mapping[str, str] | None = None) -> str:
    """What it prints, with `files` in its home; nothing if it is not on PATH or does not answer."""
    if not (found := shutil.which(program)):
        return ""
    with tempfile.TemporaryDirectory(prefix="memex-", ignore_cleanup_errors=True) as home:
        for name, text in (files or {}).items():
            Path(home, name).parent.mkdir(exist_ok=True)
            Path(home, name).write_text(text, "utf-8")
        environment = {
            "HOME": home,
            "MEMEX_HOME": f"{home}/data",
            "PATH": os.pathsep.join(os.get_exec_path()),
            **_OFFLINE,
        }
        try:
            done = subprocess.run(
                [found, *arguments],
                cwd=home,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
    return (done.stdout + done.stderr).decode(errors="replace")
