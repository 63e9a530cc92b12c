"""Copilot CLI's transcripts."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex.hosts.copilot_cli import places
from memex.hosts.events import Json, object_of, text_of
from memex.hosts.transcripts.message import Message, time_of, typed


def files() -> Iterable[Path]:
    return places.config_dir().glob("session-state/*/events.jsonl")


def messages(records: Iterable[Json]) -> Iterator[Message]:
    cwd, own_calls = "", set()
    for record in records:
        if record.get("agentId"):
            continue
        kind, data = text_of(record, "type"), object_of(record, "data")
        cwd = text_of(object_of(data, "context"), "cwd") or cwd
        when = time_of(record), cwd
        # A message with a source was sent by a hook, a skill or another agent.
        if kind == "user.message" and text_of(data, "source") in ("", "user"):
            yield Message("user", typed(text_of(data, "content")), *when)
        elif kind == "assistant.message":
            yield Message("assistant", text_of(data, "content"), *when)
        elif kind == "tool.execution_start" and "memex_" in text_of(data, "toolName"):
            own_calls.add(text_of(data, "toolCallId"))
        elif kind == "tool.execution_start":
            call = json.dumps(data.get("arguments"), ensure_ascii=False)
            yield Message("tool", f"{text_of(data, 'toolName')} {call}", *when)
        elif kind == "tool.execution_complete" and text_of(data, "toolCallId") not in own_calls:
            yield Message("tool", text_of(object_of(data, "result"), "content"), *when)
