"""What a hook is told and what it answers, in words that belong to no host."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from memex.text.budget import size

_NAMES = "PreToolUse PostToolUse SessionStart SubagentStart UserPromptSubmit PreCompact Stop SessionEnd"
EVENTS = {name.lower(): name for name in _NAMES.split()}
"""The events of `memex hook`, each with its name in Claude Code."""
Json = dict[str, Any]
Kind = Literal["shell", "fetch", "read", "search", "edit", "todo", "task", "mcp", "memex", "other"]
"""What a tool does. `task` shows a background task's output; `mcp` belongs to another MCP server."""


@dataclass(frozen=True)
class Call:
    kind: Kind = "other"
    name: str = ""
    """The host's name for the tool; for `memex`, memex's own name for it."""
    arguments: Json = field(default_factory=dict)
    command: str = ""
    url: str = ""
    question: str = ""
    paths: tuple[str, ...] = ()
    ranged: bool = False
    background: bool = False
    id: str = ""
    folder: str = ""
    """Where a command runs, if not in the event's folder."""
    written: str = ""
    """The text that an edit puts in its file."""
    todos: tuple[tuple[str, str, str], ...] = ()
    """Each to-do's id, text and status, where empty text means unchanged. A list without ids is the whole list."""


@dataclass(frozen=True)
class Result:
    text: str = ""
    file: Path | None = None
    """Where the host put the whole output, if `text` is only a part of it."""
    shown: int = 0
    """How many bytes of it the host would show the model without memex."""
    failed: bool = False
    exit_code: int | None = None
    means: Literal["replace", "add", "none"] = "none"
    """Whether a reply can take this output's place, or only stand beside it."""
    goes_on_in: Path | None = None
    """The file that a command sent to the background keeps writing."""
    head: str = ""
    tail: str = ""
    """The host's own words before and after `text`, which stay around a replacement."""
    captured: bool = False
    """A rewrite's script or the shell prefix had the output first, so `text` may already be memex's reply."""
    first_line: int = 0
    """The number that the host puts before the first line, if it numbers them."""

    @property
    def framing(self) -> int:
        return size(self.head + self.tail)

    def around(self, text: str) -> str:
        return self.head + text.rstrip("\n") + self.tail


@dataclass(frozen=True)
class Event:
    name: str
    cwd: Path
    payload: Json = field(default_factory=dict)
    session: str = ""
    mode: str = ""
    agent: str = ""
    """The subagent's id, inside one."""
    may_lack_mcp: bool = False
    shares_server: bool = False
    """The host runs its MCP servers apart from the process that starts its hooks."""
    may_rewrite: bool = True
    """False if the host would not treat a rewrite of this call as it treats the call."""
    call: Call = field(default_factory=Call)
    result: Result = field(default_factory=Result)
    prompt: str = ""
    """What the user typed. Empty for a message that the host made up."""
    reason: str = ""
    """Why a session starts: startup, resume, clear or compact."""
    transcript: Path | None = None
    may_refer_back: bool = False
    """The host names each agent and announces each compaction, so memex can know what this agent still sees."""
    agent_transcript: Path | None = None
    """A subagent's own transcript, where `transcript` is its parent's."""
    last_message: str = ""
    was_held: bool = False
    """A stop hook has already sent the agent back to work in this turn."""


@dataclass(frozen=True)
class Reply:
    deny: str = ""
    """Refuse the tool call or the stop, and tell the model this."""
    command: str = ""
    """Run this in place of the shell command."""
    output: str = ""
    """Show this in place of the tool's output."""
    context: str = ""
    """Tell the model this as well."""
    first_line: int = 1
    """The number of the first line of `output`, where the host numbers them."""


def value_of(value: object, *keys: str) -> Any:
    """What nested JSON objects hold under `keys`, or None. The functions below give an empty value for a wrong type."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(mapping: object, *keys: str) -> str:
    return value if isinstance(value := value_of(mapping, *keys), str) else ""


def object_of(mapping: object, *keys: str) -> Json:
    return value if isinstance(value := value_of(mapping, *keys), dict) else {}


def list_of(mapping: object, *keys: str) -> list[Any]:
    return value if isinstance(value := value_of(mapping, *keys), list) else []


def path_of(mapping: object, *keys: str) -> Path | None:
    return Path(value) if (value := text_of(mapping, *keys)) and "\0" not in value else None


def decoded(mapping: object, key: str) -> Json:
    """An object that may come as JSON in a string."""
    with suppress(ValueError, RecursionError):
        return object_of(json.loads(text_of(mapping, key)))
    return object_of(mapping, key)
