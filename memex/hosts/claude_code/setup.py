"""Wiring memex into Claude Code."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from memex import config, paths
from memex.hosts import edits, programs
from memex.hosts.claude_code import places, prefix
from memex.hosts.claude_code.hooks import FAILURE, TOOLS
from memex.hosts.diagnosis import filters_in, read_layers, read_settings, switched_off
from memex.hosts.events import EVENTS, Json, list_of, text_of
from memex.hosts.json_edits import Approval, Change, Default, Hook, JsonFile, Member, Server, Undone, Value
from memex.hosts.plan import APPROVAL_NOTE, CALL_SECONDS, PRE_APPROVED, Finding, Plan, Target, hook_seconds
from memex.hosts.rule_files import setting, strings
from memex.hosts.settings import HookSettings

MATCHERS = {
    "PreToolUse": "Bash|WebFetch|Read|Grep|Edit|MultiEdit|Write|NotebookEdit|mcp__memex__.*",
    "PostToolUse": "|".join([*(tool for tool in TOOLS if tool != "WebFetch"), "mcp__.*"]),
    FAILURE: "Bash|Read",
}


def plan(target: Target) -> Plan:
    root, settings = target.root, places.settings_file(target.root)
    folder = root / ".claude" if root else places.config_dir()
    # The first request of `claude -p` waits only a moment for the server, which is not enough on a busy machine.
    changes: list[Change] = [Default(("env", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS"), "30000")]
    changes += [_hook(name, event, target) for event, name in (*EVENTS.items(), ("posttooluse", FAILURE))]
    changes += [Approval(("permissions", "allow"), f"mcp__memex__{tool}") for tool in PRE_APPROVED]

    wrapper = _wrapper(root)
    wrap = Value(("env", prefix.VARIABLE), str(wrapper), displaced=prefix.chained_by(_prefix_in(settings)))
    wanted = config.load(HookSettings).shell_prefix and prefix.bash() and " -" not in str(wrapper)
    # The prefix runs inside the host's sandbox, which may hide the home folder. Then no command could start.
    readable = Member(("sandbox", "filesystem", "allowRead"), str(wrapper.parent))
    changes += [wrap, readable] if wanted else [Undone(wrap), Undone(readable)]

    server = {"type": "stdio", "command": target.server[0], "args": target.server[1:], "timeout": CALL_SECONDS * 1000}
    servers = ("projects", str(root), "mcpServers") if root else ("mcpServers",)
    # The server marks its everyday tools to be always loaded. That flag on the entry would load the rare ones too.
    entry = Server((*servers, "memex"), server, former=("alwaysLoad",))
    instructions = root / "CLAUDE.local.md" if root else folder / "CLAUDE.md"
    return Plan(
        [
            edits.OwnFile(wrapper, prefix.script(target.launcher, _users_prefix(target)), 0o755),
            JsonFile(settings, changes, "BOM UTF-16 legacy"),
            JsonFile(places.state_file(), [entry], "BOM legacy"),
            *edits.skills(folder / "skills"),
            edits.boot_line(instructions, target),
        ],
        [APPROVAL_NOTE, "Restart Claude Code to load memex."],
        local=[settings] if root else [],
        needed_until_restart=[wrapper],
        objection=lambda: _objection(settings),
    )


def check(target: Target) -> Iterator[Finding]:
    root = target.workspace
    layers = read_layers(places.settings_files(root))
    yield from switched_off(layers, "disableAllHooks", "all hooks", True)
    if "memex" in list_of(read_settings(places.state_file()), "projects", str(root), "disabledMcpServers"):
        yield Finding(f"The memex server is disabled in {root}", "Enable it with /mcp in Claude Code.")
    hiding = [file for file, layer in layers.items() if _hides_home(layer)]
    if prefix.chained_by(in_force := _prefixes(root)[0][1]) is not None:
        if fault := prefix.fault_in(in_force):
            fix = "Run `memex setup install`; if that is not enough, first set `shell_prefix = false` under [hooks]."
            yield Finding(f"No command can run, because the shell prefix {in_force} fails: {fault}", fix)
        elif hiding and any(setting(layer, "sandbox.enabled") for layer in layers.values()):
            fault = f"{hiding[0]} hides memex from Claude Code's sandbox, so failing commands get no digest there"
            yield Finding(fault, "Have the agent run long builds with memex_execute.", warning=True)
    elif config.load(HookSettings).shell_prefix:
        fault = f"Another {prefix.VARIABLE} wins here, so failing commands get no digest"
        yield Finding(fault, "Run `memex setup install --project`, which chains it.", warning=True)
    yield from filters_in(layers)


def _hides_home(layer: Json) -> bool:
    is_denied = {"~", "~/", "~/**", str(paths.home())} & set(strings(layer, "sandbox.filesystem.denyRead"))
    return bool(is_denied or setting(layer, "permissions.blockReadsOutsideWorkingDirectories"))


def _objection(file: Path) -> str:
    """One value of the wrong type voids the whole file. `claude doctor` shows a probe setting only if it does not."""
    if not (settings := read_settings(file)):
        return ""
    probe = json.dumps({**settings, "autoUpdatesChannel": "stable"})
    report = programs.ask("claude", "doctor", files={".claude/settings.json": probe})
    faults = re.findall(r"(?m)^- .*settings\.json › (?!.* was (?:skipped|ignored))(.+)$", report)
    return f"{file}: {'; '.join(faults)}" if faults and "Auto-update channel: latest" in report else ""


def _hook(name: str, event: str, target: Target) -> Hook:
    matcher = {"matcher": MATCHERS[name]} if name in MATCHERS else {}
    hook = {"type": "command", "command": target.hook(event), "timeout": hook_seconds(event)}
    return Hook(("hooks", name), {**matcher, "hooks": [hook]})


def _wrapper(root: Path | None) -> Path:
    # No command runs without this file, so it lies beside the settings that name it, where deleting memex leaves it.
    ending = f"-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}" if root else ""
    return places.config_dir() / "memex" / f"shell{ending}"


def _prefixes(root: Path | None) -> list[tuple[Path | None, str]]:
    """Each settings file's prefix, strongest first, and last the environment's."""
    files = places.settings_files(root) if root else [places.settings_file(None)]
    found = [(file, value) for file in reversed(files) if (value := _prefix_in(file))]
    return [*found, (None, os.environ.get(prefix.VARIABLE, ""))]


def _prefix_in(file: Path) -> str:
    return text_of(read_settings(file), "env", prefix.VARIABLE)


def _users_prefix(target: Target) -> str:
    """The prefix that would hold without memex."""
    remembered = ""
    for file, value in _prefixes(target.root):
        chained = prefix.chained_by(value)
        if value and chained is None:
            return value
        if chained and any(target.memos.get(str(file), {}).get("values", {}).values()):
            return chained
        remembered = remembered or chained or ""
    # The chained prefix came from an environment variable, which this shell may lack, so it stays while it exists.
    return remembered if prefix.exists(remembered) else ""
