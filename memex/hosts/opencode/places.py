"""Where OpenCode keeps things. It follows XDG on macOS too."""

import os
import sys
from pathlib import Path

from memex import paths
from memex.hosts.rule_files import down_to

_MANAGED = Path("/Library/Application Support/opencode" if sys.platform == "darwin" else "/etc/opencode")
_NAMES = ("opencode.json", "opencode.jsonc")
MANAGED_FILES = [_MANAGED / name for name in _NAMES]


def config_dir(root: Path | None = None) -> Path:
    return root / ".opencode" if root else paths.config_home() / "opencode"


def data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or paths.home() / ".local/share") / "opencode"


def traces() -> list[Path]:
    return [config_dir(), data_dir(), data_dir() / "log", data_dir() / "opencode.db"]


def config_dirs(root: Path, cwd: Path) -> list[Path]:
    """The folders that hold plugins and agents, weakest first."""
    extra = os.environ.get("OPENCODE_CONFIG_DIR")
    own = [config_dir(folder) for folder in (*reversed(down_to(root, cwd)), paths.home())]
    return list(dict.fromkeys([config_dir(), *own, *([Path(extra)] if extra else [])]))


def settings_files(root: Path, cwd: Path) -> list[Path]:
    """Weakest first, managed ones apart."""
    custom = os.environ.get("OPENCODE_CONFIG")
    return [
        *(config_dir() / name for name in ("config.json", *_NAMES)),
        *([Path(custom)] if custom else []),
        *(folder / name for folder in (*down_to(root, cwd), *config_dirs(root, cwd)[1:]) for name in _NAMES),
    ]
