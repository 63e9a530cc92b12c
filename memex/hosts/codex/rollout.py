"""What Codex's hook payloads leave out and its transcript holds: the sandbox in force, and how a command ended."""

import re
from collections.abc import Iterator
from pathlib import Path

from memex.hosts.events import Json, object_of, text_of, value_of
from memex.hosts.jsonl import latest_with

_RECENT = 4 * 1024**2
_LIMITS = ("cwd", "approval_policy", "sandbox_policy", "permission_profile", "network")


def limits(transcript: Path | None) -> Json:
    """The settings of the current turn, after every flag, profile and change of mode."""
    turn = next(_latest(transcript, '"type":"turn_context"'), {})
    found = {key: turn[key] for key in _LIMITS if key in turn}
    return found | {"plan": True} if object_of(turn, "collaboration_mode").get("mode") == "plan" else found


def is_special(call: Json) -> bool:
    """Whether the model asked for a terminal or for more rights."""
    asked = str(call.get("arguments") or call.get("input") or "")
    return re.search(r"require_escalated|with_additional_permissions|\btty\W+true", asked) is not None


def call_of(transcript: Path | None, call_id: str) -> Json:
    """The model's call behind a command. In code mode that is the script that runs it."""
    signs = (f'"call_id":"{call_id}"', '"type":"custom_tool_call"')
    calls = (each for sign in signs for each in _latest(transcript, sign, _RECENT))
    return next((each for each in calls if text_of(each, "type").endswith("_call")), {})


def exit_code(transcript: Path | None, call_id: str) -> int | None:
    code = value_of(next(_latest(transcript, f'"id":"{call_id}"', _RECENT), {}), "item", "exit_code")
    return code if isinstance(code, int) else None


def _latest(transcript: Path | None, sign: str, within: int | None = None) -> Iterator[Json]:
    """A tool's output cannot imitate `sign`, since quotes inside a JSON string are escaped."""
    return (object_of(record, "payload") for record in latest_with(transcript, sign, within))
