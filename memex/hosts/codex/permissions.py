"""Codex's rules, and the limits of its sandbox: as the current turn has them, or else as its settings do."""

import json
import os
import re
from collections.abc import Iterator
from fnmatch import translate
from pathlib import Path

from memex.hosts import rule_files
from memex.hosts.codex import config, execpolicy, places
from memex.hosts.events import Json, list_of, object_of, text_of, value_of
from memex.permissions import Fence, Pattern, Permissions, Rule, path_pattern
from memex.project import locate
from memex.shell.patterns import literal
from memex.text import globs

STARTED_BY = "MEMEX_STARTED_BY"
"""Set to `codex` for the server that Codex starts, where its defaults hold even if no file names them."""
_SANDBOX = "Codex's sandbox"
_PROFILE = Path("/Library/Managed Preferences/com.openai.codex.plist")
_CORE = ("PATH", "HOME", "SHELL", "USER", "LOGNAME", "LANG", "LC_*", "TMPDIR", "TEMP", "TMP")
_AS_PROFILE = {"read-only": ":read-only", "workspace-write": ":workspace", "danger-full-access": ":danger-full-access"}


def load(root: Path, cwd: Path, mode: str) -> Iterator[Permissions]:
    """`mode` is what a hook reported: the turn's limits as JSON, or the name of a permission mode."""
    turn = json.loads(mode) if mode.startswith("{") else {"plan": mode == "plan"}
    required = config.read(places.SYSTEM / "requirements.toml")
    managed = config.read(places.SYSTEM / "managed_config.toml")
    layers = [config.merged(config.layered(each), managed) for each in (config.project_folders(root, cwd), [])]
    # A project that Codex does not trust may only tighten the user's settings, so those hold by themselves too.
    if layers[0] == layers[1] or config.is_trusted(root):
        del layers[1]
    yield from (Permissions(read_only=bool(turn.get("plan"))), execpolicy.load(root, cwd))
    if "sandbox_policy" in turn:
        yield from _of_turn(turn, root)
    for settings in layers:
        yield from () if "sandbox_policy" in turn else _of_settings(settings, required, root)
        yield _variables(object_of(settings, "shell_environment_policy"))
    denied = rule_files.strings(required, "permissions.filesystem.deny_read")
    yield _paths({path_pattern(path, root): "deny" for path in denied}, root)
    if network := object_of(required, "experimental_network"):
        yield _network(network, is_on=True)
    if _PROFILE.exists():
        yield rule_files.unhonoured("requirements", _PROFILE, "memex does not read a device profile")


def _of_turn(turn: Json, root: Path) -> Iterator[Permissions]:
    mode = text_of(turn, "sandbox_policy", "type")
    access = _git(root) if mode == "workspace-write" else {}
    entries = list_of(turn, "permission_profile", "file_system", "entries")
    for entry in entries:
        path, pattern = text_of(entry, "path", "path"), text_of(entry, "path", "pattern")
        if value_of(entry, "path", "value") in ({"kind": "project_roots"}, {"kind": "workspace_roots"}):
            path = str(root)
        if pattern or (path and (os.path.lexists(path) or text_of(entry, "missing_path_behavior") != "skip")):
            access[pattern or literal(path)] = text_of(entry, "access")
    to_disk = {text_of(entry, "access") for entry in entries if text_of(entry, "path", "value", "kind") == "root"}
    reads_all = not entries or to_disk & {"read", "write"}
    is_on = mode == "danger-full-access" or value_of(turn, "sandbox_policy", "network_access") in (True, "enabled")
    yield Permissions(read_only=mode == "read-only", fence=None if reads_all else _fence(access))
    yield _paths(access, root)
    yield _network(object_of(turn, "network"), is_on=is_on)


def _of_settings(settings: Json, required: Json, root: Path) -> Iterator[Permissions]:
    """Where the settings name both a mode and a profile, the limits of both hold."""
    mode = text_of(settings, "sandbox_mode")
    name = text_of(settings, "default_permissions") or text_of(required, "default_permissions")
    modes, profiles = list_of(required, "allowed_sandbox_modes"), object_of(required, "allowed_permission_profiles")
    if profiles:
        name, mode = name or _AS_PROFILE.get(mode, ""), ""
        name = name if profiles.get(name) is True else text_of(required, "default_permissions") or ":read-only"
    if not (name or mode) and os.environ.get(STARTED_BY) == "codex":
        mode = "workspace-write" if config.is_trusted(root) else "read-only"
    if mode and modes and mode not in modes:
        mode = "read-only"
    yield Permissions(read_only=mode == "read-only")
    yield _paths(_git(root) if mode == "workspace-write" else {}, root)
    is_on = value_of(settings, "sandbox_workspace_write", "network_access") is True
    if mode == "read-only" or (mode == "workspace-write" and not is_on):
        yield _network({}, is_on=False)
    if name:
        yield from _of_profile(name, object_of(config.merged(settings, required), "permissions"), root)


