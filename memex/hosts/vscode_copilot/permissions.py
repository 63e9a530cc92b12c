"""What VS Code's settings keep from its agent. Approvals in them are never read as grants."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memex.hosts import rule_files
from memex.hosts.events import Json, list_of, object_of
from memex.hosts.vscode_copilot import places
from memex.permissions import Permissions, Rule, merge, prefix_pattern
from memex.shell.patterns import host_matches, host_of, literal

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_SANDBOX = "chat.agent.sandbox"


@dataclass(frozen=True)
class _Outside:
    allowed: tuple[str, ...]

    def search(self, subject: str, /) -> bool:
        return not any(host_matches(name, subject) for name in self.allowed)


def load(root: Path, cwd: Path, mode: str = "") -> Permissions:
    """Each file is judged by itself, so that a project's settings can only add to the user's limits."""
    return merge(*(_of(rule_files.read(file), str(file), root, cwd) for file in places.settings_files(root)))


def _of(settings: Json, file: str, root: Path, cwd: Path) -> Permissions:
    commands = [
        Rule("ask", _command(key), f'"{key}": false', file)
        for key in _refused(settings, "chat.tools.terminal.autoApprove")
    ]
    urls = [
        Rule("ask", host_of(key) or "*", f'"{key}": false', file)
        for key in _refused(settings, "chat.tools.urls.autoApprove")
    ]
    if settings.get("chat.agent.networkFilter") is True:
        allowed, denied = (_domains(settings, f"chat.agent.{verb}NetworkDomains") for verb in ("allowed", "denied"))
        urls += [Rule("deny", name, f"deniedNetworkDomains {name}", file) for name in denied]
        if allowed or not denied:
            urls.append(Rule("deny", _Outside(allowed), "allowedNetworkDomains", file))
    is_on = settings.get(f"{_SANDBOX}.enabled") in (True, "on", "allowNetwork")
    is_open = settings.get(f"{_SANDBOX}.enabled") == "allowNetwork" or settings.get(f"{_SANDBOX}.allowNetwork") is True
    limits = object_of(settings, f"{_SANDBOX}.fileSystem.{'mac' if sys.platform == 'darwin' else 'linux'}")
    reads, writes = (
        tuple(
            Rule("deny", literal(os.path.normpath(root / os.path.expanduser(path))), f"sandbox {key} {path}", file)
            for path in rule_files.strings(limits if is_on else {}, key)
        )
        for key in ("denyRead", "denyWrite")
    )
    return Permissions(tuple(commands), reads, writes, tuple(urls), no_network=is_on and not is_open, cwd=cwd)


def _refused(settings: Json, key: str) -> Iterator[str]:
    """The entries that always need approval."""
    for name, value in object_of(settings, key).items():
        verdicts = [value.get("approve"), value.get("approveRequest")] if isinstance(value, dict) else [value]
        if any(verdict is False for verdict in verdicts):
            yield name


def _command(key: str) -> str | re.Pattern[str]:
    """A command's first words, or `/a regular expression/`. One that only JavaScript can read matches everything."""
    if not (found := re.fullmatch(r"/(.+)/([dgimsuvy]*)", key)):
        return prefix_pattern(key.split())
    try:
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", found[1]), sum(_FLAGS.get(flag, 0) for flag in set(found[2])))
    except re.error:
        return "*"


def _domains(settings: Json, key: str) -> tuple[str, ...]:
    """`*.example.com` covers the bare domain too."""
    return tuple(each for name in map(str, list_of(settings, key)) for each in (name, name.removeprefix("*.")))
