"""Looking into a host's settings for what would get in memex's way."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memex.errors import ConfigError
from memex.hosts import rule_files
from memex.hosts.events import Json, object_of
from memex.hosts.plan import Finding

_OUTPUT_FILTERS = re.compile(r"(?<![\w-])(context-mode|rtk|headroom|lean-ctx)(?!\w)")


def read_settings(file: Path) -> Json:
    """A JSON settings file, or nothing if it is absent or broken: the edits are what report that."""
    with suppress(ConfigError):
        return rule_files.read(file)
    return {}


def read_layers(files: Iterable[Path]) -> dict[Path, Json]:
    return {file: read_settings(file) for file in files}


def switched_off(layers: dict[Path, Json], key: str, what: str, *off: Any) -> list[Finding]:
    """A failure if the last file to set `key`, as it stands or as a dotted path, gives it a value in `off`."""
    values = {file: layer.get(key, rule_files.setting(layer, key)) for file, layer in layers.items()}
    deciding = [file for file, value in values.items() if value is not None][-1:]
    fix = f"Remove `{key}` from it."
    return [Finding(f"{file} switches {what} off", fix) for file in deciding if values[file] in off]


def competing_filters(file: Path, hooks: object, plugins: Json | None = None) -> Iterator[Finding]:
    """Other tools that rewrite commands or cut output, among a file's hooks and enabled plugins."""
    others = re.sub(r'"[^"]*memex\S* hook [^"]*"', "", json.dumps(hooks))
    states = {name: on.get("enabled") if isinstance(on, dict) else on for name, on in (plugins or {}).items()}
    enabled = " ".join(filter(states.get, states))
    for name in sorted(set(_OUTPUT_FILTERS.findall(f"{others} {enabled}"))):
        text = f"{name} also filters tool output ({file}), so memex may see only what it leaves"
        yield Finding(text, f"Keep one of the two: remove {name} there, or run `memex setup uninstall`.", warning=True)


def filters_in(layers: dict[Path, Json]) -> Iterator[Finding]:
    for file, layer in layers.items():
        yield from competing_filters(file, layer.get("hooks"), object_of(layer, "enabledPlugins"))
