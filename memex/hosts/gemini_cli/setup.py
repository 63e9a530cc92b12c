"""Wiring memex into Gemini CLI."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from memex.hosts import edits
from memex.hosts.diagnosis import competing_filters, filters_in, read_layers, read_settings, switched_off
from memex.hosts.events import Json
from memex.hosts.gemini_cli import places
from memex.hosts.gemini_cli.hooks import NAMES, TOOLS
from memex.hosts.json_edits import Change, Hook, JsonFile, Server
from memex.hosts.plan import APPROVAL_NOTE, CALL_SECONDS, PRE_APPROVED, Finding, Plan, Target, hook_seconds
from memex.hosts.rule_files import setting, strings

MATCHERS = {
    "pretooluse": "^(run_shell_command|web_fetch|replace|write_file|mcp_memex_.*)$",
    "posttooluse": f"^({'|'.join(tool for tool in TOOLS if tool != 'web_fetch')}|mcp_.*)$",
}
POLICY = f"""# {edits.MARK}. Any rule of yours with a higher priority wins over it.
[[rule]]
mcpName = "memex"
toolName = {json.dumps(PRE_APPROVED)}
decision = "allow"
priority = 0
"""


def plan(target: Target) -> Plan:
    folder = places.config_dir(target.root)
    changes: list[Change] = [_hook(event, target.shared_hook(event)) for event in NAMES]
    changes.append(Server(("mcpServers", "memex"), {**target.shared_server, "timeout": CALL_SECONDS * 1000}))
    return Plan(
        [
            JsonFile(folder / "settings.json", changes, "comment legacy", 0o644 if target.root else 0o600),
            # Gemini CLI reads no policy from a project.
            edits.OwnFile(places.config_dir() / "policies/memex.toml", POLICY),
            *edits.skills(folder / "skills"),
            edits.boot_line((target.root or folder) / "GEMINI.md", target),
        ],
        [APPROVAL_NOTE, "Restart Gemini CLI and trust the folder: in an untrusted one it runs no hooks or servers."],
    )


def check(target: Target) -> Iterator[Finding]:
    layers = read_layers(places.settings_files(target.workspace, target.workspace))
    if not switched_off(layers, "security.folderTrust.enabled", "trust", False):
        yield from _trust(target.workspace)
    yield from switched_off(layers, "hooksConfig.enabled", "all hooks", False)
    yield from switched_off(layers, "admin.mcp.enabled", "all MCP servers", False)
    for file, layer in layers.items():
        yield from _shut_out(file, layer)
    yield from filters_in(layers)
    enablement = places.config_dir() / "mcp-server-enablement.json"
    if setting(read_settings(enablement), "memex.enabled") is False:
        yield Finding(f"The memex server is disabled in {enablement}", "Run `gemini mcp enable memex`.")
    for file in sorted(places.config_dir().glob("extensions/*/hooks/hooks.json")):
        yield from competing_filters(file, read_settings(file), {file.parent.parent.name: True})


def _hook(event: str, command: str) -> Hook:
    matcher = {"matcher": MATCHERS[event]} if event in MATCHERS else {}
    hook = {"name": "memex", "type": "command", "command": command, "timeout": hook_seconds(event) * 1000}
    return Hook(("hooks", NAMES[event]), {**matcher, "hooks": [hook]})


def _shut_out(file: Path, layer: Json) -> Iterator[Finding]:
    if "memex" in strings(layer, "hooksConfig.disabled"):
        yield Finding(f"{file} disables memex's hooks", "Run `/hooks enable memex` in Gemini CLI.")
    if {"memex", "*"} & set(strings(layer, "mcp.excluded")):
        yield Finding(f"{file} excludes the memex server", "Take it out of `mcp.excluded`.")
    if (allowed := strings(layer, "mcp.allowed")) and not {"memex", "*"} & set(allowed):
        fix = 'Add "memex" to `mcp.allowed`; Gemini CLI then approves all of its tools.'
        yield Finding(f"{file} allows only other MCP servers", fix)
    if (core := strings(layer, "tools.core")) and not any(tool.startswith("mcp_") for tool in core):
        yield Finding(f"{file} allows only built-in tools", 'Add "mcp_memex_*" to `tools.core`.')
    if strings(layer, "policyPaths"):
        fix = f"Add {places.config_dir() / 'policies'} to `policyPaths`, if it is not there."
        yield Finding(f"{file} names its own policies, so memex_read may ask for approval", fix, True)
    if setting(layer, "tools.sandbox"):
        fix = "Install memex in the sandbox's image, or use `security.toolSandboxing` instead."
        yield Finding(f"{file} runs all of Gemini CLI in a sandbox, where memex may be absent", fix, True)


def _trust(folder: Path) -> Iterator[Finding]:
    """The longest path in the trust file that covers the folder decides."""
    trust_file = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or places.config_dir() / "trustedFolders.json")
    level = {"true": "TRUST_FOLDER", "false": "DO_NOT_TRUST"}.get(os.environ.get("GEMINI_CLI_TRUST_WORKSPACE", ""))
    for path, each in sorted(read_settings(trust_file).items(), key=lambda rule: -len(rule[0])):
        covered = os.path.realpath(os.path.dirname(path) if each == "TRUST_PARENT" else path)
        level = level or (each if folder.resolve().is_relative_to(covered) else None)
    if level not in ("TRUST_FOLDER", "TRUST_PARENT"):
        text = f"Gemini CLI does not trust {folder}{'' if level else ' yet'}, so it runs no hooks or servers there"
        yield Finding(text, "Start Gemini CLI there and trust the folder, or use /permissions.", warning=not level)
