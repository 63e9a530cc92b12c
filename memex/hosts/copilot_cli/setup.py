"""Wiring memex into Copilot CLI."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memex.hosts import edits
from memex.hosts.copilot_cli import places
from memex.hosts.copilot_cli.hooks import NAMES, TOOLS
from memex.hosts.diagnosis import filters_in, read_layers, read_settings, switched_off
from memex.hosts.events import Json
from memex.hosts.json_edits import JSONC, JsonFile, Server
from memex.hosts.plan import APPROVAL_NOTE, CALL_SECONDS, Edit, Finding, Plan, Target, hook_seconds
from memex.hosts.rule_files import setting, strings

_HOOK_FILE = "hooks/memex-copilot-cli.json"
MATCHERS = {
    "pretooluse": "bash|web_fetch|view|grep|rg|create|edit|apply_patch|memex-.*",
    "posttooluse": "|".join([*(tool for tool in TOOLS if tool != "web_fetch"), ".+-.+"]),
}


def plan(target: Target) -> Plan:
    restart = f"Restart Copilot CLI{' and trust the folder' if target.root else ''} to load memex."
    boot_line = edits.boot_line(places.config_dir(target.root) / "copilot-instructions.md", target)
    return Plan([*runtime_edits(target), boot_line], [APPROVAL_NOTE, restart])


def runtime_edits(target: Target) -> list[Edit]:
    """What the runtime reads, in Copilot CLI and VS Code alike. Both make the same edits, so memex runs once."""
    root, target = target.root, replace(target, platform="copilot-cli")
    folder = places.config_dir(root)
    hooks = {name: [_hook(target, event)] for event, name in NAMES.items()}
    hook_text = json.dumps({"version": 1, "description": f"{edits.MARK}.", "hooks": hooks}, indent=2) + "\n"
    server = {"type": "local", **target.shared_server, "tools": ["*"], "deferTools": "never"}
    entry = Server(("mcpServers", "memex"), {**server, "timeout": CALL_SECONDS * 1000})
    return [
        edits.OwnFile(folder / _HOOK_FILE, hook_text),
        JsonFile(folder / ("mcp.json" if root else "mcp-config.json"), [entry], JSONC, 0o644 if root else 0o600),
        *edits.skills(folder / "skills"),
    ]


def check(target: Target) -> Iterator[Finding]:
    yield from check_runtime(root := target.workspace)
    users = map(read_settings, places.settings_files(root)[:2])
    trusted = [each for layer in users for each in strings(layer, "trustedFolders")]
    if target.root and not any(root.resolve().is_relative_to(os.path.realpath(each)) for each in trusted):
        text = f"Copilot CLI does not trust {root} yet, so it loads neither its hooks nor its servers"
        yield Finding(text, "Start Copilot CLI there, and have it remember the folder.", warning=True)


def check_runtime(root: Path) -> Iterator[Finding]:
    layers = read_layers([*places.settings_files(root), places.MANAGED])
    yield from switched_off(layers, "disableAllHooks", "all hooks", True)
    if layers[places.MANAGED].get("allowManagedHooksOnly"):
        yield Finding(f"{places.MANAGED} allows only managed hooks", "Ask its owner to add memex's.")
    for file, layer in layers.items():
        if "memex" in strings(layer, "disabledMcpServers"):
            yield Finding(f"The memex server is disabled in {file}", "Run `copilot mcp enable memex`.")
        if setting(layer, "sandbox.enabled") and setting(layer, "sandbox.sandboxMcpServers") is not False:
            fix = "Add memex's data folder to `sandbox.userPolicy.filesystem.readwritePaths`, if it is not there."
            yield Finding(f"{file} puts MCP servers in a sandbox, where memex may not store", fix, warning=True)
    for ours in (places.config_dir() / _HOOK_FILE, places.config_dir(root) / _HOOK_FILE):
        layers |= read_layers(sorted(set(ours.parent.glob("*.json")) - {ours}))
    yield from filters_in(layers)


def _hook(target: Target, event: str) -> Json:
    matcher = {"matcher": MATCHERS[event]} if event in MATCHERS else {}
    return {"type": "command", **matcher, "bash": target.shared_hook(event), "timeoutSec": hook_seconds(event)}
