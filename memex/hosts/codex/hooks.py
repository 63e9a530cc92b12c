"""Codex's hook payloads and replies."""

import json
import re
from dataclasses import replace

from memex.abilities import without_prelude
from memex.hosts.codex import rollout
from memex.hosts.dialect import Dialect, event_of, fields_of, folder_of, patched_files, wrapped
from memex.hosts.events import EVENTS, Call, Event, Json, Reply, Result, decoded, object_of, path_of, text_of

# Codex's payloads do not say whether a command failed.
_SIGNS = ("capture.sh", "rror", "ERROR", "ailed", "FAIL", "ailure", "fatal", "panic", "not found", "No such")
DIALECT = Dialect({"Bash": "shell", "apply_patch": "edit", "update_plan": "todo"}, _SIGNS)


def parse(name: str, payload: Json) -> Event:
    event = event_of(name, payload, call := call_of(payload), _result)
    asked: Json = {}
    if call.kind in ("shell", "edit"):
        asked = rollout.call_of(event.transcript, call.id)
        # In code mode a script gets the output, and the model may never see it.
        is_direct = asked.get("type") != "custom_tool_call" or asked.get("name") == "apply_patch"
        command = without_prelude(call.command) if name == "posttooluse" else call.command
        call = replace(call, command=command, folder=text_of(decoded(asked, "arguments"), "workdir"))
        event = replace(event, call=call, may_refer_back=is_direct, agent_transcript=event.transcript)
    if name != "pretooluse":
        return replace(event, reason="resume") if payload.get("source") == "fork" else event
    limits = rollout.limits(event.transcript) | ({"plan": True} if event.mode == "plan" else {})
    may_rewrite = call.kind == "shell" and _may_rewrite(event, limits, asked)
    return replace(event, mode=json.dumps(limits), may_rewrite=may_rewrite)


def render(event: Event, reply: Reply) -> Json:
    fields = fields_of(event, reply)
    if reply.command and not reply.deny:
        # Codex takes a rewrite only with `allow`, which approves nothing: it judges the new command like any other.
        fields |= {"permissionDecision": "allow", "updatedInput": {"command": reply.command}}
    return fields if event.name == "stop" else wrapped(EVENTS[event.name], fields)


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
        # A rewrite adds a command, after which the user's allow rule would no longer cover the whole line.
        and not execpolicy.mentions(event.call.command, locate(event.cwd)[0], event.cwd)
    )


def call_of(payload: Json) -> Call:
    call = DIALECT.call(payload)
    if call.kind != "edit":
        return call
    paths = tuple(str(folder_of(payload) / path) for path in patched_files(call.command))
    return replace(call, command="", paths=paths, written="\n".join(re.findall(r"(?m)^[+ ](.*)", call.command)))


def _result(call: Call, payload: Json) -> Result:
    """A hook gets output that Codex has already cut, so it is never digested here."""
    code = rollout.exit_code(path_of(payload, "transcript_path"), call.id) if call.kind == "shell" else None
    is_captured = without_prelude(call.command) != call.command
    return Result(text_of(payload, "tool_response"), failed=bool(code), exit_code=code, captured=is_captured)
