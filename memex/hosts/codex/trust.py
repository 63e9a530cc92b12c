"""Whether Codex will run a hook. It keeps a hash of each one that the user has reviewed."""

import hashlib
import json
import os
import re
from pathlib import Path

from memex.hosts.events import Json, list_of, object_of
from memex.hosts.ownership import is_our_hook


def states(file: Path, hooks: Json, settings: Json) -> dict[str, str]:
    """`trusted`, `untrusted`, `changed` or `disabled` for each of memex's hooks in `file`, by event."""
    stored = {_real(key): state for key, state in object_of(settings, "hooks", "state").items()}
    found: dict[str, str] = {}
    for event in hooks:
        label = re.sub(r"(?<=.)[A-Z]", r"_\g<0>", event).lower()
        for at, group in enumerate(list_of(hooks, event)):
            for place, hook in enumerate(list_of(group, "hooks")):
                if is_our_hook(hook) and found.get(event, "trusted") == "trusted":
                    state = object_of(stored, _real(f"{file}:{label}:{at}:{place}"))
                    found[event] = _state(state, _hash(label, group, hook))
    return found


def _state(state: Json, current: str) -> str:
    if state.get("enabled") is False:
        return "disabled"
    return "trusted" if state.get("trusted_hash") == current else "changed" if "trusted_hash" in state else "untrusted"


def _hash(label: str, group: Json, hook: Json) -> str:
    identity = {**group, "event_name": label, "hooks": [{"async": False, "timeout": 600, **hook}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _real(key: str) -> str:
    file, *place = key.rsplit(":", 3)
    return ":".join([os.path.realpath(file.replace("\0", "")), *place])
