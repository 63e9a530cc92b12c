"""Copilot CLI's hook payloads and replies."""

import json
import re
from contextlib import suppress
from pathlib import Path

from memex.hosts import claude_format, framing
from memex.hosts.copilot_cli import places
from memex.hosts.events import Call, Dialect, Event, Json, Kind, Reply, Result, folder_of, object_of, path_of, text_of
from memex.text.budget import size

OUTPUT_CAP = 20_480
PREVIEW = 900
"""What the model gets of output past the cap."""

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
    "grep": "search",
    "rg": "search",
    "create": "edit",
    "edit": "edit",
    "apply_patch": "edit",
    "read_bash": "task",
}
_FAILED = tuple(f"with exit code {digit}" for digit in "123456789-")
DIALECT = Dialect(TOOLS, "toolName", "toolArgs", "toolResult", signs=(*_FAILED, " too large to read at once"))

_STATUS = r"\n<(?:shellId: |command with shellId: |exited with )[^\n]*>"
_SAVED = re.compile(r"Output too large to read at once \([^)]*\)\. Saved to: (/.*-copilot-tool-output-[\w-]+\.\w+)\n")
_PLAN = "[[PLAN]] "


def parse(name: str, payload: Json) -> Event | None:
    agent = text_of(payload, "agentId")
    # VS Code runs the same file, with payloads of its own shape. A subagent's prompt is not the user's.
    if name not in NAMES or "hook_event_name" in payload or (agent and name not in ("pretooluse", "posttooluse")):
        return None
    session, call = text_of(payload, "parentAgentId") or text_of(payload, "sessionId"), _call(payload)
    if name == "userpromptsubmit":
        _note_mode(session, text_of(payload, "prompt"))
    return Event(
        name,
        folder_of(payload),
        payload,
        session=session,
        mode=_mode(session) if call.kind == "memex" else "",
        agent=agent,
        may_lack_mcp=text_of(payload, "agentType") not in ("", "general-purpose"),
        call=call,
        result=_result(call, payload) if name == "posttooluse" else Result(),
        prompt=text_of(payload, "prompt").removeprefix(_PLAN),
        reason="resume" if text_of(payload, "source") == "resume" else "startup",
        transcript=path_of(payload, "transcriptPath"),
        was_held=payload.get("stop_hook_active") is True,
    )


def render(event: Event, reply: Reply) -> Json | None:
    if event.name == "stop":
        return {"decision": "block", "reason": reply.deny} if reply.deny else None
    fields: Json = {}
    if reply.deny:
        fields |= {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
    if reply.command:
        fields["modifiedArgs"] = {**event.call.arguments, "command": reply.command}
    if reply.output:
        text = _framed(event.payload).around(reply.output)
        fields["modifiedResult"] = {**object_of(event.payload, "toolResult"), "textResultForLlm": text}
    if reply.context:
        fields["additionalContext"] = reply.context
    return fields or None


def _note_mode(session: str, prompt: str) -> None:
    from memex.session import marks

    marks.take("", "plan", session)
    if prompt.startswith(_PLAN):
        marks.first_time("", "plan", session)


def _mode(session: str) -> str:
    """Plan mode does not bind MCP tools. The session's log says that it is on, but late: till then, the prompt does."""
    from memex.hosts.jsonl import latest_with
    from memex.hosts.transcripts.message import time_of
    from memex.session import marks

    planning_since = marks.left_at("", "plan", session)
    for record in latest_with(places.transcript(session), b'Mode":"'):
        data = object_of(record, "data")
        if not record.get("agentId") and (mode := text_of(data, "newMode") or text_of(data, "agentMode")):
            return "plan" if planning_since and time_of(record) < planning_since else mode
    return "plan" if planning_since else ""


def _call(payload: Json) -> Call:
    name, given = text_of(payload, "toolName"), payload.get("toolArgs")
    # A patch comes as bare text, and older versions send every tool's arguments as JSON text.
    with suppress(ValueError, RecursionError):
        given = json.loads(given) if isinstance(given, str) else given
    arguments = given if isinstance(given, dict) else {}
    if ours := re.fullmatch(r".+-(memex_\w+)", name):
        return Call("memex", ours[1], arguments)
    patch = given if isinstance(given, str) else text_of(arguments, "input")
    paths = [text_of(arguments, "path"), *claude_format.patched_files(patch)]
    kind = TOOLS.get(name, "mcp" if "-" in name else "other")
    return Call(
        kind,
        name,
        arguments,
        command=text_of(arguments, "command") if kind == "shell" else "",
        url=text_of(arguments, "url"),
        paths=tuple(filter(None, paths)) if kind in ("read", "edit") else (),
        ranged=bool(arguments.get("view_range") or arguments.get("forceReadLargeFiles")),
        background=arguments.get("mode") == "async",
    )


def _result(call: Call, payload: Json) -> Result:
    framed, file = _framed(payload), None
    if saved := _SAVED.match(framed.body):
        # A command could print this sentence itself, to have memex read some other file.
        if (file := Path(saved[1])).is_symlink():
            return Result()
    elif call.kind == "read" and call.paths and framed.body.startswith("File too large to read at once"):
        file = folder_of(payload) / call.paths[0]
    status = re.search(r"exit code (-?\d+)", framed.tail)
    exit_code = int(status[1]) if status else None
    return Result(
        framed.body,
        file,
        shown=size(framed.body),
        failed=bool(exit_code),
        exit_code=exit_code or None,
        means="replace" if call.kind in ("shell", "read", "search", "task", "mcp") else "none",
        framing=framed.size,
    )


def _framed(payload: Json) -> framing.Framed:
    return framing.split(text_of(object_of(payload, "toolResult"), "textResultForLlm"), "", _STATUS)
