"""What Copilot CLI forbids: by its settings, by managed settings, and by the flags that it was started with."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memex import hosts
from memex.hosts import rule_files
from memex.hosts.copilot_cli import places
from memex.hosts.events import Json, object_of
from memex.hosts.rule_files import ANYTHING, setting, strings
from memex.permissions import Decision, Permissions, Rule, merge
from memex.permissions.rules import Matcher
from memex.shell.patterns import host_of, literal

_RULE = re.compile(r"([\w-]+)(?:\(((?:[^()]|\([^()]*\))*)\))?")
_KINDS = {"shell": 0, "bash": 0, "read": 1, "view": 1, "write": 2, "edit": 2, "url": 3, "domain": 3, "web_fetch": 3}
_SANDBOX = "Copilot's sandbox"
_FLAGS = "Copilot CLI's flags"

Written = tuple[Decision, str, str]
"""A decision, a rule such as `shell(git push)`, and where it stands."""


def load(root: Path, cwd: Path, mode: str = "") -> Permissions:
    settings = {file: rule_files.read(file) for file in (*places.settings_files(root), places.MANAGED)}
    written = [*_in_settings(settings), *in_flags(_hosts_arguments())]
    own = merge(ruled_by(written, root, cwd), _limits(settings, cwd), Permissions(read_only=mode == "plan"))
    return merge(own, hosts.get("vscode-copilot").permissions(root, cwd, mode)) if hosts.IN_VS_CODE else own


def managed(root: Path, cwd: Path) -> Permissions:
    """The administrator's settings alone. They bind VS Code's agent too, which has the same runtime."""
    settings = {places.MANAGED: rule_files.read(places.MANAGED)}
    return merge(ruled_by(list(_in_settings(settings)), root, cwd), _limits(settings, cwd))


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


def ruled_by(written: Sequence[Written], root: Path, cwd: Path) -> Permissions:
    rules: list[list[Rule]] = [[], [], [], []]
    for decision, text, source in written:
        if (found := _RULE.fullmatch(text.strip())) and (kind := _KINDS.get(found[1].lower())) is not None:
            content = (found[2] or "").strip()
            pattern = _command(content) if kind == 0 else _url(content) if kind == 3 else _path(content, root, cwd)
            rules[kind].append(Rule(decision, pattern, text, source))
    commands, reads, writes, urls = map(tuple, rules)
    read_only = any(rule.pattern is ANYTHING and rule.decision == "deny" for rule in writes)
    return Permissions(commands, reads, writes, urls, read_only=read_only, cwd=cwd)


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


def _command(content: str) -> str:
    """A rule names a program, or a program and its subcommand, whatever arguments follow."""
    stem = content.removesuffix(":*").strip()
    return stem if stem.endswith("*") else f"{stem} *".strip()


def _url(content: str) -> str | Matcher:
    """A rule with a path covers what is under that path. Either scheme is denied, whichever it names."""
    path = re.sub(r"^(?:\w+://)?[^/]*", "", content).rstrip("/*")
    if not path:
        return host_of(content) or "*"
    host = re.escape(host_of(content)).replace(r"\*", "[^/]*")
    return re.compile(rf"(?i)^\s*(?:\w+://)?(?:[^/@]*@)?{host}\.?(?::\d+)?{re.escape(path)}(?:[/?#]|$)")


def _path(content: str, root: Path, cwd: Path) -> str | Matcher:
    if content in ("", "*", "**"):
        return ANYTHING
    if content.startswith("~/"):
        return f"{literal(Path.home())}/{content[2:]}"
    if content.startswith("./"):
        return f"{literal(cwd)}/{content[2:]}"
    if not content.startswith("/"):
        return f"{literal(root)}/**/{content}"
    # One slash starts at the top of the disk in a flag, and at the workspace in managed settings.
    is_absolute = content.startswith("//") or os.path.isdir(f"/{content.split('/')[1]}")
    return f"{'' if is_absolute else literal(root)}/{content.lstrip('/')}"


def _limits(settings: dict[Path, Json], cwd: Path) -> Permissions:
    """The managed list of the only domains allowed, and the sandbox's policy."""
    urls, reads, writes, found = [], [], [], []
    if setting(settings[places.MANAGED], "permissions.limitTo") is not None:
        urls.append(Rule("deny", "*", "permissions.limitTo", str(places.MANAGED)))
        for entry in filter(None, map(_RULE.fullmatch, strings(settings[places.MANAGED], "permissions.limitTo"))):
            urls.append(Rule("allow", _url(entry[2] or ""), priority=1))
    switches = [setting(values, "sandbox.enabled") for values in settings.values()]
    for file, values in settings.items() if True in switches else ():
        policy = setting(values, "sandbox.userPolicy")
        for key in ("deniedPaths", "readonlyPaths"):
            for path in strings(policy, f"filesystem.{key}"):
                rule = Rule("deny", literal(cwd / os.path.expanduser(path)), f"sandbox {key} {path}", str(file))
                writes.append(rule)
                reads += [rule] if key == "deniedPaths" else []
        allowed, denied = (strings(policy, f"network.{verb}Hosts") for verb in ("allowed", "blocked"))
        if setting(policy, "network.allowOutbound") is False:
            found.append(rule_files.network(_SANDBOX, file))
        else:
            found.append(rule_files.network(_SANDBOX, file, allowed=allowed, denied=denied, is_open=not allowed))
        if setting(policy, "network.allowLocalNetwork") is False:
            found.append(rule_files.unhonoured("allowLocalNetwork", file, rule_files.LOCAL_NETWORK))
        masked = list(object_of(setting(values, "sandbox.credentials"), "envVars"))
        found.append(rule_files.withheld(masked, "sandbox.credentials", file))
    return merge(Permissions((), tuple(reads), tuple(writes), tuple(urls), cwd=cwd), *found)
