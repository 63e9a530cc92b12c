"""Where Codex keeps things."""

import os
from pathlib import Path

SYSTEM = Path("/etc/codex")


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser().absolute()


def folder(root: Path | None) -> Path:
    """The folder that install edits."""
    return root / ".codex" if root else home()


def project_folders(root: Path, cwd: Path) -> list[Path]:
    """Each folder of settings from the project's root down to `cwd`, weakest first."""
    below = [each for each in (*reversed(cwd.parents), cwd) if root in each.parents]
    return [each / ".codex" for each in (root, *below) if each / ".codex" != home()]


def traces() -> list[Path]:
    return [home(), home() / "history.jsonl", home() / "tmp", *home().glob("*.sqlite*")]
