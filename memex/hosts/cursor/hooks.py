"""Cursor's hook payloads and replies."""

import json
import os
import re
from contextlib import suppress

from memex.hosts.events import Call, Dialect, Event, Json, Kind, Reply, Result, folder_of, list_of, object_of, text_of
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
_FAILED = tuple(f'exitCode\\":{space}{start}' for space in ("", " ") for start in "-123456789")
DIALECT = Dialect(TOOLS, output_key="tool_output", signs=(f'"{FAILURE}"', *_FAILED))


def parse(name: str, payload: Json) -> Event:
    # A user's hook runs in ~/.cursor, and `cwd` may be absent or empty.
    roots = [root for root in list_of(payload, "workspace_roots") if isinstance(root, str)]
    cwd = text_of(payload, "cwd") or next(iter(roots), "") or os.environ.get("CURSOR_PROJECT_DIR", "")
    payload, call = {**payload, "cwd": cwd}, _call(payload)
    return Event(
        name,
        folder_of(payload),
        payload,
        session=text_of(payload, "conversation_id") or text_of(payload, "session_id"),
        mode=text_of(payload, "composer_mode"),
        shares_server=True,
        call=call,
        result=_result(call, payload) if name == "posttooluse" else Result(),
        prompt=text_of(payload, "prompt"),
        reason="startup",
        was_held=bool(payload.get("loop_count")),
    )


def render(event: Event, reply: Reply) -> Json | None:
    if event.name == "stop":
        return {"followup_message": reply.deny} if reply.deny else None
    if reply.deny:
        # Some versions show the agent only the user's message.
        return {"permission": "deny", "user_message": reply.deny, "agent_message": reply.deny}
    fields: Json = {"additional_context": reply.context} if reply.context else {}
    if reply.command:
        fields["updated_input"] = {**event.call.arguments, "command": reply.command}
    if reply.output:
        fields["updated_mcp_tool_output"] = {"content": [{"type": "text", "text": reply.output}], "isError": False}
    return {"continue": True, **fields} if event.name == "userpromptsubmit" else fields or None


def _call(payload: Json) -> Call:
    name, arguments = text_of(payload, "tool_name"), _object(payload, "tool_input")
    if ours := re.fullmatch(r"MCP:(?:.*[-:_])?(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    path = text_of(arguments, "file_path") or text_of(arguments, "path")
    return Call(
        TOOLS.get(name, "mcp" if name.startswith("MCP:") else "other"),
        name,
        arguments,
        command=text_of(arguments, "command"),
        url=text_of(arguments, "url"),
        paths=(path,) if path else (),
        ranged=any(arguments.get(key) is not None for key in ("offset", "limit")),
        background=arguments.get("is_background") is True or arguments.get("block_until_ms") == 0,
    )


def _result(call: Call, payload: Json) -> Result:
    if payload.get("hook_event_name") == FAILURE:
        ran = payload.get("failure_type") != "permission_denied" and not payload.get("is_interrupt")
        return Result(text_of(payload, "error_message"), failed=True) if ran else Result(failed=True)
    output = _object(payload, "tool_output")
    if call.kind == "mcp":
        blocks = list_of(output, "content")
        if output.get("isError") or any(text_of(block, "type") != "text" for block in blocks):
            return Result()
        text = "\n".join(text_of(block, "text") for block in blocks)
        return Result(text, shown=size(text), means="replace")
    code = output["exitCode"] if isinstance(output.get("exitCode"), int) else None
    text = "\n".join(filter(None, (text_of(output, key) for key in ("output", "stdout", "stderr"))))
    return Result(text, failed=bool(code), exit_code=code)


def _object(payload: Json, key: str) -> Json:
    """An object that may come as JSON in a string."""
    with suppress(ValueError, RecursionError):
        return object_of({key: json.loads(text_of(payload, key))}, key)
    return object_of(payload, key)
