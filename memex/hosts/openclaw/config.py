"""OpenClaw's config: JSON5, which may include other files."""

from pathlib import Path
from typing import Any

from memex.hosts.events import Json
from memex.text import jsonc
from memex.text.encoding import read_text

_DEEPEST_INCLUDE = 10


def read(file: Path, depth: int = 0) -> Json:
    """The settings with their includes, or nothing if the file is absent or broken: the edits report that."""
    try:
        settings = _with_includes(jsonc.loads(read_text(file)), file.parent, depth)
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _with_includes(value: Any, folder: Path, depth: int) -> Any:
    if not isinstance(value, dict):
        return value
    named = value.get("$include", []) if depth < _DEEPEST_INCLUDE else []
    merged: Any = {}
    for name in named if isinstance(named, list) else [named]:
        merged = _merged(merged, read(folder / str(name), depth + 1))
    return _merged(merged, {k: _with_includes(v, folder, depth) for k, v in value.items() if k != "$include"})


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return under + over if isinstance(under, list) and isinstance(over, list) else over
