"""Converting OpenClaw's messages and tool results to memex's own types."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from memex.conversation.message import ASSISTANT, SYSTEM, TOOL, USER, Message
from memex.hosts.events import Call, Json, Result, list_of, object_of, text_of
from memex.shaping.output import Output
from memex.text.budget import estimate_tokens, size

_ROLES = {"user": USER, "assistant": ASSISTANT, "toolResult": TOOL, "tool": TOOL}
_CALLS = ("toolCall", "toolUse", "tool_use", "functionCall")
_IMAGE_TOKENS = 1600
_CAPS = ((140_000, 64_000), (50_000, 32_000), (0, 16_000))
"""From each budget of tokens upwards, the most of a tool's result that OpenClaw shows."""
_LAST_INSTANT = 2.0**35
_EXACT_TOOLS = ("memex_", "tool_search", "tool_describe", "edit", "write", "apply_patch")


def messages(given: object, *, heartbeat: bool = False) -> list[Message]:
    listed = given if isinstance(given, list) else []
    return [_message(each if isinstance(each, dict) else {}, heartbeat) for each in listed]


def tool_output(event: Json, cwd: Path) -> Output:
    name, arguments = text_of(event, "toolName"), object_of(event, "args")
    if name == "exec":
        call = Call("shell", name, command=text_of(arguments, "command"))
    elif name == "read":
        path = text_of(arguments, "path") or text_of(arguments, "file_path")
        call = Call("read", name, paths=(path,), ranged=bool(arguments.get("offset") or arguments.get("limit")))
    else:
        call = Call("other" if name.startswith(_EXACT_TOOLS) else "mcp", name, url=text_of(arguments, "url"))
    code, text = event.get("exitCode"), text_of(event, "text")
    if name == "web_fetch" and (page := _page_in(text)):
        call, text = replace(call, paths=("page.md",)), page
    budget = event.get("budget")
    cap = next(cap for least, cap in _CAPS if not least or (isinstance(budget, int | float) and budget >= least))
    exit_code = code if isinstance(code, int) else None
    return Output(call, Result(text, shown=min(size(text), cap), exit_code=exit_code, means="replace"), cwd, cap)


def _page_in(result: str) -> str:
    """A fetched page as text, with the other fields of its JSON on a last line."""
    with suppress(ValueError, RecursionError):
        if page := text_of(fields := json.loads(result), "text"):
            del fields["text"]
            return f"{page}\n\n{json.dumps(fields, ensure_ascii=False)}\n"
    return ""


def _message(given: Json, heartbeat: bool) -> Message:
    role, tool = _ROLES.get(text_of(given, "role"), SYSTEM), text_of(given, "toolName")
    parts = [text_of(given, key) for key in ("content", "summary", "command", "output")]
    calls, unseen = [], 0
    for block in list_of(given, "content"):
        kind = text_of(block, "type")
        if kind in _CALLS:
            calls.append(text_of(block, "id"))
            arguments = json.dumps(block.get("arguments", block.get("input")), ensure_ascii=False, sort_keys=True)
            parts.append(f"[call {text_of(block, 'name')} {arguments}]")
        elif kind == "image":
            parts.append("[image]")
            unseen += _IMAGE_TOKENS
        else:
            parts.append(block if isinstance(block, str) else text_of(block, "text"))
            unseen += estimate_tokens(text_of(block, "thinking"))
    text = "\n".join(filter(None, parts))
    # What memex itself returned is stored elsewhere, and would only crowd out its original.
    quiet = heartbeat or tool.startswith("memex_") or text.startswith(("[call memex_search", "[call memex_read"))
    speaker = tool or text_of(object_of(given, "__openclaw"), "senderName")
    at = _seconds(given.get("timestamp"))
    return Message(role, text, at, speaker, tuple(calls), text_of(given, "toolCallId"), unseen, quiet)


def _seconds(timestamp: object) -> float:
    seconds = timestamp / 1000 if isinstance(timestamp, int | float) else 0.0
    if isinstance(timestamp, str):
        with suppress(ValueError):
            seconds = datetime.fromisoformat(timestamp).timestamp()
    return seconds if 0 < seconds < _LAST_INSTANT else 0.0
