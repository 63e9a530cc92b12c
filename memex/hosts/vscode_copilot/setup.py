"""Wiring memex into both of VS Code's harnesses. Each runs the other's hook file, where memex stays silent."""

from pathlib import Path

from memex.hosts import edits
from memex.hosts.copilot_cli.setup import check_runtime, runtime_edits
from memex.hosts.diagnosis import read_settings, switched_off
from memex.hosts.events import object_of
from memex.hosts.json_edits import JSONC, Hook, JsonFile, Server
from memex.hosts.plan import Finding, Plan, Target
from memex.hosts.vscode_copilot import places
from memex.hosts.vscode_copilot.hooks import NAMES


def plan(target: Target) -> Plan:
    root, folder = target.root, places.customizations(target.root)
    hooks = [
        Hook(("hooks", name), {"type": "command", "command": target.shared_hook(event), "timeout": 10})
        for event, name in NAMES.items()
    ]
    command, *arguments = target.shared_server
    server = Server(("servers", "memex"), {"type": "stdio", "command": command, "args": arguments})
    return Plan(
        [
            *runtime_edits(target),
            JsonFile(folder / "hooks/memex-vscode.json", hooks, JSONC),
            *(
                JsonFile(each / "mcp.json", [server], JSONC)
                for each in ([root / ".vscode"] if root else places.user_folders())
            ),
            edits.rule_file(folder / "instructions/memex.instructions.md", 'applyTo: "**"', target),
        ],
        tuple(NAMES),
        ["Restart VS Code, and trust the memex server when it asks."],
    )


def check(target: Target) -> list[Finding]:
    files = places.settings_files(target.root or Path.cwd())
    findings = [
        *check_runtime(target.root or Path.cwd()),
        *switched_off(files, "chat.useHooks", "hooks", False),
        *switched_off(files, "chat.mcp.access", "the memex server", "none", "registry"),
        *switched_off(files, "chat.agent.enabled", "the agent", False),
        *switched_off(files, "chat.disableAIFeatures", "the agent", True),
    ]
    for file in files:
        location = ".github/hooks" if target.root else "~/.copilot/hooks"
        if object_of(read_settings(file), "chat.hookFilesLocations").get(location) is False:
            findings.append(Finding(f"{file} stops VS Code from loading {location}", "Set that location to true."))
    return findings
