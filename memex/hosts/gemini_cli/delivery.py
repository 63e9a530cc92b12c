"""Putting text in the place of a tool's result.

A hook's direct way is to deny the result, which the model gets as an error: "Tool result blocked".
So memex saves the text beside Gemini CLI's own saved outputs, and asks for a tail call that reads
it. The model gets that as the first call's result, with no approval and no MCP server needed.
Text that the read would cut goes the direct way.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from memex import files, hosts
from memex.errors import MemexError
from memex.hosts.events import Event, Json
from memex.project import locate
from memex.text.budget import utf8

_MOST = 2000
"""read_file cuts a file at this many lines, and a line at this many UTF-16 units."""


def in_place_of_result(event: Event, text: str) -> Json:
    lines = text.split("\n")
    is_read_whole = len(lines) <= _MOST and all(len(line.encode("utf-16-le", "replace")) <= 2 * _MOST for line in lines)
    file = _new_file(event) if is_read_whole else None
    with suppress(OSError, MemexError):
        if file and not hosts.permissions("gemini-cli", locate(event.cwd)[0], event.cwd).read(file):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            files.write_atomic(file, utf8(text))
            call = {"name": "read_file", "args": {"file_path": str(file)}}
            return {"hookSpecificOutput": {"hookEventName": "AfterTool", "tailToolCallRequest": call}}
    return {"decision": "deny", "reason": f"The call did run; only its long output is replaced by this.\n{text}"}


def _new_file(event: Event) -> Path | None:
    """A place in the project's temporary folder, which read_file may read and Gemini CLI clears with the session."""
    chats = next((each for each in (event.transcript or Path()).parents if each.name == "chats"), None)
    if chats is None or not re.fullmatch(r"[\w-]+", event.session):
        return None
    return chats.with_name("tool-outputs") / f"session-{event.session}" / f"memex-digest-{os.urandom(4).hex()}.txt"
