"""Codex's transcripts."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex.hosts.events import Json, object_of, text_of
from memex.hosts.transcripts.message import Message, joined, time_of, typed


def files() -> Iterable[Path]:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").glob("sessions/**/rollout-*.jsonl")


def messages(records: Iterable[Json]) -> Iterator[Message]:
    cwd, own_calls = "", set()
    for record in records:
        payload = object_of(record, "payload")
        if record.get("type") in ("session_meta", "turn_context"):
            cwd = text_of(payload, "cwd") or cwd
        kind, when = text_of(payload, "type"), (time_of(record), cwd)
        # Codex also sends its own context in the user's role, so only its record of the keyboard counts.
        if kind == "user_message":
            yield Message("user", typed(text_of(payload, "message")), *when)
        elif kind == "item_completed" and text_of(item := object_of(payload, "item"), "type") == "UserMessage":
            yield Message("user", typed(joined(item.get("content"))), *when)
        elif kind == "message" and payload.get("role") == "assistant":
            yield Message("assistant", joined(payload.get("content")), *when)
        elif kind == "function_call" and "memex_" in text_of(payload, "name"):
            own_calls.add(text_of(payload, "call_id"))
        elif kind.endswith("_call_output") and text_of(payload, "call_id") not in own_calls:
            yield Message("tool", joined(payload.get("output")), *when)
