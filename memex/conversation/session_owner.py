"""Which user a session belongs to. A wrong guess would leak memory, so an unknown key gets a user of its own."""

import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from memex import config
from memex.conversation import database
from memex.conversation.settings import EngineSettings
from memex.hosts.events import text_of
from memex.hosts.openclaw import places
from memex.text.encoding import read_text

_OWNERS = re.compile(r"(?i)(?:agent:[^:]+:)?(?:main|global)|agent:[^:]+:(?:dashboard:|explicit:|tui-)[\w-]+")
"""The main session, and those that only an operator opens: in the Control UI, the command line and the TUI."""
_PART = re.compile(r":(?:thread|topic|run):[^:]+$|:heartbeat$")


def adopt(session_key: str, user: str) -> None:
    """Note that a subagent's session works for `user`."""
    with database.connect() as connection:
        connection.execute("REPLACE INTO children VALUES (?, ?)", (session_key, user))


def user_of(session_key: str, configured: str) -> str:
    """The user who started this subagent, else the one that the settings or the identity file name, else the key."""
    with database.connect() as connection:
        if parent := connection.execute("SELECT user FROM children WHERE session = ?", (session_key,)).fetchone():
            return str(parent[0])
    settings, whole = config.load(EngineSettings), _PART.sub("", session_key)
    for entry in settings.users:
        pattern, _, name = entry.rpartition("=")
        if any(fnmatchcase(key.lower(), pattern.strip().lower()) for key in (session_key, whole)):
            return name.strip()
    owner = configured or settings.user or _in_file(places.identity_file()) if _OWNERS.fullmatch(whole) else ""
    return owner.strip() or whole


def _in_file(file: Path) -> str:
    with suppress(OSError, ValueError):
        return text_of(json.loads(read_text(file)), "userId")
    return ""
