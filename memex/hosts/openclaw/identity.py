"""Whose a session is. A wrong guess would show one person another's memory, so a doubtful key stands alone."""

import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from memex.engine.settings import EngineSettings
from memex.hosts.events import text_of
from memex.hosts.openclaw import places
from memex.text.encoding import read_text

_SOMEONE_ELSES = re.compile(
    r"(?i)(?:^|:)(?:direct|dm|group|channel|room|slash|peer|[\w-]*user|cron|hook|subagent|acp):"
)
_PART = re.compile(r":(?:thread|topic|run):[^:]+$|:heartbeat$")


def user_of(session_key: str, configured: str, settings: EngineSettings) -> str:
    """The user that the settings name, else the identity file, else the key itself."""
    for entry in settings.users:
        pattern, _, name = entry.rpartition("=")
        if any(fnmatchcase(key.lower(), pattern.strip().lower()) for key in (session_key, _whole(session_key))):
            return name.strip()
    owner = (
        "" if _SOMEONE_ELSES.search(session_key) else configured or settings.user or _in_file(places.identity_file())
    )
    return owner.strip() or _whole(session_key)


def _whole(session_key: str) -> str:
    return _PART.sub("", session_key)


def _in_file(file: Path) -> str:
    with suppress(OSError, ValueError):
        return text_of(json.loads(read_text(file)), "userId")
    return ""
