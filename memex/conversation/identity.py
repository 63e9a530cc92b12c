"""Whose a session is. A wrong guess would show one person another's memory, so a doubtful key stands alone."""

import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from memex.conversation.settings import EngineSettings
from memex.hosts.events import text_of
from memex.hosts.openclaw import places
from memex.text.encoding import read_text

_KINDS = r"direct|dm|group|channel|room|slash|peer|[\w-]*user|cron|hook|subagent|acp"
# Older keys name the service and then the peer, with no kind between them.
_SERVICES = "whatsapp|telegram|discord|slack|signal|imessage|bluebubbles|matrix|msteams|googlechat|mattermost|irc|sms"
_SOMEONE_ELSES = re.compile(rf"(?i)(?:^|:)(?:{_KINDS}|{_SERVICES}):")
_AGENT = re.compile(r"(?i)^agent:[^:]*:")
_PART = re.compile(r":(?:thread|topic|run):[^:]+$|:heartbeat$")


def user_of(session_key: str, configured: str, settings: EngineSettings) -> str:
    """The user that the settings name, else the identity file, else the key itself."""
    for entry in settings.users:
        pattern, _, name = entry.rpartition("=")
        if any(fnmatchcase(key.lower(), pattern.strip().lower()) for key in (session_key, _whole(session_key))):
            return name.strip()
    is_owners = not _SOMEONE_ELSES.search(_AGENT.sub("", session_key))
    owner = configured or settings.user or _in_file(places.identity_file()) if is_owners else ""
    return owner.strip() or _whole(session_key)


def _whole(session_key: str) -> str:
    return _PART.sub("", session_key)


def _in_file(file: Path) -> str:
    with suppress(OSError, ValueError):
        return text_of(json.loads(read_text(file)), "userId")
    return ""
