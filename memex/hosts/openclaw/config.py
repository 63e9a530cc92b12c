"""OpenClaw's config: JSON5, which may include other files."""

from pathlib import Path
from typing import Any

from memex.hosts import rule_files
from memex.hosts.events import Json
from memex.text import jsonc
from memex.text.encoding import read_text

_DEEPEST_INCLUDE = 10


def read(file: Path) -> Json:
    """The settings with their includes. A broken file raises ConfigError, because its rules are unknown."""
    return rule_files.read(file, lambda text: _with_includes(jsonc.loads(text), file.parent, 0))


def _with_includes(value: Any, folder: Path, depth: int) -> Any:
    if not isinstance(value, dict):
        return value
    named = value.get("$include", []) if depth < _DEEPEST_INCLUDE else []
    merged: Any = {}
    for file in filter(Path.is_file, (folder / str(name) for name in (named if isinstance(named, list) else [named]))):
        try:
            merged = _merged(merged, _with_includes(jsonc.loads(read_text(file)), file.parent, depth + 1))
        except ValueError as error:
            raise rule_files.unusable(file, str(error)) from None
    own = {key: _with_includes(each, folder, depth) for key, each in value.items() if key != "$include"}
    return _merged(merged, own) if own else merged


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return under + over if isinstance(under, list) and isinstance(over, list) else over
