"""Where the record of what each agent was shown is kept: `session/seen/<conversation>/<agent>`."""

import hashlib
import re
import shutil
from pathlib import Path

from memex import paths

FOLDER = "session/seen"


def name(session: str, *agent: str) -> str:
    return f"{_hashed(session)}/{_hashed(*agent)}"


def file_of(name: str) -> Path | None:
    """None if `name`, which may come from a command line, is not one that memex gave."""
    return paths.data_dir() / FOLDER / name if re.fullmatch(r"[0-9a-f]+/[0-9a-f]+", name) else None


def forget(session: str | None) -> None:
    """For a conversation and all its agents, or for every conversation."""
    shutil.rmtree(paths.data_dir() / FOLDER / ("" if session is None else _hashed(session)), ignore_errors=True)


def _hashed(*words: str) -> str:
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:12]
