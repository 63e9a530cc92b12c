"""An OpenCode conversation, as memex's plugin writes it out before a compaction."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from memex.hosts.events import Json, list_of, object_of, text_of
from memex.hosts.opencode.hooks import unquoted
from memex.hosts.transcripts.message import Message, typed


def files() -> Iterable[Path]:
    """OpenCode keeps its conversations in a database of its own."""
    return ()


def messages(records: Iterable[Json]) -> Iterator[Message]:
    for record in records:
        info = object_of(record, "info")
        created = object_of(info, "time").get("created")
        when = created / 1000 if isinstance(created, int) else 0.0, text_of(object_of(info, "path"), "cwd")
        for part in () if info.get("summary") is True else list_of(record, "parts"):
            kind, state = text_of(part, "type"), object_of(part, "state")
            if kind == "text" and info.get("role") == "assistant":
                yield Message("assistant", text_of(part, "text"), *when)
            elif kind == "text" and not part.get("synthetic"):
                yield Message("user", typed(unquoted(text_of(part, "text"))), *when)
            elif kind == "tool" and "memex_" not in text_of(part, "tool"):
                call = json.dumps(object_of(state, "input"), ensure_ascii=False)
                yield Message("tool", f"{text_of(part, 'tool')} {call}", *when)
                yield Message("tool", text_of(state, "output") or text_of(state, "error"), *when)
