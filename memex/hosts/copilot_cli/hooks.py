"""Copilot CLI's hook payloads and replies."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memex.hosts.copilot_cli import places
from memex.hosts.dialect import Dialect, event_of, fields_of, folder_of, patched_files, unframed
from memex.hosts.events import Call, Event, Json, Kind, Reply, Result, object_of, text_of

# subagentStart is left out: its context goes into the subagent's prompt, where it reads as an injection.
NAMES = {
    "pretooluse": "preToolUse",
    "posttooluse": "postToolUse",
    "sessionstart": "sessionStart",
    "userpromptsubmit": "userPromptSubmitted",
    "precompact": "preCompact",
    "stop": "agentStop",
    "sessionend": "sessionEnd",
}
TOOLS: dict[str, Kind] = {
    "bash": "shell",
    "web_fetch": "fetch",
    "view": "read",
    **dict.fromkeys(("grep", "rg"), "search"),
    **dict.fromkeys(("create", "edit", "apply_patch"), "edit"),
    "read_bash": "task",
}
_SIGNS = (*(f"with exit code {digit}" for digit in "123456789-"), " too large to read at once")
DIALECT = Dialect(
    TOOLS,
    _SIGNS,
    NAMES,
    own_prefix=".+-",
    mcp_prefix=".*-",
    path_keys=("path",),
    tool_key="toolName",
    input_key="toolArgs",
    output_key="toolResult",
)

_STATUS = r"\n<(?:shellId: |command with shellId: |exited with )[^\n]*>"
_SAVED = re.compile(r"Output too large to read at once \([^)]*\)\. Saved to: (/.*-copilot-tool-output-[\w-]+\.\w+)\n")
_PLAN = "[[PLAN]] "


def parse(name: str, payload: Json) -> Event | None:
    agent = text_of(payload, "agentId")
    # VS Code runs the same file, with payloads of its own shape. A subagent's prompt is not the user's.
    if name not in NAMES or "hook_event_name" in payload or (agent and name not in ("pretooluse", "posttooluse")):
        return None
    event = event_of(name, payload, _call(payload), _result)
    session = text_of(payload, "parentAgentId") or event.session
    if name == "userpromptsubmit":
        _note_mode(session, event.prompt)
    return replace(
        event,
        session=session,
        mode=_mode(session) if event.call.kind == "memex" else "",
        may_lack_mcp=text_of(payload, "agentType") not in ("", "general-purpose"),
        prompt=event.prompt.removeprefix(_PLAN),
    )


def render(event: Event, reply: Reply) -> Json:
    fields = fields_of(event, reply, "modifiedArgs")
    if reply.output:
        text = event.result.around(reply.output)
        fields["modifiedResult"] = {**object_of(event.payload, "toolResult"), "textResultForLlm": text}
    return fields


def _note_mode(session: str, prompt: str) -> None:
    from memex.session import marks

    marks.take("", "plan", session)
    if prompt.startswith(_PLAN):
        marks.first_time("", "plan", session)


def _mode(session: str) -> str:
    """Copilot lets MCP tools write in plan mode. Its log records the mode late, so a newer plan prompt counts too."""
    from memex.hosts.jsonl import latest_with, time_of
    from memex.session import marks

    planning_since = marks.left_at("", "plan", session)
    for record in latest_with(places.transcript(session), 'Mode":"'):
        data = object_of(record, "data")
        if not record.get("agentId") and (mode := text_of(data, "newMode") or text_of(data, "agentMode")):
            return "plan" if planning_since and time_of(record) < planning_since else mode
    return "plan" if planning_since else ""


def _call(payload: Json) -> Call:
    call, patch = DIALECT.call(payload), text_of(payload, "toolArgs")
    # A patch may come as text in place of the arguments, which older versions encode as JSON once more.
    with suppress(ValueError):
        patch = json.loads(patch) if patch.startswith('"') else patch
    paths = (*call.paths, *patched_files(patch)) if call.kind in ("read", "edit") else ()
    return replace(call, paths=paths, command=call.command if call.kind == "shell" else "")


def _result(call: Call, payload: Json) -> Result:
    result, file = unframed(text_of(payload, "toolResult", "textResultForLlm"), "", _STATUS), None
    if saved := _SAVED.match(result.text):
        # A command could print this sentence itself, to have memex read some other file.
        if (file := Path(saved[1])).is_symlink():
            return Result()
    elif call.kind == "read" and call.paths and result.text.startswith("File too large to read at once"):
        file = folder_of(payload) / call.paths[0]
    code = int(status[1]) if (status := re.search(r"exit code (-?\d+)", result.tail)) else 0
    is_output = call.kind in ("shell", "read", "search", "task", "mcp")
    return replace(
        result, file=file, failed=bool(code), exit_code=code or None, means="replace" if is_output else "none"
    )
