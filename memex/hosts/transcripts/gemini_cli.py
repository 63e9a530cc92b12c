"""Gemini CLI's transcripts."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex.hosts.events import Json, list_of, object_of, text_of
from memex.hosts.gemini_cli import compaction, hooks, places
from memex.hosts.transcripts.message import Message, joined, time_of, typed


def files() -> Iterable[Path]:
    return places.config_dir().glob("tmp/*/chats/session-*.jsonl")


def messages(records: Iterable[Json]) -> Iterator[Message]:
    # A message is written again, under the same id, each time it gains something.
    latest = {record["id"]: record for record in records if text_of(record, "id") and "type" in record}
    for record in latest.values():
        text, when = joined(record.get("content")), (time_of(record), "")
        if record["type"] == "user" and not compaction.is_summary(record):
            yield Message("user", typed(hooks.typed(text)), *when)
        elif record["type"] == "gemini":
            yield Message("assistant", text, *when)
        for call in list_of(record, "toolCalls"):
            if "memex_" in (name := text_of(call, "name")) or not name:
                continue
            yield Message("tool", f"{name} {json.dumps(object_of(call, 'args'), ensure_ascii=False)}", *when)
            for part in list_of(call, "result"):
                response = object_of(object_of(part, "functionResponse"), "response")
                yield Message("tool", text_of(response, "output") or text_of(response, "error"), *when)
