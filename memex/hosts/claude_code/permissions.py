"""The deny and ask rules in Claude Code's settings. Its allow rules are never read as grants."""

import os
import re
import sys
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from memex.hosts import rule_files
from memex.hosts.claude_code import places
from memex.permissions import Decision, Permissions, Rule, merge
from memex.project import locate
from memex.shell.patterns import literal

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
_RULE = re.compile(r"\s*([^()\s]+)\s*(?:\((.*)\))?\s*", re.DOTALL)


@dataclass(frozen=True)
class _Settings:
    file: Path
    base: Path
    """What a path that is relative to this file starts from."""
    values: Any

    def get(self, key: str) -> Any:
        value = self.values
        for name in key.split("."):
            if value is not None and not isinstance(value, dict):
                raise rule_files.unusable(self.file, f"`{key}` must be inside an object")
            value = (value or {}).get(name)
        return value

    def strings(self, key: str) -> list[str]:
        value = self.get(key) or []
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise rule_files.unusable(self.file, f"`{key}` must be a list of strings")
        return items


def load(root: Path, cwd: Path, mode: str = "") -> Permissions:
    """`mode` is the permission mode, if a hook has reported it. A broken file raises ConfigError."""
    files = [_Settings(file, base, rule_files.read(file)) for file, base in _sources(root, cwd).items()]
    found = [_listed(settings, decision, root, cwd) for settings in files for decision in ("deny", "ask")]
    if _strongest(files, "sandbox.enabled"):
        found.append(_sandbox(files, cwd))
    planning = (mode or _strongest(files, "permissions.defaultMode")) == "plan"
    return merge(Permissions(read_only=planning), *found)


def _sources(root: Path, cwd: Path) -> dict[Path, Path]:
    """Each settings file with its base folder, weakest first."""
    sources = {places.settings_file(None): places.config_dir()}
    git_dir = locate(root)[1]
    if git_dir and git_dir.name == ".git" and git_dir.parent != root:
        # A worktree shares the local settings of its main checkout.
        sources[places.settings_file(git_dir.parent)] = root
    # Claude Code may have been started in any folder from the root down to here.
    below = [folder for folder in (*reversed(cwd.parents), cwd) if root in folder.parents]
    for folder in (root, *below):
        for file in places.settings_files(folder)[1:]:
            sources.setdefault(file, folder)
    managed = [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/[!.]*.json"))]
    return sources | dict.fromkeys(managed, root)


def _strongest(files: list[_Settings], key: str) -> Any:
    return next((value for settings in reversed(files) if (value := settings.get(key)) is not None), None)


def _listed(settings: _Settings, decision: Decision, root: Path, cwd: Path) -> Permissions:
    """One list of one file, since a `!pattern` makes an exception only to the rules above it."""
    kinds: dict[str, list[Rule]] = {"Bash": [], "Read": [], "Edit": [], "WebFetch": []}
    read_only = False
    for place, text in enumerate(settings.strings(f"permissions.{decision}")):
        if not (found := _RULE.fullmatch(text)):
            continue
        tool, content = found[1], re.sub(r"\\([()])", r"\1", found[2] or "").strip()
        if content not in ("", "*"):
            tool = {"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Grep": "Read"}.get(tool, tool)
        for kind in (kind for kind in kinds if fnmatchcase(kind, tool)):
            excepts = kind in ("Read", "Edit") and content.startswith("!")
            for pattern in _patterns(kind, content.removeprefix("!") if excepts else content, settings, root, cwd):
                kinds[kind].append(Rule("allow" if excepts else decision, pattern, text, str(settings.file), place))
                read_only |= kind == "Edit" and decision == "deny" and pattern is rule_files.ANYTHING
    commands, reads, writes, urls = map(tuple, kinds.values())
    hidden = _own_tools(settings.strings("permissions.deny")) if decision == "deny" else ()
    return Permissions(commands, reads, writes, urls, read_only=read_only, cwd=cwd, hidden_tools=hidden)


def _own_tools(rules: list[str]) -> tuple[str, ...]:
    """A rule names one tool, or the server for all of them."""
    parts = [rule.strip().split("__", 2) for rule in rules if rule.strip().startswith("mcp__")]
    return tuple(tool[0] if tool else "*" for _, server, *tool in parts if fnmatchcase("memex", server))


def _patterns(kind: str, content: str, settings: _Settings, root: Path, cwd: Path) -> list[str | re.Pattern[str]]:
    if kind == "Bash":
        return [*_command_patterns(content or "*")]
    if kind == "WebFetch":
        return [content.removeprefix("domain:").strip() or "*"]
    return [rule_files.ANYTHING] if content in ("", "*") else [*_path_patterns(content, settings.base, root, cwd)]


def _command_patterns(content: str) -> list[str]:
    content = " ".join(content.split())
    spellings = [content]
    if content.endswith(":*"):
        prefix = content[:-2].rstrip()
        spellings.append(f"{prefix} *" if prefix[-1:].isalnum() else f"{prefix}*")
    # Segments are matched without their quotes.
    return list(dict.fromkeys(each for text in spellings for each in (text, re.sub("['\"]", "", text))))


def _path_patterns(content: str, base: Path, root: Path, cwd: Path) -> list[str]:
    if content.startswith(("//", "~/")) or content == "~":
        return [_absolute(content, base)]
    if content.startswith("/"):
        return [_absolute(content[1:], base)]
    relative = content.removeprefix("./")
    if "/" not in relative.removesuffix("/**").rstrip("/"):
        relative = f"**/{relative}"
    folders = [root] if relative.startswith("**/") else [root, cwd, *([base] if base in cwd.parents else [])]
    return list(dict.fromkeys(_absolute(relative, folder) for folder in folders))


def _absolute(path: str, base: Path) -> str:
    if path == "~" or path.startswith("~/"):
        path, base = path[2:], Path.home()
    return os.path.normpath(os.path.join(literal(base), re.sub("^/+", "/", path)))


def _sandbox(files: list[_Settings], cwd: Path) -> Permissions:
    def paths(key: str, decision: Decision) -> list[Rule]:
        named = [(settings, path) for settings in files for path in settings.strings(f"sandbox.filesystem.{key}")]
        globs = [(_absolute(path, settings.base), f"sandbox {key} {path}", settings.file) for settings, path in named]
        return [Rule(decision, glob, text, str(file), priority=glob.count("/")) for glob, text, file in globs]

    denied = [
        Rule("deny", domain, f"sandbox deniedDomains {domain}", str(settings.file))
        for settings in files
        for domain in settings.strings("sandbox.network.deniedDomains")
    ]
    open_network = any("*" in settings.strings("sandbox.network.allowedDomains") for settings in files)
    return Permissions(
        reads=(*paths("denyRead", "deny"), *paths("allowRead", "allow")),
        writes=tuple(paths("denyWrite", "deny")),
        urls=tuple(denied),
        # Its sandbox admits only listed domains, and memex's cannot tell one domain from another.
        no_network=bool(denied) or not open_network,
        cwd=cwd,
    )
