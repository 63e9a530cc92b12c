"""The conversations that hosts keep on disk, for the hosts whose format memex knows."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memex.hosts.events import Json
from memex.hosts.transcripts import claude_code, codex, copilot_cli, gemini_cli, opencode
from memex.hosts.transcripts.message import Message

__all__ = ["Message", "every", "read", "records"]

_FORMATS = {
    "claude-code": claude_code,
    "codex": codex,
    "gemini-cli": gemini_cli,
    "copilot-cli": copilot_cli,
    "opencode": opencode,
}


def every() -> list[tuple[str, Path]]:
    """The platform and file of each transcript on this machine, subagents' apart."""
    return [(platform, file) for platform, format in _FORMATS.items() for file in sorted(format.files())]


def read(platform: str, file: Path) -> Iterator[Message]:
    """Its messages in order, without what memex or the host put in the user's mouth."""
    if format := _FORMATS.get(platform):
        yield from (message for message in format.messages(records(file)) if message.text.strip())


def records(file: Path) -> Iterator[Json]:
    """The objects of a JSON Lines file, less any line that is not one."""
    if not file.is_file():
        return
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            # The last line may be half written.
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(line), dict):
                    yield record
