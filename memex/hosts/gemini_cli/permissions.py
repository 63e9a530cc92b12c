"""The rules in Gemini CLI's policy files and settings. An allow rule only ever makes an exception."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from memex.hosts import rule_files
from memex.hosts.events import Json, text_of
from memex.hosts.gemini_cli import places
from memex.hosts.rule_files import ANYTHING, setting, strings
from memex.permissions import Decision, Pattern, Permissions, Rule, prefix_pattern

SHELL = "run_shell_command"
_ARGUMENTS = {SHELL: "command", "read_file": "file_path", "write_file": "file_path", "web_fetch": "prompt url"}
_SAME_AS = {"ShellTool": SHELL, "ReadFileTool": "read_file", "WebFetchTool": "web_fetch", "replace": "write_file"}
_DECISIONS: dict[str, Decision] = {"deny": "deny", "ask_user": "ask", "allow": "allow"}
# Gemini CLI's own tiers, and the places of its settings within the user's.
_WORKSPACE, _USER, _ADMIN = 3, 4, 5
_LISTS = {"exclude": ("deny", 400), "confirmationRequired": ("ask_user", 350), "allowed": ("allow", 300)}
_CORE = 250
_REDACTED = ("security.environmentVariableRedaction.blocked", "security.blockedEnvironmentVariables")


def load(root: Path, cwd: Path, mode: str) -> Iterator[Permissions]:
    """Hooks are not told the approval mode. In plan mode Gemini CLI itself refuses every memex tool that acts."""
    settings = {file: rule_files.read(file) for file in places.settings_files(root, cwd)}
    found: dict[str, list[Rule]] = {tool: [] for tool in _ARGUMENTS}
    for file, tier, written in _written_rules(settings, root, cwd):
        if not _applies(written):
            continue
        priority = written.get("priority")
        rank = tier + (priority if isinstance(priority, int) else 0) / 1000
        rule = Rule(_DECISIONS[written["decision"]], "", _described(written), str(file), rank)
        for tool in _tools(written):
            found[tool] += [replace(rule, pattern=each) for each in _patterns(written, tool, file, root, cwd)]
    commands, reads, writes, urls = map(tuple, found.values())
    blanket = max((rule for rule in writes if rule.pattern is ANYTHING), key=lambda rule: rule.priority, default=None)
    yield Permissions(commands, reads, writes, urls, read_only=blanket is not None and blanket.decision == "deny")
    if _strongest(settings, "security.toolSandboxing") and not _strongest(settings, "tools.sandboxNetworkAccess"):
        yield rule_files.network("Gemini CLI's tool sandbox")
    if not any(setting(values, "context.fileFiltering.respectGeminiIgnore") is False for values in settings.values()):
        yield rule_files.ignore_file(root / ".geminiignore")
    for file, values in settings.items():
        yield from (rule_files.withheld(strings(values, key), key, file) for key in _REDACTED)


def _strongest(settings: dict[Path, Json], key: str) -> bool:
    values = [setting(each, key) for each in reversed(settings.values())]
    return next((value is True for value in values if value is not None), False)


def _written_rules(settings: dict[Path, Json], root: Path, cwd: Path) -> Iterator[tuple[Path, int, Json]]:
    folders = {places.config_dir(root) / "policies": _WORKSPACE, places.config_dir() / "policies": _USER}
    for file, values in settings.items():
        in_project = file.parent != places.config_dir() and file.parent.parent in (root, cwd)
        for key, tier in (("policyPaths", _USER), ("adminPolicyPaths", _ADMIN)):
            for each in strings(values, key):
                folders[cwd / Path(each).expanduser()] = _WORKSPACE if in_project else tier
        # A repository's file must not lift the user's own rules.
        yield from ((file, _WORKSPACE if in_project else _USER, rule) for rule in _as_rules(values))
    for folder, tier in (folders | {places.SYSTEM / "policies": _ADMIN}).items():
        for file in sorted(folder.glob("*.toml")) if folder.is_dir() else [folder]:
            rules = rule_files.read(file, tomllib.loads).get("rule", [])
            if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
                raise rule_files.unusable(file, "each rule must be a [[rule]] table")
            yield from ((file, tier, rule) for rule in rules)


def _as_rules(settings: Json) -> Iterator[Json]:
    """The older lists of tools, as the policy rules that Gemini CLI makes of them."""
    for key, (decision, priority) in {**_LISTS, "core": ("allow", _CORE)}.items():
        for entry in strings(settings, f"tools.{key}"):
            tool, _, prefix = entry.removesuffix(")").partition("(")
            rule = {"toolName": tool, "decision": decision, "priority": priority, "name": f"tools.{key} {entry}"}
            yield rule | ({"commandPrefix": prefix} if prefix else {})
            if prefix and key == "allowed":
                yield rule | {"decision": "deny", "priority": priority - 10, "name": "tools.allowed"}
    if setting(settings, "tools.core") is not None:
        yield {"toolName": "*", "decision": "deny", "priority": _CORE - 10, "name": "tools.core"}


def _applies(rule: Json) -> bool:
    """The mode is unknown, so a limit counts unless it is for plan mode alone, and an `allow` only in `default`."""
    if text_of(rule, "decision") not in _DECISIONS or any(map(rule.get, ("mcpName", "subagent", "toolAnnotations"))):
        return False
    modes = strings(rule, "modes")
    if rule["decision"] == "allow":
        return "interactive" not in rule and (not modes or "default" in modes)
    return set(modes) != {"plan"}


def _tools(rule: Json) -> list[str]:
    names = {_SAME_AS.get(name, name) for name in strings(rule, "toolName")}
    if rule.get("commandPrefix") or rule.get("commandRegex"):
        return [SHELL] if names <= {SHELL, "*"} or SHELL in names else []
    return [tool for tool in _ARGUMENTS if names & {tool, "*"}]


def _patterns(rule: Json, tool: str, file: Path, root: Path, cwd: Path) -> list[Pattern]:
    if prefixes := strings(rule, "commandPrefix"):
        return [prefix_pattern(prefix.split()) for prefix in prefixes]
    command = text_of(rule, "commandRegex")
    if not (source := f'\0"command":"(?:{command})' if command else text_of(rule, "argsPattern")):
        return ["*" if tool == SHELL else ANYTHING]
    try:
        regex = re.compile(re.sub(r"\\x\{([0-9a-fA-F]+)\}", lambda code: re.escape(chr(int(code[1], 16))), source))
    except (re.error, ValueError) as error:
        raise rule_files.unusable(file, f"memex cannot follow the pattern {source!r}: {error}") from None
    globs = _as_globs(source, root) if tool.endswith("_file") and rule["decision"] != "allow" else []
    return [partial(_is_in_arguments, regex, _ARGUMENTS[tool].split(), cwd), *globs]


def _is_in_arguments(regex: re.Pattern[str], keys: list[str], cwd: Path, subject: str) -> bool:
    """Gemini CLI searches a call's arguments as JSON, with a NUL on each side of each."""
    values = {json.dumps(each, ensure_ascii=False) for each in (subject, subject.removeprefix(f"{cwd}/"))}
    return any(regex.search(f'{{\0"{key}":{value}\0}}') for key in keys for value in values)


def _as_globs(source: str, root: Path) -> list[str]:
    """For a pattern that is only text and `.*`, the paths that the sandbox can close."""
    path, is_anchored = re.subn(r'^(?:\\x00)?"file_path":"', "", source)
    path, is_ended = re.subn(r'"(?:\\x00)?$', "", path)
    pieces = re.split(r'(?:\.|\[\^"\])\*', path)
    if not all(re.fullmatch(r"(?:[\w/ -]|\\[./-])*", piece) for piece in pieces):
        return []
    wildcard = "*".join(pieces).replace("\\", "")
    return rule_files.path_globs(f"{'' if is_anchored else '*'}{wildcard}{'' if is_ended else '*'}", root)


def _described(rule: Json) -> str:
    keys = ("toolName", "commandPrefix", "commandRegex", "argsPattern")
    return text_of(rule, "name") or " ".join(value for key in keys for value in strings(rule, key))
