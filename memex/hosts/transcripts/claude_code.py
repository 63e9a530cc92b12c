"""Claude Code's transcripts."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex.hosts.claude_code import places
from memex.hosts.events import Json, object_of, text_of
from memex.hosts.transcripts.message import Message, joined, time_of, typed

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary")


def files() -> Iterable[Path]:
    return places.config_dir().glob("projects/*/*.jsonl")


def messages(records: Iterable[Json]) -> Iterator[Message]:
    own_calls = set()
    for record in records:
        if record.get("type") not in ("user", "assistant") or any(map(record.get, _NOT_SAID)):
            continue
        content, when = object_of(record, "message").get("content"), (time_of(record), text_of(record, "cwd"))
        if record["type"] == "user":
            yield Message("user", typed(joined(content)), *when)
        else:
            yield Message("assistant", joined(content), *when)
        for block in content if isinstance(content, list) else ():
            if text_of(block, "type") == "tool_use":
                if "memex_" in text_of(block, "name"):
                    own_calls.add(text_of(block, "id"))
                else:
                    call = json.dumps(object_of(block, "input"), ensure_ascii=False)
                    yield Message("tool", f"{text_of(block, 'name')} {call}", *when)
            elif text_of(block, "type") == "tool_result" and text_of(block, "tool_use_id") not in own_calls:
                yield Message("tool", joined(block.get("content")), *when)
