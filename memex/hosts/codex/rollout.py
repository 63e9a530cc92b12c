"""What Codex's hook payloads leave out and its transcript holds: the sandbox in force, and how a command ended."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memex.hosts.events import Json, object_of, text_of

_RECENT = 4 * 1024**2
_LIMITS = ("cwd", "approval_policy", "sandbox_policy", "permission_profile", "network")


def limits(transcript: Path | None) -> Json:
    """The settings of the current turn, after every flag, profile and change of mode."""
    turn = next(_latest(transcript, '"type":"turn_context"'), {})
    found = {key: turn[key] for key in _LIMITS if key in turn}
    return found | {"plan": True} if object_of(turn, "collaboration_mode").get("mode") == "plan" else found


def is_special(transcript: Path | None, call_id: str) -> bool:
    """Whether the model asked for a terminal or for more rights. In code mode the call is inside its script."""
    signs = (f'"call_id":"{call_id}"', '"type":"custom_tool_call"')
    calls = (each for sign in signs for each in _latest(transcript, sign, _RECENT))
    call = next((each for each in calls if not text_of(each, "type").endswith("_output")), {})
    asked = str(call.get("arguments") or call.get("input") or "")
    return re.search(r"require_escalated|with_additional_permissions|\btty\W+true", asked) is not None


def exit_code(transcript: Path | None, call_id: str) -> int | None:
    code = object_of(next(_latest(transcript, f'"id":"{call_id}"', _RECENT), {}), "item").get("exit_code")
    return code if isinstance(code, int) else None


def _latest(transcript: Path | None, sign: str, within: int | None = None) -> Iterator[Json]:
    """The records with `sign`, newest first. Output cannot forge one, since quotes inside a string are escaped."""
    if not transcript or not transcript.is_file():
        return
    with (
        suppress(OSError, ValueError, RecursionError),
        transcript.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start, end = max(len(data) - within, 0) if within else 0, len(data)
        while (at := data.rfind(sign.encode(), start, end)) >= 0:
            data.seek(end := data.rfind(b"\n", 0, at) + 1)
            yield object_of(json.loads(data.readline()), "payload")
