"""OpenClaw's tool policy, as far as it bears on what memex could do in a tool's place."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from memex.hosts.events import Json, list_of, object_of, text_of, value_of
from memex.hosts.openclaw import config, places
from memex.permissions import Fence, Permissions, Rule

_NAMES = {
    "exec": ("exec", "bash", "group:runtime"),
    "read": ("read", "group:fs"),
    "write": ("write", "group:fs"),
    "web_fetch": ("web_fetch", "group:web"),
}


def load(root: Path, cwd: Path, mode: str) -> Iterator[Permissions]:
    file = places.config_file()
    tools = object_of(config.read(file), "tools")

    def rules(tool: str, pattern: str) -> tuple[Rule, ...]:
        why = closed_by(tools, _NAMES[tool])
        return (Rule("deny", pattern, why, str(file)),) if why else ()

    yield Permissions(
        commands=rules("exec", "*") or _approvals(object_of(tools, "exec"), str(file)),
        reads=rules("read", "/**"),
        urls=rules("web_fetch", "*"),
        read_only=bool(rules("write", "/**")),
        fence=Fence((cwd,), "tools.fs.workspaceOnly", str(file))
        if value_of(tools, "fs", "workspaceOnly") is True
        else None,
    )


def closed_by(tools: Json, names: Sequence[str]) -> str:
    """The setting that takes away the tool that goes by `names`, if one does."""
    if _lists(tools, "deny", names):
        return "tools.deny"
    return "tools.allow" if list_of(tools, "allow") and not _lists(tools, "allow", names) else ""


def _approvals(execution: Json, file: str) -> tuple[Rule, ...]:
    mode = text_of(execution, "mode") or text_of(execution, "security") or "full"
    if mode == "full" and execution.get("ask") != "always":
        return ()
    return (Rule("deny" if mode == "deny" else "ask", "*", "tools.exec", file),)


def _lists(tools: Json, key: str, names: Sequence[str]) -> bool:
    return any(fnmatchcase(name, str(pattern).strip().lower()) for pattern in list_of(tools, key) for name in names)
