"""The hook payloads and replies of VS Code's agent."""

import os
import re
from dataclasses import replace

from memex.hosts.dialect import Dialect, event_of, fields_of, wrapped
from memex.hosts.events import EVENTS, Call, Event, Json, Kind, Reply, Result, list_of, text_of

NAMES = {event: name for event, name in EVENTS.items() if event != "sessionend"}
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
DIALECT = Dialect(TOOLS, (_EXIT,), NAMES, own_prefix="mcp_.*_", mcp_prefix="mcp_", path_keys=("filePath",))


def parse(name: str, payload: Json) -> Event | None:
    return None if _is_from_copilot_cli(payload) else event_of(name, payload, _call(payload), _result)


def render(event: Event, reply: Reply) -> Json:
    return wrapped(EVENTS[event.name], fields_of(event, reply))


def _is_from_copilot_cli(payload: Json) -> bool:
    """It runs this hook file as well as its own. A server that answers for a hook does not have its environment."""
    has_sign = not payload.keys().isdisjoint(("initial_prompt", "toolName", "tool_result"))
    return has_sign or text_of(payload, "tool_name")[:1].isupper() or "COPILOT_PROJECT_DIR" in os.environ


def _call(payload: Json) -> Call:
    call = DIALECT.call(payload)
    given, urls = call.arguments, list_of(call.arguments, "urls")
    # One redirect cannot stand in for several pages.
    url = text_of(urls[0]) if len(urls) == 1 else ""
    if (call.kind == "fetch" and not url) or (call.kind == "todo" and "todoList" not in given):
        return replace(call, kind="other")
    edited = [text_of(each, "filePath") for each in list_of(given, "replacements")]
    paths = dict.fromkeys(filter(None, (*call.paths, *edited, *map(text_of, list_of(given, "files")))))
    # The read tool demands a range, so one of a thousand lines stands for the whole file.
    first, last = given.get("startLine"), given.get("endLine")
    ranged = last - first < 999 if isinstance(first, int) and isinstance(last, int) else call.ranged
    return replace(call, url=url, paths=tuple(paths), ranged=ranged)


def _result(call: Call, payload: Json) -> Result:
    text = text_of(payload, "tool_response")
    code = next(map(int, re.findall(rf"(?m)^{_EXIT} (\d{{1,3}})\b", text)[-1:]), None)
    return Result(text, failed=call.kind == "shell" and bool(code), exit_code=code)
