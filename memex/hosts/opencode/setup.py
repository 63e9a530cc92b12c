"""Wiring memex into OpenCode. The plugin registers the MCP server itself, so no settings file is edited."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from memex.hosts import edits
from memex.hosts.diagnosis import competing_filters, read_layers, switched_off
from memex.hosts.events import EVENTS
from memex.hosts.opencode import places
from memex.hosts.opencode.hooks import TOOLS
from memex.hosts.plan import CALL_SECONDS, PRE_APPROVED, Finding, Plan, Target

PLUGIN = Path(__file__).with_name("plugin.js")
APPROVAL_NOTE = (
    "OpenCode runs MCP tools without asking, as it does its own, and your `permission` rules hold inside memex. "
    'To be asked first, add "memex_memex_*execute*": "ask" to them. Under "*": "ask", only memex_read and '
    "memex_search are pre-approved."
)


def plan(target: Target) -> Plan:
    folder = places.config_dir(target.root)
    # Not AGENTS.md: making that file would stop OpenCode from reading the user's CLAUDE.md.
    plugin, instructions = folder / "plugins/memex.js", folder / "memex.md"
    setup = {
        "hooks": {event: target.hook_arguments(event) for event in EVENTS},
        "server": target.server,
        "timeout": CALL_SECONDS * 1000,
        "before": [tool for tool, kind in TOOLS.items() if kind in ("shell", "fetch", "read", "search", "edit")],
        "approved": [f"memex_{tool}" for tool in PRE_APPROVED],
        "instructions": str(instructions),
    }
    code = PLUGIN.read_text("utf-8").replace("const SETUP = {}", f"const SETUP = {json.dumps(setup)}", 1)
    return Plan(
        [
            edits.OwnFile(plugin, f"// {edits.MARK}.\n{code}"),
            *edits.skills(folder / "skills"),
            edits.boot_line(instructions, target),
        ],
        [APPROVAL_NOTE, "Restart OpenCode to load memex."],
        local=[plugin] if target.root else [],
    )


def check(target: Target) -> Iterator[Finding]:
    root = target.workspace
    for name in ("OPENCODE_PURE", *(["OPENCODE_DISABLE_PROJECT_CONFIG"] if target.root else [])):
        if os.environ.get(name, "").lower() in ("1", "true"):
            yield Finding(f"{name} stops OpenCode from loading memex's plugin", "Unset it.")
    layers = read_layers([*places.settings_files(root, root), *places.MANAGED_FILES])
    yield from switched_off(layers, "mcp.memex.enabled", "the memex server", False)
    for file, layer in layers.items():
        yield from competing_filters(file, layer.get("plugin"))
    for folder in places.config_dirs(root, root):
        for file in sorted(folder.glob("plugin*/*.[jt]s")):
            yield from competing_filters(file, {}, {file.stem: True})
