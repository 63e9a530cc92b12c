"""Where Codex keeps things."""

import os
from pathlib import Path

from memex import paths

SYSTEM = Path("/etc/codex")


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or paths.home() / ".codex").expanduser().absolute()


def folder(root: Path | None) -> Path:
    """The folder that install edits."""
    return root / ".codex" if root else home()


def traces() -> list[Path]:
    return [home(), home() / "history.jsonl", home() / "tmp", *home().glob("*.sqlite*")]
