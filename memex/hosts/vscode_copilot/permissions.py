"""What VS Code's settings keep from its agent. Approvals in them are never read as grants."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from memex.hosts import rule_files
from memex.hosts.copilot_cli import permissions as copilot
from memex.hosts.events import Json, list_of, object_of
from memex.hosts.vscode_copilot import places
from memex.permissions import Pattern, Permissions, Rule, prefix_pattern
from memex.shell.patterns import host_of

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_SANDBOX = "chat.agent.sandbox"
_LOCAL_NETWORK = f"{_SANDBOX}.network.allowLocalNetwork"


def load(root: Path, cwd: Path, mode: str) -> Iterator[Permissions]:
    """Each file is judged by itself, so that a project's settings can only add to the user's limits."""
    files = {file: rule_files.read(file) for file in places.settings_files(root)}
    yield from (_approvals(settings, str(file)) for file, settings in files.items())
    if any(settings.get(f"{_SANDBOX}.enabled") in (True, "on", "allowNetwork") for settings in files.values()):
        for file, settings in files.items():
            older = object_of(settings, f"{_SANDBOX}.fileSystem.{'mac' if sys.platform == 'darwin' else 'linux'}")
            limits = older | object_of(settings, f"{_SANDBOX}.fileSystem.userConfiguredPaths")
            yield from (copilot.sandbox_paths(limits, file, root), _sandbox_network(settings, file))
        if not any(settings.get(_LOCAL_NETWORK) is True for settings in files.values()):
            yield rule_files.unhonoured(_LOCAL_NETWORK, "VS Code", rule_files.LOCAL_NETWORK)
    yield from copilot.of_settings([], root, cwd)


def _approvals(settings: Json, file: str) -> Permissions:
    commands = [Rule("ask", _command(key), f'"{key}": false', file) for key in _refused(settings, "terminal")]
    urls = [Rule("ask", host_of(key) or "*", f'"{key}": false', file) for key in _refused(settings, "urls")]
    if settings.get("chat.agent.networkFilter") is True:
        allowed, denied = (_domains(settings, f"chat.agent.{verb}NetworkDomains") for verb in ("allowed", "denied"))
        urls += [Rule("deny", name, f"deniedNetworkDomains {name}", file, 2) for name in denied]
        if allowed or not denied:
            urls += [Rule("deny", "*", "allowedNetworkDomains", file, -2)]
            urls += [Rule("allow", name, priority=-1) for name in allowed]
    return Permissions(tuple(commands), urls=tuple(urls))


def _sandbox_network(settings: Json, file: Path) -> Permissions:
    allowed, denied = (
        _domains(settings, f"{_SANDBOX}.network.{verb}Domains") + _domains(settings, f"chat.agent.{verb}NetworkDomains")
        for verb in ("allowed", "denied")
    )
    if settings.get(f"{_SANDBOX}.network.allowNetwork", settings.get(f"{_SANDBOX}.allowNetwork")) is False:
        return rule_files.network("VS Code's sandbox", file)
    return rule_files.network("VS Code's sandbox", file, allowed=allowed, denied=denied, is_open=not allowed)


def _refused(settings: Json, tool: str) -> Iterator[str]:
    """The entries that always need approval."""
    for name, value in object_of(settings, f"chat.tools.{tool}.autoApprove").items():
        verdicts = [value.get("approve"), value.get("approveRequest")] if isinstance(value, dict) else [value]
        if any(verdict is False for verdict in verdicts):
            yield name


def _command(key: str) -> Pattern:
    """A command's first words, or `/a regular expression/`. One that only JavaScript can read matches everything."""
    if not (found := re.fullmatch(r"/(.+)/([dgimsuvy]*)", key)):
        return prefix_pattern(key.split())
    flags = sum(_FLAGS.get(flag, 0) for flag in set(found[2]))
    try:
        return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", found[1]), flags).search
    except re.error:
        return "*"


def _domains(settings: Json, key: str) -> tuple[str, ...]:
    """`*.example.com` covers the bare domain too."""
    return tuple(each for name in map(str, list_of(settings, key)) for each in (name, name.removeprefix("*.")))
