"""Wiring memex into Codex."""

import re
from collections.abc import Iterator
from pathlib import Path

from memex import paths
from memex.hosts import edits, programs
from memex.hosts.codex import config, places, trust
from memex.hosts.codex.permissions import STARTED_BY
from memex.hosts.diagnosis import competing_filters, read_settings
from memex.hosts.events import EVENTS, Json, list_of, object_of
from memex.hosts.json_edits import Hook, JsonFile
from memex.hosts.plan import APPROVAL_NOTE, CALL_SECONDS, Finding, Plan, Target, hook_seconds
from memex.hosts.toml_edits import Keys, TomlFile
from memex.text.encoding import read_text

SERVER = ("mcp_servers", "memex")
_GRACE, _WAIT = ("mcp_optional_startup_grace_ms",), (*SERVER, "tool_timeout_sec")
_TRUST = "Start Codex, type /hooks and trust memex's hooks."
_SKIPPED = {
    "untrusted": "are not trusted yet",
    "changed": "have changed since they were trusted",
    "disabled": "are disabled",
}
# Codex gives a server only the variables that are named.
_PASSED = (
    "CODEX_HOME MEMEX_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY "
    "http_proxy https_proxy all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR VIRTUAL_ENV CONDA_PREFIX JAVA_HOME "
    "CARGO_HOME RUSTUP_HOME GOPATH"
)
# A change to any of this revokes the user's trust in the hook.
_GROUPS: dict[str, tuple[str, Json]] = {
    "pretooluse": ("^(Bash|mcp__memex__.*)$", {}),
    "posttooluse": ("^(Bash|apply_patch|update_plan)$", {}),
    "sessionstart": ("", {"additionalContextLimit": 4000}),
    "sessionend": ("", {"timeout": 3}),
}


def plan(target: Target) -> Plan:
    root, folder = target.root, places.folder(target.root)
    defaults: dict[Keys, object] = {
        (*SERVER, "env_vars"): _PASSED.split(),
        (*SERVER, "omit_tools_from"): ["deferred"],
        _WAIT: CALL_SECONDS,
        # The first request waits only 1 s for servers. `required` waits too, but without memex Codex would not start.
        _GRACE: 20_000,
    }
    values: dict[Keys, object] = {(*SERVER, key): value for key, value in target.shared_server.items()}
    values[(*SERVER, "env", STARTED_BY)] = "codex"
    project_note = ["Codex loads a project's settings only once you trust the project."] if root else []
    return Plan(
        [
            TomlFile(folder / "config.toml", SERVER, values, defaults, former={_GRACE: 5000, _WAIT: 3600}),
            JsonFile(folder / "hooks.json", [_hook(event, target.shared_hook(event)) for event in EVENTS], accepts=""),
            *edits.skills((root or paths.home()) / ".agents/skills"),
            *_boot_line(root or folder, target),
        ],
        [APPROVAL_NOTE, *project_note, f"{_TRUST} Until then it skips them. Restart Codex if it is running."],
        objection=lambda: _objection(folder / "config.toml"),
    )


def check(target: Target) -> Iterator[Finding]:
    root, file = target.workspace, places.folder(target.root) / "hooks.json"
    is_trusted = config.is_trusted(root)
    settings = config.layered(config.project_folders(root, root) if is_trusted else [])
    hooks = object_of(read_settings(file), "hooks")
    yield from (*_untrusted(trust.states(file, hooks, config.layered([]))), *_switches(settings))
    if target.root and not is_trusted:
        fix = "Start Codex there and answer that you trust it."
        yield Finding(f"Codex does not trust {root}, so it ignores the project's settings", fix, awaits_user=True)
    yield from competing_filters(file, hooks)
    inline = [groups for groups in object_of(settings, "hooks").values() if isinstance(groups, list)]
    yield from competing_filters(file.with_name("config.toml"), inline, object_of(settings, "plugins"))


def _hook(event: str, command: str) -> Hook:
    matcher, more = _GROUPS.get(event, ("", {}))
    handler = {"type": "command", "command": command, "timeout": hook_seconds(event), **more}
    later = ({"matcher": "^apply_patch$", "hooks": [handler]},) if event == "pretooluse" else ()
    return Hook(("hooks", EVENTS[event]), {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}, later)


def _boot_line(folder: Path, target: Target) -> list[edits.Block]:
    """Codex reads the override alone where there is one. The block has a name, since other hosts read AGENTS.md."""
    usual, override = folder / "AGENTS.md", folder / "AGENTS.override.md"
    lines = {override if override.exists() else usual: edits.BOOT_LINE} if target.instructions else {}
    return [edits.Block(file, lines.get(file, ""), "<!-- {} -->", "memex for Codex") for file in (usual, override)]


def _objection(file: Path) -> str:
    """Other errors may come of the scratch home, where the files that the settings name are missing."""
    if not file.is_file():
        return ""
    report = programs.ask("codex", "features", "list", files={".codex/config.toml": read_text(file)})
    fault = re.search(r"(?:invalid (?:type|value)|unknown variant|missing field).*\s+in `.+`", report)
    return f"{file}: {' '.join(fault[0].split())}" if fault else ""


def _untrusted(states: dict[str, str]) -> Iterator[Finding]:
    if set(states.values()) == {"trusted"}:
        yield Finding("Codex trusts memex's hooks")
    for state, problem in _SKIPPED.items():
        if events := ", ".join(event for event in states if states[event] == state):
            fix = "Enable them with /hooks in Codex." if state == "disabled" else _TRUST
            yield Finding(f"Codex skips hooks that {problem}: {events}", fix, awaits_user=state != "disabled")


def _switches(settings: Json) -> Iterator[Finding]:
    server, features = object_of(settings, *SERVER), object_of(settings, "features")
    if features.get("hooks", features.get("codex_hooks")) is False:
        yield Finding("Codex's hooks are switched off", "Remove `hooks = false` under [features].")
    if config.read(places.SYSTEM / "requirements.toml").get("allow_managed_hooks_only"):
        yield Finding("Codex runs only managed hooks here", "Ask your administrator to add memex's.")
    if server.get("enabled") is False:
        yield Finding("The memex server is disabled in Codex", "Remove `enabled` under [mcp_servers.memex].")
    if server.get("required"):
        fix = "Remove `required` under [mcp_servers.memex]."
        yield Finding("Codex will not start if memex is ever missing", fix, warning=True)
    if "memex_read" in list_of(server, "disabled_tools"):
        yield Finding("The agent cannot read what a digest leaves out", "Take memex_read off `disabled_tools`.")
