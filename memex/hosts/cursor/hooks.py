"""Cursor's hook payloads and replies."""

import os
from dataclasses import replace

from memex.hosts.dialect import Dialect, event_of
from memex.hosts.events import Call, Event, Json, Kind, Reply, Result, decoded, list_of, text_of
from memex.text.budget import size

FAILURE = "postToolUseFailure"
NAMES = {
    "pretooluse": "preToolUse",
    "posttooluse": "postToolUse",
    "sessionstart": "sessionStart",
    "userpromptsubmit": "beforeSubmitPrompt",
    "precompact": "preCompact",
    "stop": "stop",
    "sessionend": "sessionEnd",
}
TOOLS: dict[str, Kind] = {
    "Shell": "shell",
    "WebFetch": "fetch",
    "Read": "read",
    "Grep": "search",
    "Write": "edit",
    "Delete": "edit",
}
# A result is JSON inside a string.
_SIGNS = (f'"{FAILURE}"', *(f'exitCode\\":{space}{start}' for space in ("", " ") for start in "-123456789"))
DIALECT = Dialect(
    TOOLS,
    _SIGNS,
    NAMES,
    own_prefix="MCP:(?:.*[-:_])?",
    mcp_prefix="MCP:",
    path_keys=("file_path", "path"),
    output_key="tool_output",
)


def parse(name: str, payload: Json) -> Event:
    # A user's hook runs in ~/.cursor, and `cwd` may be absent or empty.
    roots = [root for root in list_of(payload, "workspace_roots") if isinstance(root, str)]
    cwd = text_of(payload, "cwd") or next(iter(roots), "") or os.environ.get("CURSOR_PROJECT_DIR", "")
    call = DIALECT.call(payload)
    call = replace(call, background=call.background or call.arguments.get("block_until_ms") == 0)
    return replace(event_of(name, {**payload, "cwd": cwd}, call, _result), shares_server=True, transcript=None)


def render(event: Event, reply: Reply) -> Json:
    if event.name == "stop":
        return {"followup_message": reply.deny} if reply.deny else {}
    if reply.deny:
        # Some versions show the agent only the user's message.
        return {"permission": "deny", "user_message": reply.deny, "agent_message": reply.deny}
    # Cursor's documentation does not list this field for every event on which it is sent.
    fields: Json = {"additional_context": reply.context} if reply.context else {}
    if reply.command:
        fields["updated_input"] = {**event.call.arguments, "command": reply.command}
    if reply.output:
        fields["updated_mcp_tool_output"] = {"content": [{"type": "text", "text": reply.output}], "isError": False}
    return {"continue": True, **fields} if event.name == "userpromptsubmit" else fields


def _result(call: Call, payload: Json) -> Result:
    if payload.get("hook_event_name") == FAILURE:
        ran = payload.get("failure_type") != "permission_denied" and not payload.get("is_interrupt")
        return Result(text_of(payload, "error_message"), failed=True) if ran else Result(failed=True)
    output = decoded(payload, "tool_output")
    if call.kind == "mcp":
        blocks = list_of(output, "content")
        if output.get("isError") or any(text_of(block, "type") != "text" for block in blocks):
            return Result()
        text = "\n".join(text_of(block, "text") for block in blocks)
        return Result(text, shown=size(text), means="replace")
    code = output["exitCode"] if isinstance(output.get("exitCode"), int) else None
    text = "\n".join(filter(None, (text_of(output, key) for key in ("output", "stdout", "stderr"))))
    return Result(text, failed=bool(code), exit_code=code)
