"""The hook payloads and replies of VS Code's agent."""

import os
import re
from dataclasses import replace

from memex.hosts import claude_format
from memex.hosts.events import Call, Dialect, Event, Json, Kind, Reply, Result, list_of, object_of, text_of

NAMES = {event: name for event, name in claude_format.NAMES.items() if event != "sessionend"}
_EDITS = "create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file apply_patch editFiles"
TOOLS: dict[str, Kind] = {
    "run_in_terminal": "shell",
    "fetch_webpage": "fetch",
    "read_file": "read",
    "grep_search": "search",
    "manage_todo_list": "todo",
    **dict.fromkeys(_EDITS.split(), "edit"),
}
_EXIT = "Command exited with code"
DIALECT = Dialect(TOOLS, signs=(_EXIT,))


def parse(name: str, payload: Json) -> Event | None:
    if _is_from_copilot_cli(payload):
        return None
    event = claude_format.event(name, payload, _call(payload))
    if name != "posttooluse":
        return event
    text = text_of(payload, "tool_response")
    code = next(map(int, re.findall(rf"(?m)^{_EXIT} (\d{{1,3}})\b", text)[-1:]), None)
    return replace(event, result=Result(text, failed=event.call.kind == "shell" and bool(code), exit_code=code))


def render(event: Event, reply: Reply) -> Json | None:
    fields: Json = {}
    if event.name == "stop" and reply.deny:
        fields = {"decision": "block", "reason": reply.deny}
    if reply.command:
        fields = {"updatedInput": {**event.call.arguments, "command": reply.command}}
    return claude_format.answer(event.name, reply, fields)


def _is_from_copilot_cli(payload: Json) -> bool:
    """It runs this hook file as well as its own. A server that answers for a hook does not have its environment."""
    has_sign = not payload.keys().isdisjoint(("initial_prompt", "toolName", "tool_result"))
    return has_sign or text_of(payload, "tool_name")[:1].isupper() or "COPILOT_PROJECT_DIR" in os.environ


def _call(payload: Json) -> Call:
    name, arguments = text_of(payload, "tool_name"), object_of(payload, "tool_input")
    if ours := re.fullmatch(r"mcp_.*_(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    kind, urls = TOOLS.get(name, "mcp" if name.startswith("mcp_") else "other"), list_of(arguments, "urls")
    # One redirect cannot stand in for several pages.
    url = urls[0] if len(urls) == 1 and isinstance(urls[0], str) else ""
    todos = list_of(arguments, "todoList")
    return Call(
        "other" if (kind == "fetch" and not url) or (kind == "todo" and "todoList" not in arguments) else kind,
        name,
        arguments,
        command=text_of(arguments, "command"),
        url=url,
        question=text_of(arguments, "query"),
        paths=_paths(arguments),
        ranged=_is_ranged(arguments),
        background=arguments.get("isBackground") is True or arguments.get("mode") == "async",
        todos=tuple(("", text_of(todo, "title"), text_of(todo, "status")) for todo in todos),
    )


def _paths(arguments: Json) -> tuple[str, ...]:
    named = [text_of(each, "filePath") for each in (arguments, *list_of(arguments, "replacements"))]
    named += [*list_of(arguments, "files"), *claude_format.patched_files(text_of(arguments, "input"))]
    return tuple(dict.fromkeys(path for path in named if path and isinstance(path, str)))


def _is_ranged(arguments: Json) -> bool:
    """The tool demands a range, so one of a thousand lines stands for the whole file."""
    first, last = arguments.get("startLine"), arguments.get("endLine")
    return last - first < 999 if isinstance(first, int) and isinstance(last, int) else "limit" in arguments
