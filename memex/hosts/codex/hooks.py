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
    call = call_of(payload)
    event = claude_format.event(name, payload, call)
    asked: Json = {}
    if call.kind in ("shell", "edit"):
        asked = rollout.call_of(event.transcript, text_of(payload, "tool_use_id"))
        # In code mode a script gets the output, and the model may never see it.
        is_direct = asked.get("type") != "custom_tool_call" or asked.get("name") == "apply_patch"
        call = replace(call, id=text_of(payload, "tool_use_id"), folder=rollout.folder_of(asked))
        event = replace(event, call=call, may_refer_back=is_direct, agent_transcript=event.transcript)
    if name == "posttooluse":
        return _ended(event)
    if name != "pretooluse":
        return replace(event, reason="resume") if payload.get("source") == "fork" else event
    limits = rollout.limits(event.transcript) | ({"plan": True} if event.mode == "plan" else {})
    may_rewrite = call.kind == "shell" and _may_rewrite(event, limits, asked)
    return replace(event, mode=json.dumps(limits), may_rewrite=may_rewrite)


def render(event: Event, reply: Reply) -> Json | None:
    if event.name == "stop":
        return {"decision": "block", "reason": reply.deny} if reply.deny else None
    # Codex takes a rewrite only with `allow`, which approves nothing: it judges the new command like any other.
    rewrite = {"permissionDecision": "allow", "updatedInput": {"command": reply.command}} if reply.command else {}
    return claude_format.answer(event.name, reply, rewrite)


def allows_rewrite(limits: Json) -> bool:
    """Whether, under a turn's settings, a rewrite needs no approval of its own and can keep its log."""
    sandbox = object_of(limits, "sandbox_policy")
    is_confined = sandbox.get("type") == "read-only" or sandbox.get("exclude_slash_tmp")
    return limits.get("approval_policy") != "untrusted" and not is_confined


def _may_rewrite(event: Event, limits: Json, asked: Json) -> bool:
    """Whether Codex would treat the rewrite exactly as it treats the command."""
    from memex.hosts.codex import execpolicy
    from memex.project import locate

    return (
        allows_rewrite(limits)
        and not rollout.is_special(asked)
        # An allow rule lifts the sandbox only for a command that it covers whole.
        and not execpolicy.mentions(event.call.command, locate(event.cwd)[0], event.cwd)
    )


def call_of(payload: Json) -> Call:
    name, arguments = text_of(payload, "tool_name"), object_of(payload, "tool_input")
    if ours := re.fullmatch(r"mcp__.*__(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    kind, command = TOOLS.get(name, "mcp" if name.startswith("mcp__") else "other"), text_of(arguments, "command")
    if kind == "edit":
        folder = folder_of(payload)
        paths = tuple(str(folder / path) for path in claude_format.patched_files(command))
        return Call(kind, name, arguments, paths=paths, written="\n".join(re.findall(r"(?m)^[+ ](.*)", command)))
    todos = tuple(("", text_of(step, "step"), text_of(step, "status")) for step in list_of(arguments, "plan"))
    return Call(kind, name, arguments, command=command, todos=todos)


def _ended(event: Event) -> Event:
    """A hook gets output that Codex has already cut, so it is never digested here."""
    text, command = text_of(event.payload, "tool_response"), without_prelude(event.call.command)
    is_shell = event.call.kind == "shell"
    code = rollout.exit_code(event.transcript, text_of(event.payload, "tool_use_id")) if is_shell else None
    result = Result(text, failed=bool(code), exit_code=code, captured=command != event.call.command)
    return replace(event, call=replace(event.call, command=command), result=result)
