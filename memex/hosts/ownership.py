"""Whose an entry in a host's settings is: written by install, typed by the user for memex, or another product's."""

import json
import re

# The virtualenvs of install.sh, pipx and uv also end in `memex/bin/memex`, and are not the launcher.
_LAUNCHER = re.compile(r"(?<!/lib/)(?<!/venvs/)(?<!/tools/)memex/bin/memex")
_SERVER = re.compile(r"""(?:^|[\s/'"])memex['"]?(?:\s+mcp\b|$)|\bmcp --platform\b""")
_HOOK = re.compile(r"""(?:^|[\s/'"])memex['"]?\s+hook\s+[a-zA-Z]+""")
_QUOTED = re.compile(r"""'[^']*(?:'|$)|"[^"]*(?:"|$)""")


class NameTaken(ValueError):
    pass


def launches(text: str | None) -> int:
    """How often `text` names the launcher. Every hook and server entry that install writes does."""
    return len(_LAUNCHER.findall(text or ""))


def is_written(entry: object) -> bool:
    return bool(launches(json.dumps(entry, default=str)))


def refuse_another_server(entry: object) -> None:
    """Another product's MCP server may be listed as `memex` too."""
    if isinstance(entry, dict):
        command = _command(entry)
        if not _SERVER.search(command) if command else "url" in entry or "httpUrl" in entry:
            raise NameTaken("it lists another MCP server under the name `memex`")


def is_our_hook(hook: object) -> bool:
    """Whether a hook entry runs `memex hook`, by any path or runner, and is not some script that mentions it."""
    if not isinstance(hook, dict) or not (found := _HOOK.search(command := _command(hook))):
        return False
    return not re.search(r"&&|\|\||;|\b(?:echo|printf)\s", _QUOTED.sub("", command[: found.start() + 1]))


def _command(entry: dict[str, object]) -> str:
    parts = [entry.get("command") or entry.get("bash") or [], entry.get("args") or []]
    return " ".join(str(word) for part in parts for word in (part if isinstance(part, list) else [part]))
