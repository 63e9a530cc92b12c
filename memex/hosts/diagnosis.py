"""Looking into a host's settings for what would get in memex's way."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memex.hosts.events import Json
from memex.hosts.plan import Finding
from memex.hosts.rule_files import setting
from memex.text import jsonc
from memex.text.encoding import read_text

_OUTPUT_FILTERS = re.compile(r"(?<![\w-])(context-mode|rtk|headroom|lean-ctx)(?!\w)")


def read_settings(file: Path) -> Json:
    """A JSON settings file, or nothing if it is absent or broken: the edits are what report that."""
    try:
        settings = jsonc.loads(read_text(file))
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def switched_off(files: Iterable[Path], key: str, what: str, *off: Any) -> list[Finding]:
    """A failure if the last of `files` to set `key`, as it stands or as a dotted path, gives it a value in `off`."""
    layers = {file: read_settings(file) for file in files}
    values = {file: layer.get(key, setting(layer, key)) for file, layer in layers.items()}
    deciding = [file for file, value in values.items() if value is not None][-1:]
    fix = f"Remove `{key}` from it."
    return [Finding(f"{file} switches {what} off", fix) for file in deciding if values[file] in off]


def competing_filters(file: Path, hooks: Json, plugins: Json | None = None) -> list[Finding]:
    """Other tools that rewrite commands or cut output, among a file's hooks and enabled plugins."""
    others = re.sub(r'"[^"]*memex\S* hook [^"]*"', "", json.dumps(hooks))
    enabled = " ".join(name for name, is_on in (plugins or {}).items() if is_on)
    return [
        Finding(
            f"{name} also filters tool output ({file}), so memex may see only what it leaves",
            f"Keep one of the two: remove {name} there, or run `memex setup uninstall`.",
            warning=True,
        )
        for name in sorted(set(_OUTPUT_FILTERS.findall(f"{others} {enabled}")))
    ]
