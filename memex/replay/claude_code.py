"""Playing a Claude Code transcript. Subagents' calls are left out."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from memex.hosts.claude_code import hooks
from memex.hosts.events import Json, Result, object_of, text_of
from memex.hosts.jsonl import time_of
from memex.hosts.transcripts import joined
from memex.replay.player import Answer, Player
from memex.text.budget import size

_REMINDER = re.compile(r"\s*<system-reminder>.*?</system-reminder>", re.S)


def is_record(record: Json) -> bool:
    return record.get("type") in ("user", "assistant") and "message" in record


def play(records: Iterable[Json], player: Player) -> None:
    calls: dict[str, Json] = {}
    parents: set[str] = set()
    for record in records:
        if record.get("isSidechain"):
            continue
        if text_of(record, "subtype").endswith("compact_boundary"):
            player.history_broke(is_compaction=record["subtype"] == "compact_boundary")
        content = object_of(record, "message").get("content")
        if record.get("type") == "user" and (said := joined(content)):
            if (parent := text_of(record, "parentUuid")) and parent in parents:
                player.history_broke()
            parents.add(parent)
            player.user_said(said)
        for block in content if isinstance(content, list) else ():
            if text_of(block, "type") == "tool_use":
                calls[text_of(block, "id")], given = block, object_of(block, "input")
                player.called(given, text_of(given, "old_string"))
            elif call := calls.pop(text_of(block, "tool_use_id"), None):
                player.answered(_answered(call, block, record))


def _answered(asked: Json, block: Json, record: Json) -> Answer:
    shown = _REMINDER.sub("", joined(block.get("content")))
    payload = {"tool_name": asked.get("name"), "tool_input": asked.get("input")}
    payload["tool_response"] = record.get("toolUseResult")
    call = hooks.call_of(payload)
    if call.kind == "shell":
        # The shell prefix gets a failure before the host puts its status in front.
        status = re.match(r"Exit code (\d+)\n", shown) if block.get("is_error") else None
        text, code = shown[status.end() if status else 0 :], int(status[1]) if status else None
        result = Result(text, shown=size(text), failed=bool(status), exit_code=code, means="replace")
        is_reachable = bool(status or not block.get("is_error")) and not shown.startswith("<persisted-output>")
    else:
        # The files that it names are not read: they have changed since, or are another machine's.
        result = replace(hooks.result_of(call, payload), file=None, failed=bool(block.get("is_error")))
        is_reachable = not result.failed
    return Answer(call, result, shown, Path(text_of(record, "cwd") or "/"), time_of(record), is_reachable)
