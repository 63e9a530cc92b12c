"""Claude Code's hook payloads and replies."""

import os
import re
import shlex
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from memex import hosts
from memex.hosts.claude_code import places
from memex.hosts.dialect import Dialect, event_of, fields_of, wrapped
from memex.hosts.events import EVENTS, Call, Event, Json, Kind, Reply, Result, list_of, object_of, path_of, text_of
from memex.text.budget import size

FAILURE = "PostToolUseFailure"
TOOLS: dict[str, Kind] = {
    "Bash": "shell",
    "WebFetch": "fetch",
    "Read": "read",
    **dict.fromkeys(("Grep", "Glob"), "search"),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
    **dict.fromkeys(("TodoWrite", "TaskCreate", "TaskUpdate"), "todo"),
    "TaskOutput": "task",
}
DIALECT = Dialect(TOOLS, (f'"{FAILURE}"', '"returnCodeInterpretation"', 'OutputPath"', "Output has been saved to"))
_SAVED = r"Error: result \(.*?\) exceeds maximum allowed tokens\. Output has been saved to (.+)"


def parse(name: str, payload: Json) -> Event | None:
    if _is_another_hosts(payload):
        return None
    if name == "failed":
        call = Call("shell", command=_command_in(text_of(payload, "script")))
        session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        return Event(name, Path.cwd(), session=session, call=call, may_refer_back=True)
    event = event_of(name, payload, call_of(payload), result_of)
    folder = event.transcript.with_suffix("") if event.transcript and event.agent else None
    return replace(
        event,
        # Any other agent has a tool list of its own, which a hook cannot see.
        may_lack_mcp=text_of(payload, "agent_type") not in ("", "general-purpose"),
        prompt="" if event.prompt.startswith("<task-notification>") else event.prompt,
        may_refer_back=True,
        agent_transcript=folder and folder / f"subagents/agent-{event.agent}.jsonl",
    )


def render(event: Event, reply: Reply) -> Json:
    fields = fields_of(event, reply)
    if reply.output:
        fields["updatedToolOutput"] = _in_the_tools_shape(event, reply.output, reply.first_line)
    name = FAILURE if event.payload.get("hook_event_name") == FAILURE else EVENTS[event.name]
    return fields if event.name == "stop" else wrapped(name, fields)


def _is_another_hosts(payload: Json) -> bool:
    """Cursor, VS Code and Copilot CLI run Claude Code's hooks beside their own, and take silence as no objection."""
    is_own_transcript = "/projects/" in text_of(payload, "transcript_path") and "permission_mode" in payload
    return "cursor_version" in payload or ("timestamp" in payload and not is_own_transcript)


def _command_in(script: str) -> str:
    """The agent's own command, from the script that Claude Code wraps around it for a shell prefix."""
    try:
        words = shlex.split(script)
    except ValueError:
        return ""
    return next((command for word, command in reversed(list(pairwise(words))) if word == "eval"), "")


def call_of(payload: Json) -> Call:
    call = DIALECT.call(payload)
    given, subject = call.arguments, text_of(call.arguments, "subject")
    if call.kind == "read" and re.search(r"/tasks/\w+\.output$", text_of(given, "file_path")):
        return replace(call, kind="task")
    if call.kind == "edit":
        return replace(call, written=text_of(given, "content") or text_of(given, "new_string"))
    if call.name == "TaskCreate":
        return replace(call, todos=((text_of(payload, "tool_response", "task", "id") or subject, subject, "pending"),))
    if call.name == "TaskUpdate":
        return replace(call, todos=((text_of(given, "taskId"), subject, text_of(given, "status")),))
    return call


def result_of(call: Call, payload: Json) -> Result:
    if payload.get("hook_event_name") == FAILURE:
        return _failure(call, text_of(payload, "error"))
    response = payload.get("tool_response")
    if call.kind == "mcp":
        return _from_another_server(response)
    if not isinstance(response, dict) or response.get("isImage"):
        return Result()
    if call.kind == "shell":
        text = "\n".join(filter(None, (text_of(response, "stdout"), text_of(response, "stderr"))))
        file, host = path_of(response, "persistedOutputPath"), hosts.get("claude-code")
        return Result(
            text,
            file,
            shown=host.preview if file or len(text) > host.output_cap else size(text),
            means="replace",
            goes_on_in=path_of(response, "backgroundOutputPath"),
            # Some failures count as successes here, such as a `diff` that finds a difference.
            captured="returnCodeInterpretation" in response,
        )
    if call.name == "Read":
        file_part = object_of(response, "file")
        text = text_of(file_part, "content")
        is_cut = not call.ranged and file_part.get("numLines") != file_part.get("totalLines")
        file, first = path_of(file_part, "filePath") if is_cut else None, file_part.get("startLine")
        return Result(text, file, size(text), means="replace", first_line=max(first, 1) if type(first) is int else 1)
    if call.kind == "task":
        text = text_of(response, "task", "output")
    elif call.kind == "search":
        text = text_of(response, "content") or "\n".join(map(str, list_of(response, "filenames")))
    else:
        return Result()
    return Result(text, shown=size(text), means="replace")


def _failure(call: Call, error: str) -> Result:
    if call.name == "Read" and call.paths and "exceeds maximum allowed" in error:
        # The read was permitted, and failed only for its size.
        return Result(error, Path(call.paths[0]), failed=True, means="add")
    status = re.match(r"Exit code (\d+)", error)
    code = int(status[1]) if status else None
    return Result(error, shown=size(error), failed=True, exit_code=code, captured=call.kind == "shell")


def _from_another_server(response: object) -> Result:
    if isinstance(response, list) and all(text_of(block, "type") == "text" for block in response):
        response = "\n".join(text_of(block, "text") for block in response)
    if not isinstance(response, str):
        return Result()
    file = None
    if saved := re.match(_SAVED, response):
        file = Path(saved[1].removesuffix(".")).resolve()
        # A server could write this sentence itself, to have memex read some other file.
        if file.parent.name != "tool-results" or not file.is_relative_to(places.config_dir().resolve()):
            return Result()
    return Result(response, file, size(response), means="replace")


def _in_the_tools_shape(event: Event, text: str, first_line: int) -> Any:
    """Claude Code silently ignores a replacement that is not shaped like the tool's own output."""
    response, lines = object_of(event.payload, "tool_response"), text.count("\n") + 1
    if event.call.kind == "mcp":
        return [{"type": "text", "text": text}]
    if event.call.kind == "shell":
        kept = {key: value for key, value in response.items() if not key.startswith("persistedOutput")}
        return {"interrupted": False, **kept, "stdout": text, "stderr": ""}
    if event.call.name == "Read":
        file = {"totalLines": lines, **object_of(response, "file")}
        file |= {"content": text, "numLines": lines, "startLine": first_line}
        return {"type": "text", "file": file}
    if event.call.kind == "task":
        return {**response, "task": {**object_of(response, "task"), "output": text}}
    return {**response, "content": text} if response.get("content") else {**response, "filenames": text.split("\n")}
