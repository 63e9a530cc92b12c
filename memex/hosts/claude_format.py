"""The parts of Claude Code's hook format that other hosts have taken over."""

import re

from memex.hosts.events import Call, Event, Json, Reply, folder_of, path_of, text_of

_EVENTS = "PreToolUse PostToolUse SessionStart SubagentStart UserPromptSubmit PreCompact Stop SessionEnd"
NAMES = {name.lower(): name for name in _EVENTS.split()}
FAILURE_WORDS = ("rror", "ERROR", "ailed", "FAIL", "ailure", "fatal", "panic", "not found", "No such")
"""`Dialect.signs` for a host whose payloads do not say whether a command failed."""


def event(name: str, payload: Json, call: Call) -> Event:
    source = text_of(payload, "source")
    return Event(
        name,
        folder_of(payload),
        payload,
        session=text_of(payload, "session_id") or text_of(payload, "sessionId"),
        mode=text_of(payload, "permission_mode"),
        agent=text_of(payload, "agent_id"),
        call=call,
        prompt=text_of(payload, "prompt"),
        reason=source if source in ("resume", "clear", "compact") else "startup",
        transcript=path_of(payload, "transcript_path"),
        last_message=text_of(payload, "last_assistant_message"),
        was_held=payload.get("stop_hook_active") is True,
    )


def answer(name: str, reply: Reply, fields: Json) -> Json | None:
    """`fields` are those in which the host differs."""
    if reply.deny and name == "pretooluse":
        fields = {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
    if reply.context:
        fields = {**fields, "additionalContext": reply.context}
    return {"hookSpecificOutput": {"hookEventName": NAMES[name], **fields}} if fields else None


def patched_files(patch: str) -> list[str]:
    """The files that the text of an `apply_patch` call names."""
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch)
