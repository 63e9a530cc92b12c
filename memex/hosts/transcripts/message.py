"""One message of a transcript."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memex.hosts.events import Json, text_of
from memex.text import injected

_FROM_THE_HOST = re.compile(
    r"(?s)<(system-reminder|task-notification|local-command-\w+|command-(?:name|message)|bash-\w+|ide_\w+)>.*?</\1>"
    r"|</?command-args>|\[Request interrupted by user[^\]]*\]"
)


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    """`user` is only what a person typed."""
    text: str
    at: float
    cwd: str


def typed(text: str) -> str:
    return _FROM_THE_HOST.sub("", injected.strip(text)).strip()


def joined(content: object) -> str:
    """The text of a string, or of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (text_of(block, "text") for block in content)))
    return content if isinstance(content, str) else ""


def time_of(record: Json) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(text_of(record, "timestamp")).timestamp()
    return 0.0
