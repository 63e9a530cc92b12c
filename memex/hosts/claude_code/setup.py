"""Wiring memex into Claude Code."""

import hashlib
import os
from pathlib import Path

from memex import config
from memex.hosts import edits
from memex.hosts.claude_code import places, prefix
from memex.hosts.claude_code.hooks import FAILURE, TOOLS
from memex.hosts.claude_format import NAMES
from memex.hosts.events import object_of, text_of
from memex.hosts.inspect import competing_filters, read_settings, switched_off
from memex.hosts.json_edits import Approval, Change, Hook, JsonFile, Value
from memex.hosts.plan import APPROVAL_NOTE, PRE_APPROVED, Finding, Plan, Target
from memex.hosts.settings import HookSettings

MATCHERS = {
    "PreToolUse": "Bash|WebFetch|Read|Grep|mcp__memex__.*",
    "PostToolUse": "|".join([*(tool for tool in TOOLS if tool != "WebFetch"), "mcp__.*"]),
    FAILURE: "Bash|Read",
}


def plan(target: Target) -> Plan:
    root, settings = target.root, places.settings_file(target.root)
    folder = root / ".claude" if root else places.config_dir()
    changes: list[Change] = [_hook(name, target.hook(event)) for event, name in NAMES.items()]
    changes.append(_hook(FAILURE, target.hook("posttooluse")))
    changes += [Approval(("permissions", "allow"), f"mcp__memex__{tool}") for tool in PRE_APPROVED]

    wrapper = _wrapper(root)
    wrap = Value(("env", prefix.VARIABLE), str(wrapper), displaced=prefix.chained_by(_prefix_in(settings)))
    wanted = config.load(HookSettings).shell_prefix and prefix.bash() and " -" not in str(wrapper)
    changes.append(wrap if wanted else wrap.undone())

    server = {"type": "stdio", "command": target.server[0], "args": target.server[1:], "alwaysLoad": True}
    servers = ("projects", str(root), "mcpServers") if root else ("mcpServers",)
    instructions = root / "CLAUDE.local.md" if root else folder / "CLAUDE.md"
    return Plan(
        [
            edits.OwnFile(wrapper, prefix.script(target.launcher, _users_prefix(target)), 0o755),
            JsonFile(settings, changes),
            JsonFile(places.state_file(), [Value((*servers, "memex"), server, named_for_us=True)]),
            *edits.skills(folder / "skills"),
            edits.boot_line(instructions, target),
        ],
        tuple(NAMES),
        [APPROVAL_NOTE, "Restart Claude Code to load memex."],
        local=[settings] if root else [],
        needed_until_restart=[wrapper],
    )


def check(target: Target) -> list[Finding]:
    root = target.root or Path.cwd()
    layers = {file: read_settings(file) for file in places.settings_files(root)}
    findings = switched_off(layers, "disableAllHooks", "all hooks", True)
    project = object_of(object_of(read_settings(places.state_file()), "projects"), str(root))
    if "memex" in (project.get("disabledMcpServers") or ()):
        findings.append(Finding(f"The memex server is disabled in {root}", "Enable it with /mcp in Claude Code."))
    if prefix.chained_by(in_force := _prefixes(root)[0][1]) is not None:
        if fault := prefix.fault_in(in_force):
            fix = "Run `memex setup install`; if that is not enough, first set `shell_prefix = false` under [hooks]."
            findings.append(Finding(f"No command can run, because the shell prefix {in_force} fails: {fault}", fix))
    elif config.load(HookSettings).shell_prefix:
        findings.append(
            Finding(
                f"Another {prefix.VARIABLE} wins here, so failing commands get no digest",
                "Run `memex setup install --project`, which chains it.",
                warning=True,
            )
        )
    for file, layer in layers.items():
        findings += competing_filters(file, object_of(layer, "hooks"), object_of(layer, "enabledPlugins"))
    return findings


def _hook(name: str, command: str) -> Hook:
    matcher = {"matcher": MATCHERS[name]} if name in MATCHERS else {}
    # Only a huge output or transcript takes long.
    timeout = 60 if name.startswith(("PostToolUse", "PreCompact")) else 10
    return Hook(("hooks", name), {**matcher, "hooks": [{"type": "command", "command": command, "timeout": timeout}]})


def _wrapper(root: Path | None) -> Path:
    # Beside the settings that name it, not among memex's files: without it no command would run.
    ending = f"-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}" if root else ""
    return places.config_dir() / "memex" / f"shell{ending}"


def _prefixes(root: Path | None) -> list[tuple[Path | None, str]]:
    """Each settings file's prefix, strongest first, and last the environment's."""
    files = places.settings_files(root) if root else [places.settings_file(None)]
    found = [(file, value) for file in reversed(files) if (value := _prefix_in(file))]
    return [*found, (None, os.environ.get(prefix.VARIABLE, ""))]


def _prefix_in(file: Path) -> str:
    return text_of(object_of(read_settings(file), "env"), prefix.VARIABLE)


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
    # It came from an environment, which need not be this one. Only a program that is gone shows it given up.
    return remembered if prefix.exists(remembered) else ""
