"""Codex's rules, and the limits of its sandbox: as the current turn has them, or else as its settings do."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from memex.hosts.codex import config, execpolicy, places
from memex.hosts.events import Json, list_of, object_of, text_of
from memex.permissions import Permissions, Rule, merge
from memex.project import locate
from memex.shell.patterns import literal

STARTED_BY = "MEMEX_STARTED_BY"
"""Set to `codex` for the server that Codex starts, where its defaults hold even if no file names them."""
_SANDBOX = "Codex's sandbox"
_DOMAIN_LISTS = {"allow": "allowed_domains", "deny": "denied_domains"}


def load(root: Path, cwd: Path, mode: str = "") -> Permissions:
    """`mode` is what a hook reported: the turn's limits as JSON, or the name of a permission mode."""
    turn = json.loads(mode) if mode.startswith("{") else {"plan": mode == "plan"}
    if "sandbox_policy" in turn:
        sandboxes = [_of_turn(turn, root, cwd)]
    else:
        # A project that Codex does not trust may only tighten the user's settings.
        layers = [places.project_folders(root, cwd), *([] if config.is_trusted(root) else [[]])]
        sandboxes = [_of_settings(config.layered(folders), root, cwd) for folders in layers]
    required = object_of(object_of(config.read(places.SYSTEM / "requirements.toml"), "permissions"), "filesystem")
    hidden = _paths({_glob(str(path), root): "deny" for path in list_of(required, "deny_read")}, root, cwd)
    return merge(Permissions(read_only=bool(turn.get("plan"))), execpolicy.load(root, cwd), hidden, *sandboxes)


def _of_turn(turn: Json, root: Path, cwd: Path) -> Permissions:
    sandbox, network = object_of(turn, "sandbox_policy"), object_of(turn, "network")
    access = _git(root) if sandbox.get("type") == "workspace-write" else {}
    for entry in list_of(object_of(object_of(turn, "permission_profile"), "file_system"), "entries"):
        path, pattern = (text_of(object_of(entry, "path"), key) for key in ("path", "pattern"))
        if pattern or (path and (os.path.lexists(path) or text_of(entry, "missing_path_behavior") != "skip")):
            access[pattern or literal(path)] = text_of(entry, "access")
    is_open = sandbox.get("type") == "danger-full-access" or sandbox.get("network_access") in (True, "enabled")
    domains = {str(name): verb for verb in ("allow", "deny") for name in list_of(network, _DOMAIN_LISTS[verb])}
    return merge(
        Permissions(read_only=sandbox.get("type") == "read-only", no_network=not is_open),
        _paths(access, root, cwd),
        _domains(domains),
    )


def _of_settings(settings: Json, root: Path, cwd: Path) -> Permissions:
    name, mode = text_of(settings, "default_permissions"), text_of(settings, "sandbox_mode")
    if not name:
        if not mode and os.environ.get(STARTED_BY) == "codex":
            mode = "workspace-write" if config.is_trusted(root) else "read-only"
        is_open = object_of(settings, "sandbox_workspace_write").get("network_access") is True
        no_network = mode == "read-only" or (mode == "workspace-write" and not is_open)
        limits = Permissions(read_only=mode == "read-only", no_network=no_network)
        return merge(limits, _paths(_git(root) if mode == "workspace-write" else {}, root, cwd))
    profile: Json = {}
    profiles = dict(object_of(settings, "permissions"))
    while isinstance(parent := profiles.pop(name, None), dict):
        profile, name = config.merged(parent, profile), text_of(parent, "extends")
    if name == ":danger-full-access":
        return Permissions()
    access, network = dict(_entries(object_of(profile, "filesystem"), root)), object_of(profile, "network")
    writable = access.get(literal(root), "write" if name == ":workspace" else "read") == "write"
    return merge(
        Permissions(read_only=not writable, no_network=network.get("enabled") is not True),
        _paths(access, root, cwd),
        _domains(object_of(network, "domains")),
    )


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
            yield _glob(path, base), access


def _glob(path: str, base: Path) -> str:
    return os.path.normpath(os.path.join(literal(base), os.path.expanduser(path)))


def _paths(access: dict[str, str], root: Path, cwd: Path) -> Permissions:
    """The most specific entry decides. What is only readable inside the project can be written with approval."""
    reads, writes, git = [], [], _git(root)
    for glob, right in access.items():
        is_denied = right in ("deny", "none")
        text, depth = f"{right} {glob} of {_SANDBOX}", float("inf") if is_denied and "*" in glob else glob.count("/")
        reads.append(Rule("deny" if is_denied else "allow", glob, text, priority=depth))
        if is_denied or glob.startswith((f"{literal(root)}/", *git)):
            writes.append(Rule("deny" if is_denied else "ask" if right == "read" else "allow", glob, text, "", depth))
    return Permissions(reads=tuple(reads), writes=tuple(writes), cwd=cwd)


def _domains(domains: Json) -> Permissions:
    denied = [name for name, verb in domains.items() if verb == "deny"]
    # `**.example.com` is the domain and all under it.
    patterns = [each for name in denied for each in ([name[1:], name[3:]] if name.startswith("**.") else [name])]
    urls = tuple(Rule("deny", pattern, f"deny {pattern} of {_SANDBOX}") for pattern in patterns)
    # memex's sandbox cannot tell one domain from another.
    return Permissions(urls=urls, no_network=bool(denied) or (bool(domains) and "*" not in domains))
