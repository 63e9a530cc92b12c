"""Whose a session is. A wrong guess would show one person another's memory, so an unknown key is a stranger."""

import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from memex.conversation.settings import EngineSettings
from memex.hosts.events import text_of
from memex.hosts.openclaw import places
from memex.text.encoding import read_text

_OWNERS = re.compile(r"(?i)(?:agent:[^:]+:)?(?:main|global)|agent:[^:]+:(?:dashboard:|explicit:|tui-)[\w-]+")
"""The main session, and those that only an operator opens: in the Control UI, the command line and the TUI."""
_PART = re.compile(r":(?:thread|topic|run):[^:]+$|:heartbeat$")


def user_of(session_key: str, configured: str, settings: EngineSettings) -> str:
    """The user that the settings name, else the identity file, else the key itself."""
    for entry in settings.users:
        pattern, _, name = entry.rpartition("=")
        if any(fnmatchcase(key.lower(), pattern.strip().lower()) for key in (session_key, _whole(session_key))):
            return name.strip()
    is_owners = _OWNERS.fullmatch(_whole(session_key))
    owner = configured or settings.user or _in_file(places.identity_file()) if is_owners else ""
    return owner.strip() or _whole(session_key)


def _whole(session_key: str) -> str:
    return _PART.sub("", session_key)


def _in_file(file: Path) -> str:
    with suppress(OSError, ValueError):
        return text_of(json.loads(read_text(file)), "userId")
    return ""
