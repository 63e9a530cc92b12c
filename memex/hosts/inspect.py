"""Looking into a host's settings for what would get in memex's way."""

import json
import re
from pathlib import Path

from memex.hosts.events import Json
from memex.hosts.plan import Finding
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
