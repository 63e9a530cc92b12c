"""Wiring memex into both of VS Code's harnesses. Each runs the other's hook file, where memex stays silent."""

from collections.abc import Iterator

from memex import paths
from memex.hosts import edits
from memex.hosts.copilot_cli.setup import check_runtime, runtime_edits
from memex.hosts.diagnosis import read_layers, switched_off
from memex.hosts.events import object_of
from memex.hosts.json_edits import JSONC, Hook, JsonFile, Server
from memex.hosts.plan import Finding, Plan, Target
from memex.hosts.vscode_copilot import places
from memex.hosts.vscode_copilot.hooks import NAMES


def plan(target: Target) -> Plan:
    root, folder = target.root, target.root / ".github" if target.root else paths.home() / ".copilot"
    hooks = [
        Hook(("hooks", name), {"type": "command", "command": target.shared_hook(event), "timeout": 10})
        for event, name in NAMES.items()
    ]
    server = Server(("servers", "memex"), {"type": "stdio", **target.shared_server})
    editors = [root / ".vscode"] if root else places.user_folders()
    return Plan(
        [
            *runtime_edits(target),
            JsonFile(folder / "hooks/memex-vscode.json", hooks, JSONC),
            *(JsonFile(each / "mcp.json", [server], JSONC) for each in editors),
            edits.rule_file(folder / "instructions/memex.instructions.md", 'applyTo: "**"', target),
        ],
        ["Restart VS Code, and trust the memex server when it asks."],
    )


def check(target: Target) -> Iterator[Finding]:
    yield from check_runtime(target.workspace)
    layers = read_layers(places.settings_files(target.workspace))
    yield from switched_off(layers, "chat.useHooks", "hooks", False)
    yield from switched_off(layers, "chat.mcp.access", "the memex server", "none", "registry")
    yield from switched_off(layers, "chat.agent.enabled", "the agent", False)
    yield from switched_off(layers, "chat.disableAIFeatures", "the agent", True)
    location = ".github/hooks" if target.root else "~/.copilot/hooks"
    for file, layer in layers.items():
        if object_of(layer, "chat.hookFilesLocations").get(location) is False:
            yield Finding(f"{file} stops VS Code from loading {location}", "Set that location to true.")
