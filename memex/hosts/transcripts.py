"""The conversations that hosts keep on disk, for the hosts whose format memex knows."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from memex.hosts.claude_code import places as claude_code
from memex.hosts.codex import places as codex
from memex.hosts.copilot_cli import places as copilot_cli
from memex.hosts.events import Json, list_of, object_of, text_of, value_of
from memex.hosts.gemini_cli import places as gemini_cli
from memex.hosts.gemini_cli.compaction import is_summary
from memex.hosts.gemini_cli.hooks import typed
from memex.hosts.jsonl import records, time_of
from memex.hosts.opencode.hooks import unquoted
from memex.text import injected

_FROM_THE_HOST = re.compile(
    r"(?s)<(system-reminder|task-notification|local-command-\w+|command-(?:name|message)|bash-\w+|ide_\w+)>.*?</\1>"
    r"|</?command-args>|\[Request interrupted by user[^\]]*\]"
)


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    """`user` is only what a person typed."""
    text: str
    at: float
    cwd: str
    tool: str = ""
    """The name of the tool that was called, or that answers."""


def every() -> list[tuple[str, Path]]:
    """The platform and file of each transcript here, subagents' apart. OpenCode keeps its own in a database."""
    found = {
        "claude-code": claude_code.config_dir().glob("projects/*/*.jsonl"),
        "codex": codex.home().glob("sessions/**/rollout-*.jsonl"),
        "gemini-cli": gemini_cli.config_dir().glob("tmp/*/chats/session-*.jsonl"),
        "copilot-cli": copilot_cli.config_dir().glob("session-state/*/events.jsonl"),
    }
    return [(platform, file) for platform, files in found.items() for file in sorted(files)]


def read(platform: str, file: Path) -> Iterator[Message]:
    """Its messages in order, less calls of memex's tools and the text that memex or the host added to a prompt."""
    for message in _READERS[platform](records(file)) if platform in _READERS else ():
        if message.role == "user":
            message = replace(message, text=_FROM_THE_HOST.sub("", injected.strip(message.text)).strip())
        if message.text.strip() and "memex_" not in message.tool:
            yield message


def joined(content: object) -> str:
    """The text of a string, or of a list of content blocks."""
    return text_of(content) or "\n".join(filter(None, (text_of(block, "text") for block in list_of(content))))


def _call(tool: str, arguments: object, at: float, cwd: str) -> Message:
    return Message("tool", f"{tool} {json.dumps(arguments, ensure_ascii=False)}", at, cwd, tool)


def _claude_code(lines: Iterable[Json]) -> Iterator[Message]:
    tools = {}
    for record in lines:
        is_said = not any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary")))
        if record.get("type") not in ("user", "assistant") or not is_said:
            continue
        content, when = value_of(record, "message", "content"), (time_of(record), text_of(record, "cwd"))
        yield Message(record["type"], joined(content), *when)
        for block in list_of(content):
            if text_of(block, "type") == "tool_use":
                tools[text_of(block, "id")] = text_of(block, "name")
                yield _call(text_of(block, "name"), object_of(block, "input"), *when)
            elif text_of(block, "type") == "tool_result":
                yield Message("tool", joined(block.get("content")), *when, tools.get(text_of(block, "tool_use_id"), ""))


def _codex(lines: Iterable[Json]) -> Iterator[Message]:
    cwd, tools = "", {}
    for record in lines:
        payload = object_of(record, "payload")
        if record.get("type") in ("session_meta", "turn_context"):
            cwd = text_of(payload, "cwd") or cwd
        kind, when = text_of(payload, "type"), (time_of(record), cwd)
        # Codex also sends its own context in the user's role, so only these two kinds count as typed.
        if kind == "user_message":
            yield Message("user", text_of(payload, "message"), *when)
        elif kind == "item_completed" and text_of(payload, "item", "type") == "UserMessage":
            yield Message("user", joined(payload["item"].get("content")), *when)
        elif kind == "message" and payload.get("role") == "assistant":
            yield Message("assistant", joined(payload.get("content")), *when)
        elif kind == "function_call":
            tools[text_of(payload, "call_id")] = text_of(payload, "name")
        elif kind.endswith("_call_output"):
            yield Message("tool", joined(payload.get("output")), *when, tools.get(text_of(payload, "call_id"), ""))


def _copilot_cli(lines: Iterable[Json]) -> Iterator[Message]:
    cwd, tools = "", {}
    for record in (record for record in lines if not record.get("agentId")):
        kind, data = text_of(record, "type"), object_of(record, "data")
        cwd = text_of(data, "context", "cwd") or cwd
        when, call = (time_of(record), cwd), text_of(data, "toolCallId")
        # A message with a source was sent by a hook, a skill or another agent.
        if kind == "user.message" and text_of(data, "source") in ("", "user"):
            yield Message("user", text_of(data, "content"), *when)
        elif kind == "assistant.message":
            yield Message("assistant", text_of(data, "content"), *when)
        elif kind == "tool.execution_start":
            tools[call] = text_of(data, "toolName")
            yield _call(tools[call], data.get("arguments"), *when)
        elif kind == "tool.execution_complete":
            yield Message("tool", text_of(data, "result", "content"), *when, tools.get(call, ""))


def _gemini_cli(lines: Iterable[Json]) -> Iterator[Message]:
    # A message is written again, under the same id, each time it gains something.
    latest = {record["id"]: record for record in lines if text_of(record, "id") and "type" in record}
    for record in latest.values():
        text, when = joined(record.get("content")), (time_of(record), "")
        if record["type"] == "user" and not is_summary(record):
            yield Message("user", typed(text), *when)
        elif record["type"] == "gemini":
            yield Message("assistant", text, *when)
        for call in (call for call in list_of(record, "toolCalls") if text_of(call, "name")):
            yield _call(call["name"], object_of(call, "args"), *when)
            for response in (object_of(part, "functionResponse", "response") for part in list_of(call, "result")):
                yield Message("tool", text_of(response, "output") or text_of(response, "error"), *when, call["name"])


def _opencode(lines: Iterable[Json]) -> Iterator[Message]:
    """What memex's plugin writes out before a compaction."""
    for record in lines:
        info, created = object_of(record, "info"), value_of(record, "info", "time", "created")
        when = created / 1000 if isinstance(created, int) else 0.0, text_of(info, "path", "cwd")
        for part in () if info.get("summary") is True else list_of(record, "parts"):
            kind, tool, state = text_of(part, "type"), text_of(part, "tool"), object_of(part, "state")
            if kind == "text" and info.get("role") == "assistant":
                yield Message("assistant", text_of(part, "text"), *when)
            elif kind == "text" and not part.get("synthetic"):
                yield Message("user", unquoted(text_of(part, "text")), *when)
            elif kind == "tool":
                yield _call(tool, object_of(state, "input"), *when)
                yield Message("tool", text_of(state, "output") or text_of(state, "error"), *when, tool)


_READERS = {
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot-cli": _copilot_cli,
    "gemini-cli": _gemini_cli,
    "opencode": _opencode,
}
