"""Where OpenClaw keeps things."""

import os
from pathlib import Path

from memex import paths


def state_dir() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return _named_by("OPENCLAW_STATE_DIR") or (_named_by("OPENCLAW_HOME") or paths.home()) / name


def config_file() -> Path:
    return _named_by("OPENCLAW_CONFIG_PATH") or state_dir() / "openclaw.json"


def plugin_dir() -> Path:
    return state_dir() / "memex"


def identity_file() -> Path:
    return state_dir() / "memex-identity.json"


def traces() -> list[Path]:
    return [config_file(), state_dir() / "state", state_dir() / "agents"]


def _named_by(variable: str) -> Path | None:
    value = os.environ.get(variable, "").strip()
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
