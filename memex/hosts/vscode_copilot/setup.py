"""Wiring memex into VS Code."""

from pathlib import Path

from memex.hosts import edits
from memex.hosts.events import object_of
from memex.hosts.inspect import competing_filters, read_settings, switched_off
from memex.hosts.json_edits import Hook, JsonFile, Value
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
    server = Value(("servers", "memex"), {"type": "stdio", "command": command, "args": arguments}, named_for_us=True)
    return Plan(
        [
            JsonFile(folder / "hooks/memex-vscode.json", hooks),
            *(
                JsonFile(each / "mcp.json", [server])
                for each in ([root / ".vscode"] if root else places.user_folders())
            ),
            *edits.skills(folder / "skills"),
            edits.rule_file(folder / "instructions/memex.instructions.md", 'applyTo: "**"', target),
        ],
        tuple(NAMES),
        ["Restart VS Code, and trust the memex server when it asks."],
    )


def check(target: Target) -> list[Finding]:
    folder = places.customizations(target.root) / "hooks"
    files = places.settings_files(target.root or Path.cwd())
    findings = [
        *switched_off(files, "chat.useHooks", "hooks", False),
        *switched_off(files, "chat.mcp.access", "the memex server", "none", "registry"),
        *switched_off(files, "chat.agent.enabled", "the agent", False),
        *switched_off(files, "chat.disableAIFeatures", "the agent", True),
    ]
    for file in files:
        location = ".github/hooks" if target.root else "~/.copilot/hooks"
        if object_of(read_settings(file), "chat.hookFilesLocations").get(location) is False:
            findings.append(Finding(f"{file} stops VS Code from loading {location}", "Set that location to true."))
    for file in sorted(folder.glob("*.json")):
        findings += competing_filters(file, object_of(read_settings(file), "hooks"))
    return findings