def _of_profile(name: str, profiles: Json, root: Path) -> Iterator[Permissions]:
    profile: Json = {}
    profiles = dict(profiles)
    while isinstance(parent := profiles.pop(name, None), dict):
        profile, name = config.merged(parent, profile), text_of(parent, "extends")
    if name == ":danger-full-access":
        return
    filesystem, network = object_of(profile, "filesystem"), object_of(profile, "network")
    access = dict(_entries(filesystem, root))
    writable = access.get(literal(root), "write" if name == ":workspace" else "read") == "write"
    reads_all = filesystem.get(":root", "read" if name else "deny") in ("read", "write")
    fence = None if reads_all else _fence({literal(root): "read", **access} if name else access)
    yield Permissions(read_only=not writable, fence=fence)
    yield _paths(access, root)
    yield _network(network, is_on=network.get("enabled") is True)


def _fence(access: dict[str, str]) -> Fence:
    """For a profile that does not grant reading the whole disk."""
    folders = tuple(Path(globs.split(glob)[0]) for glob, right in access.items() if right in ("read", "write"))
    return Fence(folders, f"that lists what {_SANDBOX} may read", closes_tools=True)


def _git(root: Path) -> dict[str, str]:
    """Codex keeps the git directory read-only, also a worktree's, which lies outside the project."""
    return {literal(git_dir): "read"} if (git_dir := locate(root)[1]) else {}


def _entries(table: Json, base: Path) -> Iterator[tuple[str, str]]:
    for path, access in table.items():
        if path in (":workspace_roots", ":project_roots"):
            path = "."
        if isinstance(access, dict) and not path.startswith(":"):
            yield from _entries(access, base / os.path.expanduser(path))
        elif isinstance(access, str) and not path.startswith(":"):
            yield path_pattern(path, base), access


def _paths(access: dict[str, str], root: Path) -> Permissions:
    """The most specific entry decides. What is only readable inside the project can be written with approval."""
    reads, writes, git = [], [], _git(root) if access else {}
    for glob, right in access.items():
        is_denied = right in ("deny", "none")
        text, depth = f"{right} {glob} of {_SANDBOX}", float("inf") if is_denied and "*" in glob else glob.count("/")
        reads.append(Rule("deny" if is_denied else "allow", glob, text, priority=depth))
        if is_denied or glob.startswith((f"{literal(root)}/", *git)):
            writes.append(Rule("deny" if is_denied else "ask" if right == "read" else "allow", glob, text, "", depth))
    return Permissions(reads=tuple(reads), writes=tuple(writes))


def _network(table: Json, *, is_on: bool) -> Permissions:
    def listed(verb: str, key: str) -> list[str]:
        names = [name for name, said in object_of(table, "domains").items() if said == verb]
        names += rule_files.strings(table, key)
        # `**.example.com` is the domain and all under it.
        return [each for name in names for each in ([name[1:], name[3:]] if name.startswith("**.") else [name])]

    allowed, denied = listed("allow", "allowed_domains"), listed("deny", "denied_domains")
    return rule_files.network(_SANDBOX, allowed=allowed if is_on else (), denied=denied, is_open=is_on and not allowed)


def _variables(policy: Json) -> Permissions:
    def listed(key: str, verb: str) -> list[str]:
        filters = [name for name, said in object_of(policy, "filters").items() if said == verb]
        return [*rule_files.strings(policy, key), *filters]

    def in_any_case(wildcard: str) -> Pattern:
        return re.compile(translate(wildcard), re.IGNORECASE).match

    text = "shell_environment_policy of Codex"
    rules = [Rule("deny", in_any_case(name), text, priority=2) for name in listed("exclude", "exclude")]
    if kept := listed("include_only", "include") or (_CORE if policy.get("inherit") in ("core", "none") else ()):
        rules += [Rule("allow", in_any_case(name), priority=1) for name in kept]
        rules.append(Rule("deny", "*", text))
    return Permissions(variables=tuple(rules))
