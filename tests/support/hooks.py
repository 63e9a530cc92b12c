"""Claude Code's hook payloads, from ones that it really sent, and ways to hand them to memex."""

import json
import os
import uuid
from pathlib import Path

from memex.hooks.dispatch import handle
from tests.support.programs import FIXTURES


def payload(name, **changes):
    recorded = json.loads((FIXTURES / "payloads/claude-code" / f"{name}.json").read_text())
    return {**recorded, "cwd": str(Path.cwd()), "tool_use_id": uuid.uuid4().hex, **changes}


def before(command, **changes):
    return payload("pre-bash", tool_input={"command": command}, **changes)


def after(command, stdout="", **response):
    recorded = payload("post-bash", tool_input={"command": command})
    recorded["tool_response"] |= {"stdout": stdout, **response}
    return recorded


def failure(command, error):
    return payload("post-bash-failure", tool_input={"command": command}, error=error)


def answer(event, sent, *flags):
    """The fields of the reply, worked out in this process."""
    reply = handle([event, *flags], json.dumps(sent).encode(), os.getpid())
    return json.loads(reply)["hookSpecificOutput"] if reply else {}


class Agent:
    """One agent's calls through the hooks, giving what Claude Code would show its model."""

    def __init__(self, **identity):
        self.identity = identity

    def event(self, event, name="start", **changes):
        return answer(event, payload(name, **self.identity | changes))

    def bash(self, command, stdout):
        reply = answer("posttooluse", after(command, stdout) | self.identity)
        return reply["updatedToolOutput"]["stdout"] if reply else stdout

    def read(self, path, offset=None, limit=None):
        """Each line that is shown, by the number that the host puts before it."""
        lines, first = Path(path).read_text().split("\n"), offset or 1
        part = lines[first - 1 :][:limit]
        file = {"filePath": str(path), "content": "\n".join(part), "startLine": first}
        file |= {"numLines": len(part), "totalLines": len(lines)}
        asked = {"file_path": str(path)} | ({"offset": offset, "limit": limit} if offset else {})
        reply = self.event("posttooluse", "post-read", tool_input=asked, tool_response={"type": "text", "file": file})
        file = reply["updatedToolOutput"]["file"] if reply else file
        return dict(enumerate(file["content"].split("\n"), file["startLine"]))

    def edit(self, path, old, new):
        Path(path).write_text(Path(path).read_text().replace(old, new))
        asked = {"file_path": str(path), "old_string": old, "new_string": new}
        self.event("posttooluse", "post-read", tool_name="Edit", tool_input=asked, tool_response={})
