"""Codex's hook payloads and replies."""

import json
import re
from dataclasses import replace

from memex.abilities import without_prelude
from memex.hosts import claude_format
from memex.hosts.codex import rollout
from memex.hosts.events import Call, Dialect, Event, Json, Kind, Reply, Result, folder_of, list_of, object_of, text_of

TOOLS: dict[str, Kind] = {"Bash": "shell", "apply_patch": "edit", "update_plan": "todo"}
DIALECT = Dialect(TOOLS, signs=("capture.sh", *claude_format.FAILURE_WORDS))


def parse(name: str, payload: Json) -> Event:
    call = _call(payload)
    event = claude_format.event(name, payload, call)
    if name == "posttooluse":
        return _ended(event)
    if name != "pretooluse":
        return replace(event, reason="resume") if payload.get("source") == "fork" else event
    limits = rollout.limits(event.transcript) | ({"plan": True} if event.mode == "plan" else {})
    may_rewrite = call.kind == "shell" and _may_rewrite(event, limits)
    return replace(event, mode=json.dumps(limits), may_rewrite=may_rewrite)


def render(event: Event, reply: Reply) -> Json | None:
    if event.name == "stop":
        return {"decision": "block", "reason": reply.deny} if reply.deny else None
    # Codex takes a rewrite only with `allow`, which approves nothing: it judges the new command like any other.
    rewrite = {"permissionDecision": "allow", "updatedInput": {"command": reply.command}} if reply.command else {}
    return claude_format.answer(event.name, reply, rewrite)


def _may_rewrite(event: Event, limits: Json) -> bool:
    """Whether Codex would treat the rewrite exactly as it treats the command, and the log can be kept."""
    from memex.hosts.codex import execpolicy
    from memex.project import locate

    sandbox = object_of(limits, "sandbox_policy")
    return not (
        limits.get("approval_policy") == "untrusted"
        or sandbox.get("type") == "read-only"
        or sandbox.get("exclude_slash_tmp")
        or rollout.is_special(event.transcript, text_of(event.payload, "tool_use_id"))
        # An allow rule lifts the sandbox only for a command that it covers whole.
        or execpolicy.mentions(event.call.command, locate(event.cwd)[0], event.cwd)
    )


def _call(payload: Json) -> Call:
    name, arguments = text_of(payload, "tool_name"), object_of(payload, "tool_input")
    if ours := re.fullmatch(r"mcp__.*__(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    kind, command = TOOLS.get(name, "mcp" if name.startswith("mcp__") else "other"), text_of(arguments, "command")
    if kind == "edit":
        folder = folder_of(payload)
        return Call(
            kind, name, arguments, paths=tuple(str(folder / path) for path in claude_format.patched_files(command))
        )
    todos = tuple(("", text_of(step, "step"), text_of(step, "status")) for step in list_of(arguments, "plan"))
    return Call(kind, name, arguments, command=command, todos=todos)


def _ended(event: Event) -> Event:
    """A hook gets output that Codex has already cut, so it is never digested here."""
    text, command = text_of(event.payload, "tool_response"), without_prelude(event.call.command)
    is_shell = event.call.kind == "shell"
    code = rollout.exit_code(event.transcript, text_of(event.payload, "tool_use_id")) if is_shell else None
    result = Result(text, failed=bool(code), exit_code=code, captured=command != event.call.command)
    return replace(event, call=replace(event.call, command=command), result=result)
