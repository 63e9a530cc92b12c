"""Telling bulk from text that the agent asked to see exactly."""

from memex import config, hosts, routing
from memex.hosts.events import Call
from memex.tools.caller import Caller


def is_flood(caller: Caller, call: Call, length: int) -> bool:
    """For a host tool's output of `length` bytes, already known to be past the threshold."""
    root, cwd = caller.project.root, caller.cwd
    excluded = config.load(routing.ExcludeSettings, root)
    if call.kind == "shell":
        if routing.is_raw(call.command) or excluded.excludes_command(call.command, root, cwd):
            return False
        cap = hosts.get(caller.platform or hosts.DEFAULT).output_cap
        return length > cap or not routing.wants_exact_text(call.command)
    if call.kind == "read":
        path = cwd / call.paths[0] if call.paths else None
        return bool(path and not call.ranged and routing.is_bulk_file(path) and not excluded.excludes_path(path, root))
    if call.kind == "mcp":
        return not excluded.excludes_command(call.name, root, cwd)
    return call.kind in ("search", "task") and not call.ranged
