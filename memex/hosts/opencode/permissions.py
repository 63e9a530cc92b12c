"""The `permission` rules in OpenCode's settings and agents, where the last rule that matches decides."""

import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from memex import paths
from memex.hosts import rule_files
from memex.hosts.events import Json, object_of, text_of
from memex.hosts.opencode import places
from memex.permissions import Decision, Permissions, Rule
from memex.shell.patterns import command_matches
from memex.text import jsonc

_DECISIONS: dict[str, Decision] = {"deny": "deny", "ask": "ask", "allow": "allow"}
_BUILT_IN = "OpenCode's defaults"

Rules = dict[str, dict[str, tuple[Decision, str]]]
"""For each permission and pattern, in order, the decision and where it stands."""


def load(root: Path, cwd: Path, agent: str) -> Iterator[Permissions]:
    """`agent` is known only for a call from OpenCode itself, and only then do OpenCode's defaults hold."""
    sources = [(source, values) for source, values in _sources(root, cwd) if values]
    named = [text_of(values, "default_agent") for _, values in reversed(sources)]
    chosen = agent or next(filter(None, named), "build")
    general: Rules = {}
    own: Rules = {}
    for source, values in sources:
        _merge(general, values, source)
        for table in ("mode", "agent"):
            _merge(own, object_of(values, table, chosen), source)
    for folder in filter(Path.is_dir, places.config_dirs(root, cwd)):
        for file in (folder / name / f"{chosen}.md" for name in ("agent", "agents", "mode", "modes")):
            _merge(own, rule_files.read(file, _front_matter), str(file))
    layers = [_defaults() if agent else {}, general, own]
    commands, urls, edits = (_listed(layers, name) for name in ("bash", "webfetch", "edit"))
    yield Permissions(
        tuple(replace(rule, pattern=partial(_matches, text) if "?" in text else text) for text, rule in commands),
        _paths(_listed(layers, "read"), root),
        _paths(edits, root),
        tuple(replace(rule, pattern=partial(_matches, text)) for text, rule in urls),
        read_only=agent == "plan" or [rule.decision for text, rule in edits if text == "*"][-1:] == ["deny"],
    )
    outside = _listed(layers, "external_directory")
    beyond = tuple(replace(rule, pattern=partial(_matches_outside, text, root)) for text, rule in outside)
    yield Permissions(reads=beyond, writes=beyond)


def _matches(wildcard: str, *forms: str) -> bool:
    """In OpenCode's patterns `*` is any text, slashes included."""
    return any(fnmatchcase(form, wildcard.replace("[", "[[]")) or command_matches(wildcard, form) for form in forms)


def _matches_path(wildcard: str, root: Path, path: str) -> bool:
    names = {os.path.abspath(path), os.path.realpath(path)}
    return _matches(wildcard, *names, *(os.path.relpath(name, root) for name in names))


def _matches_outside(wildcard: str, root: Path, path: str) -> bool:
    names = {os.path.abspath(path), os.path.realpath(path)}
    outside = [name for name in names if not any(map(Path(name).is_relative_to, (root, root.resolve())))]
    return _matches(wildcard, *outside, *(f"{name}/*" for name in outside))


def _defaults() -> Rules:
    rules: Rules = {}
    own_places = (places.data_dir() / "tool-output", Path(tempfile.gettempdir(), "opencode"))
    outside = {"*": "ask", **{f"{place}/*": "allow" for place in own_places}}
    reads = {"*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"}
    _merge(rules, {"permission": {"external_directory": outside, "read": reads}}, _BUILT_IN)
    return rules


def _sources(root: Path, cwd: Path) -> Iterator[tuple[str, Json]]:
    yield from ((str(file), rule_files.read(file, _settings)) for file in places.settings_files(root, cwd))
    yield _variable("OPENCODE_CONFIG_CONTENT")
    yield from ((str(file), rule_files.read(file, _settings)) for file in places.MANAGED_FILES)
    name, rules = _variable("OPENCODE_PERMISSION")
    yield name, {"permission": rules}


def _variable(name: str) -> tuple[str, Any]:
    try:
        return name, _settings(os.environ.get(name) or "{}")
    except ValueError as error:
        raise rule_files.unusable(name, str(error)) from None


def _settings(text: str) -> Any:
    return jsonc.loads(re.sub(r"\{env:([^}]+)\}", lambda name: os.environ.get(name[1], ""), text))


def _front_matter(text: str) -> Any:
    import yaml

    found = re.match(r"(?s)---\s*\n(.*?)\n---", text)
    # OpenCode forgives a colon in a description, which YAML does not, so only the rules are parsed.
    tables = re.findall(
        r"(?m)^(?:permission|tools):.*(?:\n(?:[ \t#].*)?$)*", found[1].replace("\r", "") if found else ""
    )
    try:
        return yaml.safe_load("\n".join(tables)) or {}
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None


def _merge(rules: Rules, settings: object, source: str) -> None:
    """As OpenCode merges files: a key keeps its first place, and takes its last value."""
    tools = object_of(settings, "tools")
    switches = {"edit" if tool in ("write", "patch") else tool: "allow" if on else "deny" for tool, on in tools.items()}
    blanket = text_of(settings, "permission")
    for name, value in (switches | ({"*": blanket} if blanket else object_of(settings, "permission"))).items():
        if not isinstance(value, dict):
            rules[str(name)], value = {}, {"*": value}
        known = {str(key): (_DECISIONS[each], source) for key, each in value.items() if str(each) in _DECISIONS}
        rules.setdefault(str(name), {}).update(known)


def _listed(layers: list[Rules], permission: str) -> list[tuple[str, Rule]]:
    """Each wildcard for a permission, with its rule, which outranks those before it."""
    found: list[tuple[str, Rule]] = []
    for name, patterns in (each for rules in layers for each in rules.items() if fnmatchcase(permission, each[0])):
        for text, (decision, source) in patterns.items():
            wildcard = re.sub(r"^(~|\$HOME)(?=/|$)", lambda _: str(paths.home()), text)
            found.append((wildcard, Rule(decision, text, f"{name} {text}", source, len(found))))
    return found


def _paths(listed: list[tuple[str, Rule]], root: Path) -> tuple[Rule, ...]:
    rules = []
    for text, rule in listed:
        rules.append(replace(rule, pattern=partial(_matches_path, text, root)))
        # OpenCode's own shell reads .env freely, so a build in memex's sandbox may too.
        if rule.decision != "allow" and rule.file != _BUILT_IN:
            rules += [replace(rule, pattern=glob) for glob in rule_files.path_globs(text, root)]
    return tuple(rules)
