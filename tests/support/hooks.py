"""Claude Code's hook payloads, from ones that it really sent, and ways to hand them to memex."""

import json
import os
from pathlib import Path

from memex.hooks.dispatch import handle
from tests.support.programs import FIXTURES


def payload(name, **changes):
    recorded = json.loads((FIXTURES / "payloads/claude-code" / f"{name}.json").read_text())
    return {**recorded, "cwd": str(Path.cwd()), **changes}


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
