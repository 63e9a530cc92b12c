"""Wiring memex into Cursor."""

import json
from collections.abc import Iterator

from memex.hosts import edits
from memex.hosts.cursor import places
from memex.hosts.cursor.hooks import FAILURE, NAMES
from memex.hosts.diagnosis import competing_filters, read_settings
from memex.hosts.events import list_of, object_of
from memex.hosts.json_edits import JSONC, Change, Hook, JsonFile, Server, Value
from memex.hosts.ownership import is_our_hook
from memex.hosts.plan import Finding, Memo, Plan, Target
from memex.text import jsonc

_MATCHERS = {"preToolUse": "Shell|WebFetch|Read|Grep|MCP:.*memex_.*", "postToolUse": "Shell|Write|Delete|MCP:.*"}
_VERSION = Value(("version",), 1)


class _Version:
    """Cursor runs no hook of a file without `version`, so uninstall removes it only if no other hook is left."""

    def apply(self, text: str, memo: Memo) -> str:
        return text if "version" in jsonc.loads(text) else _VERSION.apply(text, memo)

    def revert(self, text: str, memo: Memo) -> str:
        is_needed = any(object_of(jsonc.loads(text), "hooks").values())
        return text if is_needed or "values" not in memo else _VERSION.revert(text, memo)


def plan(target: Target) -> Plan:
    folder = places.folder(target.root)
    changes: list[Change] = [_Version(), *(_hook(name, target.shared_hook(event)) for event, name in NAMES.items())]
    changes.append(_hook(FAILURE, target.shared_hook("posttooluse")))
    server = {"type": "stdio", **target.shared_server}
    return Plan(
        [
            JsonFile(folder / "hooks.json", changes, "comment BOM legacy"),
            JsonFile(folder / "mcp.json", [Server(("mcpServers", "memex"), server)], JSONC),
            # Cursor does not wait for the start hook, and subagents have none.
            edits.rule_file(folder / "rules/memex.mdc", "alwaysApply: true", target),
            *edits.skills(folder / "skills"),
        ],
        ["Restart Cursor, and enable the memex server in its MCP settings if it asks."],
    )


def check(target: Target) -> Iterator[Finding]:
    file = places.folder(target.root) / "hooks.json"
    hooks = object_of(read_settings(file), "hooks")
    yield from competing_filters(file, hooks)
    if "//" in json.dumps(hooks):
        fix = "Move that command into a script."
        yield Finding(f"Cursor takes `//` in a string of {file} for a comment, and drops every hook", fix)
    if any(is_our_hook(hook) and hook.get("failClosed") for event in hooks for hook in list_of(hooks, event)):
        yield Finding("With `failClosed`, Cursor blocks each call that memex lets pass", "Remove it.")


def _hook(name: str, command: str) -> Hook:
    matcher = {"matcher": _MATCHERS.get(name, "Shell")} if "ToolUse" in name else {}
    return Hook(("hooks", name), {"command": command, **matcher, "timeout": 60 if name == "postToolUse" else 10})
