"""The deny and ask rules in Claude Code's settings, and the limits of its sandbox."""

import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from memex.hosts import rule_files
from memex.hosts.claude_code import places
from memex.hosts.events import text_of
from memex.permissions import Decision, Fence, Pattern, Permissions, Rule, path_pattern
from memex.project import locate

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
_RULE = re.compile(r"\s*([^()\s]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_KINDS = {"Bash": "commands", "Read": "reads", "Edit": "writes", "WebFetch": "urls"}
_PROFILE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")
_BLOCK_READS = "permissions.blockReadsOutsideWorkingDirectories"
_KNOWN_KEYS = {
    "permissions": """allow ask deny additionalDirectories defaultMode disableBypassPermissionsMode disableAutoMode
        blockReadsOutsideWorkingDirectories blockWritesOutsideWorkingDirectories denyInsteadOfPrompting""",
    "sandbox": """enabled filesystem network credentials allowAppleEvents allowUnsandboxedCommands excludedCommands
        autoAllowBashIfSandboxed enableWeakerNestedSandbox enableWeakerNetworkIsolation failIfUnavailable
        ignoreViolations bwrapPath socatPath ripgrep""",
    "sandbox.filesystem": "allowRead allowWrite denyRead denyWrite allowManagedReadPathsOnly disabled",
    "sandbox.network": """allowedDomains deniedDomains allowManagedDomainsOnly strictAllowlist allowAllUnixSockets
        allowUnixSockets allowLocalBinding allowMachLookup httpProxyPort socksProxyPort tlsTerminate""",
    "sandbox.credentials": "files envVars allowPlaintextInject awsPairs sigv4",
}
"""Each is followed here, or restricts nothing that memex does. `doctor` names any other."""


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

    def credentials(self, kind: str, field: str) -> list[str]:
        """An entry is denied or masked. memex has no proxy to put a masked one back, so it denies both."""
        entries = self.get(f"sandbox.credentials.{kind}") or []
        if not isinstance(entries, list) or not all(text_of(entry, field) for entry in entries):
            raise rule_files.unusable(self.file, f"each of `sandbox.credentials.{kind}` must have a `{field}`")
        return [entry[field] for entry in entries]

    @property
    def is_managed(self) -> bool:
        return self.file.is_relative_to(MANAGED) or self.file == _from_server()


def load(root: Path, cwd: Path, mode: str) -> Iterator[Permissions]:
    sources = _sources(root, cwd).items()
    files = [_Settings(file, base, values) for file, base in sources if (values := rule_files.read(file))]
    yield Permissions(read_only=(mode or _strongest(files, "permissions.defaultMode")) == "plan")
    for settings in files:
        yield Permissions(hidden_tools=_own_tools(settings.strings("permissions.deny")))
        # Each list is judged alone, since a `!pattern` makes an exception only to the rules above it.
        yield from (rule_files.by_kind(_listed(settings, decision, root, cwd)) for decision in ("deny", "ask"))
    if is_sandboxed := bool(_strongest(files, "sandbox.enabled")):
        yield from (_sandbox_paths(files), _sandbox_network(files))
        yield from (rule_files.withheld(s.credentials("envVars", "name"), "sandbox.credentials", s.file) for s in files)
    # Any file can turn the block on, and none can turn it off.
    if blocking := [settings for settings in files if settings.get(_BLOCK_READS) is True]:
        yield Permissions(fence=_fence(files, blocking[-1].file, root, is_sandboxed=is_sandboxed))
    yield from _unknown(files)


def _sources(root: Path, cwd: Path) -> dict[Path, Path]:
    """Each settings file with its base folder, weakest first."""
    sources = {places.settings_file(None): places.config_dir()}
    git_dir = locate(root)[1]
    if git_dir and git_dir.name == ".git" and git_dir.parent != root:
        # A worktree shares the local settings of its main checkout.
        sources[places.settings_file(git_dir.parent)] = root
    for folder in rule_files.down_to(root, cwd):
        for file in places.settings_files(folder)[1:]:
            sources.setdefault(file, folder)
    managed = [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/[!.]*.json"))]
    return sources | dict.fromkeys([*managed, _from_server()], root)


def _from_server() -> Path:
    """Claude Code's copy of the settings that an organization's server hands out."""
    return places.config_dir() / "remote-settings.json"


def _strongest(files: list[_Settings], key: str) -> Any:
    return next((value for settings in reversed(files) if (value := settings.get(key)) is not None), None)


def _listed(settings: _Settings, decision: Decision, root: Path, cwd: Path) -> Iterator[tuple[str, Rule]]:
    for place, text in enumerate(settings.strings(f"permissions.{decision}")):
        if not (found := _RULE.fullmatch(text)):
            continue
        tool, content = found[1], re.sub(r"\\([()])", r"\1", found[2] or "").strip()
        if content not in ("", "*"):
            tool = {"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Grep": "Read"}.get(tool, tool)
        for kind in (kind for name, kind in _KINDS.items() if fnmatchcase(name, tool)):
            excepts = kind in ("reads", "writes") and content.startswith("!")
            for pattern in _patterns(kind, content.removeprefix("!") if excepts else content, settings.base, root, cwd):
                yield kind, Rule("allow" if excepts else decision, pattern, text, str(settings.file), place)


def _own_tools(rules: list[str]) -> tuple[str, ...]:
    """A rule names one tool, or the server for all of them."""
    parts = [rule.strip().split("__", 2) for rule in rules if rule.strip().startswith("mcp__")]
    return tuple(tool[0] if tool else "*" for _, server, *tool in parts if fnmatchcase("memex", server))


def _patterns(kind: str, content: str, base: Path, root: Path, cwd: Path) -> Sequence[Pattern]:
    if kind == "commands":
        return _command_patterns(content or "*")
    if kind == "urls":
        return [content.removeprefix("domain:").strip() or "*"]
    if content in ("", "*"):
        return [rule_files.ANYTHING]
    # `//` starts at the top of the disk, and `/` at the settings file's base.
    if content.startswith(("/", "~/")) or content == "~":
        return [path_pattern(content.removeprefix("/"), base)]
    relative = content.removeprefix("./")
    if "/" not in relative.removesuffix("/**").rstrip("/"):
        relative = f"**/{relative}"
    folders = [root] if relative.startswith("**/") else [root, cwd, *([base] if base in cwd.parents else [])]
    return list(dict.fromkeys(path_pattern(relative, folder) for folder in folders))


def _command_patterns(content: str) -> list[str]:
    content = " ".join(content.split())
    spellings = [content]
    if content.endswith(":*"):
        prefix = content[:-2].rstrip()
        spellings.append(f"{prefix} *" if prefix[-1:].isalnum() else f"{prefix}*")
    # Segments are matched without their quotes.
    return list(dict.fromkeys(each for text in spellings for each in (text, re.sub("['\"]", "", text))))


def _granting(files: list[_Settings], lock: str) -> list[_Settings]:
    """The files whose allow lists count. An administrator can lock a list to the managed files."""
    managed = [settings for settings in files if settings.is_managed]
    return managed if _strongest(managed, lock) is True else files


def _sandbox_paths(files: list[_Settings]) -> Permissions:
    def rules(decision: Decision, settings: _Settings, key: str, paths: list[str]) -> Iterator[Rule]:
        for path in paths:
            glob = path_pattern(path, settings.base)
            yield Rule(decision, glob, f"sandbox {key} {path}", str(settings.file), priority=glob.count("/"))

    reads: list[Rule] = []
    writes: list[Rule] = []
    for settings in files:
        reads += rules("deny", settings, "denyRead", settings.strings("sandbox.filesystem.denyRead"))
        writes += rules("deny", settings, "denyWrite", settings.strings("sandbox.filesystem.denyWrite"))
        secret = rules("deny", settings, "credentials", settings.credentials("files", "path"))
        reads += [replace(rule, priority=math.inf) for rule in secret]
    for settings in _granting(files, "sandbox.filesystem.allowManagedReadPathsOnly"):
        reads += rules("allow", settings, "allowRead", settings.strings("sandbox.filesystem.allowRead"))
    return Permissions(reads=tuple(reads), writes=tuple(writes))


def _sandbox_network(files: list[_Settings]) -> Permissions:
    denied = [domain for settings in files for domain in settings.strings("sandbox.network.deniedDomains")]
    allowed = []
    for settings in _granting(files, "sandbox.network.allowManagedDomainsOnly"):
        allowed += settings.strings("sandbox.network.allowedDomains")
        allowed += re.findall(r"(?m)^WebFetch\(domain:\s*(\S+)\)$", "\n".join(settings.strings("permissions.allow")))
    if _strongest(files, "sandbox.network.httpProxyPort") or _strongest(files, "sandbox.network.socksProxyPort"):
        allowed = []  # the user's own proxy decides, and memex would go round it
    return rule_files.network("Claude Code's sandbox", allowed=allowed, denied=denied)


def _fence(files: list[_Settings], file: Path, root: Path, *, is_sandboxed: bool) -> Fence:
    started = Path(os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or root))
    folders = [started if started.is_relative_to(root) else root]
    for settings in files:
        # A repository's checked-in settings cannot widen the block.
        if settings.file.name != "settings.json" or settings.base == places.config_dir():
            added = settings.strings("permissions.additionalDirectories")
            folders += [root / os.path.expanduser(folder) for folder in added]
    own = ("skills", "plugins", "rules", "agents", "commands", "CLAUDE.md")
    folders += [places.config_dir() / name for name in own]
    folders.append(places.config_dir() / "projects" / re.sub("[^A-Za-z0-9]", "-", str(folders[0])))
    granting = _granting(files, "sandbox.filesystem.allowManagedReadPathsOnly") if is_sandboxed else []
    reopened = [path_pattern(path, s.base) for s in granting for path in s.strings("sandbox.filesystem.allowRead")]
    return Fence(tuple(folders), _BLOCK_READS, str(file), tuple(reopened), closes_tools=is_sandboxed)


def _unknown(files: list[_Settings]) -> Iterator[Permissions]:
    for settings in files:
        for table, known in _KNOWN_KEYS.items():
            keys = settings.get(table)
            for key in sorted(keys.keys() - known.split()) if isinstance(keys, dict) else ():
                yield rule_files.unhonoured(f"{table}.{key}", settings.file, "memex does not know this setting")
    if _PROFILE.exists():
        yield rule_files.unhonoured("permissions", _PROFILE, "memex does not read a device profile")
