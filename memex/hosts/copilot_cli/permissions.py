"""What Copilot CLI forbids: by its settings, by managed settings, and by the flags that it was started with."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from memex import hosts
from memex.hosts import rule_files
from memex.hosts.copilot_cli import places
from memex.hosts.events import Json, object_of
from memex.hosts.rule_files import ANYTHING, setting, strings
from memex.permissions import Decision, Pattern, Permissions, Rule, path_pattern
from memex.shell.patterns import host_of, literal

_RULE = re.compile(r"([\w-]+)(?:\(((?:[^()]|\([^()]*\))*)\))?")
_KINDS = {"shell": "commands", "bash": "commands", "url": "urls", "domain": "urls", "web_fetch": "urls"}
_KINDS |= {"read": "reads", "view": "reads", "write": "writes", "edit": "writes"}
_SANDBOX = "Copilot's sandbox"
_FLAGS = "Copilot CLI's flags"

Written = tuple[Decision, str, str]
"""A decision, a rule such as `shell(git push)`, and where it stands."""


def load(root: Path, cwd: Path, mode: str) -> Iterator[Permissions]:
    yield from (Permissions(read_only=mode == "plan"), ruled_by(in_flags(_hosts_arguments()), root, cwd))
    yield from of_settings(places.settings_files(root), root, cwd)
    if hosts.IN_VS_CODE:
        yield from hosts.get("vscode-copilot").permissions(root, cwd, mode)


def of_settings(files: list[Path], root: Path, cwd: Path) -> Iterator[Permissions]:
    """The limits in `files` and in the managed settings. Those bind VS Code's agent too, which has the same runtime."""
    settings = {file: rule_files.read(file) for file in (*files, places.MANAGED)}
    yield ruled_by(_in_settings(settings), root, cwd)
    if setting(settings[places.MANAGED], "permissions.limitTo") is not None:
        entries = filter(None, map(_RULE.fullmatch, strings(settings[places.MANAGED], "permissions.limitTo")))
        allowed = [Rule("allow", _url(entry[2] or ""), priority=1) for entry in entries]
        yield Permissions(urls=(Rule("deny", "*", "permissions.limitTo", str(places.MANAGED)), *allowed))
    if True in [setting(values, "sandbox.enabled") for values in settings.values()]:
        for file, values in settings.items():
            yield from _sandbox(object_of(values, "sandbox"), file, cwd)


def in_flags(arguments: Sequence[str]) -> Iterator[Written]:
    """Each of these flags takes any number of values, and each value may be a list with commas."""
    flag = ""
    for argument in arguments:
        if argument.startswith("-"):
            flag, _, argument = argument.partition("=")
        if flag == "--deny-url":
            yield from (("deny", f"url({url.strip()})", _FLAGS) for url in argument.split(",") if url)
        elif flag in ("--deny-tool", "--excluded-tools"):
            yield from (("deny", rule[0], _FLAGS) for rule in _RULE.finditer(argument))


def ruled_by(written: Iterable[Written], root: Path, cwd: Path) -> Permissions:
    rules = []
    for decision, text, source in written:
        if (found := _RULE.fullmatch(text.strip())) and (kind := _KINDS.get(found[1].lower())):
            rules.append((kind, Rule(decision, _pattern(kind, (found[2] or "").strip(), root, cwd), text, source)))
    return rule_files.by_kind(rules)


def sandbox_paths(limits: Json, file: Path, base: Path) -> Permissions:
    """The last two keys are VS Code's older ones."""
    keys = {"deniedPaths": "reads writes", "readonlyPaths": "writes", "denyRead": "reads", "denyWrite": "writes"}
    return rule_files.by_kind(
        (kind, Rule("deny", path_pattern(literal(path), base), f"sandbox {key} {path}", str(file)))
        for key, kinds in keys.items()
        for kind in kinds.split()
        for path in strings(limits, key)
    )


@cache
def _hosts_arguments() -> list[str]:
    """The flags of the Copilot CLI that started this process. They are the only place for a user's denied commands."""
    import psutil

    for ancestor in psutil.Process().parents():
        with suppress(psutil.Error, OSError):
            if Path(ancestor.exe()).name.removesuffix(" (deleted)") == "copilot":
                return ancestor.cmdline()[1:]
    return []


def _in_settings(settings: dict[Path, Json]) -> Iterator[Written]:
    for file, values in settings.items():
        yield from (("deny", f"url({url})", str(file)) for url in strings(values, "deniedUrls"))
    for decision in ("deny", "ask"):
        for rule in strings(settings[places.MANAGED], f"permissions.{decision}"):
            yield decision, rule, str(places.MANAGED)


def _pattern(kind: str, content: str, root: Path, cwd: Path) -> Pattern:
    if kind == "commands":
        # A rule names a program, or a program and its subcommand, whatever arguments follow.
        stem = content.removesuffix(":*").strip()
        return stem if stem.endswith("*") else f"{stem} *".strip()
    if kind == "urls":
        return _url(content)
    if content in ("", "*", "**"):
        return ANYTHING
    if not content.startswith("/"):
        return path_pattern(content, cwd) if content.startswith(("~/", "./")) else path_pattern(f"**/{content}", root)
    # One slash starts at the top of the disk in a flag, and at the workspace in managed settings.
    is_absolute = content.startswith("//") or os.path.isdir(f"/{content.split('/')[1]}")
    return path_pattern(content if is_absolute else f".{content}", root)


def _url(content: str) -> Pattern:
    """A rule with a path covers what is under that path. Either scheme is denied, whichever it names."""
    path = re.sub(r"^(?:\w+://)?[^/]*", "", content).rstrip("/*")
    if not path:
        return host_of(content) or "*"
    host = re.escape(host_of(content)).replace(r"\*", "[^/]*")
    return re.compile(rf"(?i)^\s*(?:\w+://)?(?:[^/@]*@)?{host}\.?(?::\d+)?{re.escape(path)}(?:[/?#]|$)").search


def _sandbox(sandbox: Json, file: Path, cwd: Path) -> Iterator[Permissions]:
    yield sandbox_paths(object_of(sandbox, "userPolicy", "filesystem"), file, cwd)
    network = object_of(sandbox, "userPolicy", "network")
    allowed, denied = strings(network, "allowedHosts"), strings(network, "blockedHosts")
    if network.get("allowOutbound") is False:
        yield rule_files.network(_SANDBOX, file)
    else:
        yield rule_files.network(_SANDBOX, file, allowed=allowed, denied=denied, is_open=not allowed)
    if network.get("allowLocalNetwork") is False:
        yield rule_files.unhonoured("allowLocalNetwork", file, rule_files.LOCAL_NETWORK)
    yield rule_files.withheld(list(object_of(sandbox, "credentials", "envVars")), "sandbox.credentials", file)
