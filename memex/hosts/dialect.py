"""Reading hook payloads and writing replies, as far as the hosts agree. A host's `hooks.py` has where it differs.

Where hosts have different names for one field, the names are tried in order, and the first that is there counts.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from memex.hosts.events import EVENTS, Call, Event, Json, Kind, Reply, Result, decoded, list_of, path_of, text_of
from memex.text.budget import size

_RANGES = ("offset", "limit", "pages", "start_line", "end_line", "view_range", "forceReadLargeFiles")
_BACKGROUND = ("run_in_background", "is_background", "isBackground")
# VS Code's to-dos have a description beside their title, so that name comes last.
_TODO_TEXT = ("content", "step", "title", "description")
_LONGEST_TAIL = 4096


@dataclass(frozen=True)
class Dialect:
    """A host's names for things, by default Claude Code's. By them a hook dismisses most calls unparsed."""

    tools: Mapping[str, Kind]
    signs: tuple[str, ...] = ()
    """Text in a raw payload that calls for a closer look however small it is. Every failed call must show one."""
    events: Mapping[str, str] = field(default_factory=EVENTS.copy)
    """The events that install wires, each with the host's name for it."""
    own_prefix: str = "mcp__.*__"
    mcp_prefix: str = "mcp__"
    """Regular expressions for what the host puts before the name of a memex tool, and of any MCP tool."""
    path_keys: tuple[str, ...] = ("file_path", "notebook_path")
    tool_key: str = "tool_name"
    input_key: str = "tool_input"
    output_key: str = "tool_response"

    def call(self, payload: Json) -> Call:
        name, given = text_of(payload, self.tool_key), decoded(payload, self.input_key)
        if ours := re.fullmatch(rf"{self.own_prefix}(memex_\w+)", name):
            return Call("memex", ours[1], given)
        paths = [_first(given, *self.path_keys), *patched_files(_first(given, "input", "patchText"))]
        todos = [todo for key in ("todos", "plan", "todoList") for todo in list_of(given, key)]
        return Call(
            self.tools.get(name, "mcp" if re.match(self.mcp_prefix, name) else "other"),
            name,
            given,
            command=text_of(given, "command"),
            url=text_of(given, "url"),
            question=_first(given, "prompt", "query"),
            paths=tuple(filter(None, paths)),
            ranged=any(value not in (None, []) and value is not False for value in map(given.get, _RANGES)),
            background=any(given.get(key) is True for key in _BACKGROUND) or given.get("mode") == "async",
            id=text_of(payload, "tool_use_id"),
            todos=tuple(("", _first(todo, *_TODO_TEXT), text_of(todo, "status")) for todo in todos),
        )


def event_of(name: str, payload: Json, call: Call, result_of: Callable[[Call, Json], Result]) -> Event:
    return Event(
        name,
        folder_of(payload),
        payload,
        session=_first(payload, "conversation_id", "session_id", "sessionId", "session"),
        mode=_first(payload, "permission_mode", "composer_mode"),
        agent=_first(payload, "agent_id", "agentId", "subagent"),
        call=call,
        result=result_of(call, payload) if name == "posttooluse" else Result(),
        prompt=text_of(payload, "prompt"),
        reason=payload["source"] if payload.get("source") in ("resume", "clear", "compact") else "startup",
        transcript=path_of(payload, "transcript_path") or path_of(payload, "transcriptPath"),
        last_message=_first(payload, "last_assistant_message", "prompt_response", "last_message"),
        was_held=any(map(payload.get, ("stop_hook_active", "loop_count", "was_held"))),
    )


def folder_of(payload: Json) -> Path:
    """The folder that a payload names, or else the hook's own."""
    return path_of(payload, "cwd") or Path.cwd()


def patched_files(patch: str) -> list[str]:
    """The files that the text of an `apply_patch` call names."""
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch)


def unframed(text: str, head: str, tail: str) -> Result:
    """A tool's output, apart from the host's words that the regular expressions `head` and `tail` match around it."""
    start = found.end() if (found := re.match(head, text)) else 0
    found = re.compile(rf"(?:{tail})\Z").search(text, max(start, len(text) - _LONGEST_TAIL))
    end = found.start() if found else len(text)
    return Result(text[start:end], shown=size(text[start:end]), head=text[:start], tail=text[end:])


def fields_of(event: Event, reply: Reply, input_key: str = "updatedInput") -> Json:
    """All of a reply but its output, in Claude Code's words. `input_key` is the host's for a call's new arguments."""
    if event.name == "stop":
        return {"decision": "block", "reason": reply.deny} if reply.deny else {}
    fields: Json = {"permissionDecision": "deny", "permissionDecisionReason": reply.deny} if reply.deny else {}
    if reply.command:
        fields[input_key] = {**event.call.arguments, "command": reply.command}
    return fields | ({"additionalContext": reply.context} if reply.context else {})


def wrapped(event_name: str, fields: Json) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}} if fields else {}


def _first(mapping: object, *keys: str) -> str:
    return next(filter(None, (text_of(mapping, key) for key in keys)), "")
