"""Claude Code's hook payloads and replies."""

import os
import re
import shlex
from itertools import pairwise
from pathlib import Path
from typing import Any

from memex.hosts.claude_code import places
from memex.hosts.claude_format import NAMES
from memex.hosts.events import (
    Call,
    Dialect,
    Event,
    Json,
    Kind,
    Reply,
    Result,
    folder_of,
    list_of,
    object_of,
    path_of,
    text_of,
)
from memex.text.budget import size

OUTPUT_CAP = 30_000
FAILURE_CAP = 10_000
PREVIEW = 2_048
"""What the model gets of output past the cap."""

FAILURE = "PostToolUseFailure"
TOOLS: dict[str, Kind] = {
    "Bash": "shell",
    "WebFetch": "fetch",
    "Read": "read",
    "Grep": "search",
    "Glob": "search",
    "Edit": "edit",
    "MultiEdit": "edit",
    "Write": "edit",
    "NotebookEdit": "edit",
    "TodoWrite": "todo",
    "TaskCreate": "todo",
    "TaskUpdate": "todo",
    "TaskOutput": "task",
}
DIALECT = Dialect(
    TOOLS, signs=(f'"{FAILURE}"', '"returnCodeInterpretation"', 'OutputPath"', "Output has been saved to")
)


def parse(name: str, payload: Json) -> Event | None:
    if _is_another_hosts(payload):
        return None
    if name == "failed":
        call = Call("shell", command=_command_in(text_of(payload, "script")))
        session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        return Event(name, Path.cwd(), session=session, call=call, may_refer_back=True)
    call = call_of(payload)
    prompt, agent = text_of(payload, "prompt"), text_of(payload, "agent_id")
    transcript = path_of(payload, "transcript_path")
    return Event(
        name,
        folder_of(payload),
        payload,
        session=text_of(payload, "session_id"),
        mode=text_of(payload, "permission_mode"),
        agent=agent,
        # Any other agent has a tool list of its own, which a hook cannot see.
        may_lack_mcp=text_of(payload, "agent_type") not in ("", "general-purpose"),
        call=call,
        result=result_of(call, payload) if name == "posttooluse" else Result(),
        prompt="" if prompt.startswith("<task-notification>") else prompt,
        reason=text_of(payload, "source") or "startup",
        transcript=transcript,
        may_refer_back=True,
        agent_transcript=transcript.with_suffix("") / f"subagents/agent-{agent}.jsonl"
        if transcript and agent
        else None,
        last_message=text_of(payload, "last_assistant_message"),
        was_held=payload.get("stop_hook_active") is True,
    )


def render(event: Event, reply: Reply) -> Json | None:
    if event.name == "stop":
        return {"decision": "block", "reason": reply.deny} if reply.deny else None
    fields: Json = {}
    if reply.deny:
        fields |= {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
    if reply.command:
        fields["updatedInput"] = {**event.call.arguments, "command": reply.command}
    if reply.output:
        fields["updatedToolOutput"] = _in_the_tools_shape(event, reply.output, reply.first_line)
    if reply.context:
        fields["additionalContext"] = reply.context
    name = FAILURE if event.payload.get("hook_event_name") == FAILURE else NAMES[event.name]
    return {"hookSpecificOutput": {"hookEventName": name, **fields}} if fields else None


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
    name, arguments = text_of(payload, "tool_name"), object_of(payload, "tool_input")
    if ours := re.fullmatch(r"mcp__.*__(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    path = text_of(arguments, "file_path") or text_of(arguments, "notebook_path")
    kind = TOOLS.get(name, "mcp" if name.startswith("mcp__") else "other")
    return Call(
        "task" if kind == "read" and re.search(r"/tasks/\w+\.output$", path) else kind,
        name,
        arguments,
        command=text_of(arguments, "command"),
        url=text_of(arguments, "url"),
        question=text_of(arguments, "prompt"),
        paths=(path,) if path else (),
        ranged=any(arguments.get(key) is not None for key in ("offset", "limit", "pages")),
        background=arguments.get("run_in_background") is True,
        id=text_of(payload, "tool_use_id"),
        written=text_of(arguments, "content") or text_of(arguments, "new_string") if kind == "edit" else "",
        todos=_todos(name, arguments, object_of(payload, "tool_response")),
    )


def _todos(name: str, arguments: Json, response: Json) -> tuple[tuple[str, str, str], ...]:
    if name == "TaskCreate":
        subject = text_of(arguments, "subject")
        return ((text_of(object_of(response, "task"), "id") or subject, subject, "pending"),)
    if name == "TaskUpdate":
        return ((text_of(arguments, "taskId"), text_of(arguments, "subject"), text_of(arguments, "status")),)
    todos = arguments.get("todos")
    return tuple(("", text_of(t, "content"), text_of(t, "status")) for t in todos) if isinstance(todos, list) else ()


def result_of(call: Call, payload: Json) -> Result:
    if payload.get("hook_event_name") == FAILURE:
        return _failure(call, text_of(payload, "error"))
    response = payload.get("tool_response")
    if call.kind == "mcp":
        return _from_another_server(response)
    if not isinstance(response, dict):
        return Result()
    if call.kind == "shell":
        if response.get("isImage"):
            return Result()
        text = "\n".join(filter(None, (text_of(response, "stdout"), text_of(response, "stderr"))))
        file = path_of(response, "persistedOutputPath")
        return Result(
            text,
            file,
            shown=PREVIEW if file or len(text) > OUTPUT_CAP else size(text),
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
        text = text_of(object_of(response, "task"), "output")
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
    if isinstance(response, list):
        if any(text_of(block, "type") != "text" for block in response):
            return Result()
        response = "\n".join(text_of(block, "text") for block in response)
    if not isinstance(response, str):
        return Result()
    file = None
    if saved := re.match(
        r"Error: result \(.*?\) exceeds maximum allowed tokens\. Output has been saved to (.+)", response
    ):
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
