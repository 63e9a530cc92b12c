"""Playing a Codex transcript."""

import json
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memex.hosts.codex import hooks, rollout
from memex.hosts.events import Call, Json, Result, object_of, text_of
from memex.hosts.jsonl import time_of
from memex.hosts.transcripts import joined
from memex.replay.player import Answer, Player
from memex.text.budget import size

_SHELLS = ("exec_command", "shell_command", "shell")
_HEADING = re.compile(r"(?s)(?:Command|Chunk ID|Exit code|Wall time): .*?\nOutput:\n")
_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (\d+)$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")


def is_record(record: Json) -> bool:
    return record.get("type") in ("session_meta", "response_item") and "payload" in record


def play(records: Iterable[Json], player: Player) -> None:
    calls: dict[str, tuple[Call, bool]] = {}
    running: dict[str, tuple[Call, bool]] = {}
    cwd, limits = "/", Json()
    for record in records:
        payload = object_of(record, "payload")
        kind = text_of(payload, "type")
        if record.get("type") in ("session_meta", "turn_context"):
            cwd, limits = text_of(payload, "cwd") or cwd, payload
        if record.get("type") == "compacted" or kind == "thread_rolled_back":
            player.history_broke(is_compaction=not kind)
        elif kind == "message" and payload.get("role") == "user":
            player.user_said(joined(payload.get("content")))
        elif kind in ("function_call", "custom_tool_call"):
            call, given = _call(payload, cwd), _arguments(payload)
            may_rewrite = call.kind == "shell" and hooks.allows_rewrite(limits) and not rollout.is_special(payload)
            # A poll gets the rest of the output of a command that is still running.
            calls[text_of(payload, "call_id")] = running.get(str(given.get("session_id")), (call, may_rewrite))
            patch = text_of(payload, "input")
            player.called([given, patch], "\n".join(re.findall(r"(?m)^[- ](.*)", patch)))
        elif kind.endswith("_call_output") and (asked := calls.pop(text_of(payload, "call_id"), None)):
            shown = joined(payload.get("output"))
            heading = found[0] if (found := _HEADING.match(shown)) else ""
            if still := _RUNNING.search(heading):
                running[still[1]] = asked
            text, code = shown[len(heading) :], int(status[1]) if (status := _STATUS.search(heading)) else None
            result = Result(text, shown=size(text), failed=bool(code), exit_code=code, means="replace", captured=True)
            call, is_reachable = asked[0], asked[1] and bool(heading)
            player.answered(Answer(call, result, shown, Path(cwd, call.folder), time_of(record), is_reachable))


def _arguments(payload: Json) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(given := json.loads(text_of(payload, "arguments")), dict):
            return given
    return {}


def _call(payload: Json, cwd: str) -> Call:
    """As a hook would be told of it."""
    name, given = text_of(payload, "name"), _arguments(payload)
    command = given.get("cmd") or given.get("command") or text_of(payload, "input")
    if isinstance(command, list):
        words = list(map(str, command))
        command = words[2] if words[1:2] in (["-c"], ["-lc"]) and words[2:] else shlex.join(words)
    told = {"tool_name": "Bash" if name in _SHELLS else name, "tool_input": {"command": command}, "cwd": cwd}
    return replace(hooks.call_of(told), name=name, folder=text_of(given, "workdir"))
