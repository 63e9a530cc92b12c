"""Cursor's deny rules, sandbox settings and ignore file. Its allow lists are never read as grants."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memex.hosts import rule_files
from memex.hosts.cursor import places
from memex.permissions import Permissions, Rule, merge
from memex.shell.patterns import literal
from memex.text.encoding import read_text


@dataclass(frozen=True)
class _Ignored:
    """Not a glob for the sandbox: people list build folders here, which a build must still read."""

    root: Path
    spec: Any

    def search(self, subject: str, /) -> bool:
        names = {Path(os.path.normpath(subject)), Path(os.path.realpath(subject))}
        inside = [
            name.relative_to(root)
            for name in names
            for root in {self.root, self.root.resolve()}
            if root in name.parents
        ]
        return any(self.spec.match_file(f"{name}/" if os.path.isdir(subject) else name) for name in inside)


def load(root: Path, cwd: Path, mode: str = "") -> Permissions:
    folders = [root, *(each for each in (cwd, *cwd.parents) if root in each.parents)]
    files = dict.fromkeys([*places.cli_settings(), *(places.folder(each) / "cli.json" for each in folders)])
    return merge(
        Permissions(read_only=mode in ("ask", "plan")),
        *(_denied(file, root, cwd) for file in files),
        *(_sandbox(places.folder(each) / "sandbox.json") for each in (None, root)),
        _ignore_file(root, cwd),
    )


def _denied(file: Path, root: Path, cwd: Path) -> Permissions:
    kinds: dict[str, list[Rule]] = {"Shell": [], "Read": [], "Write": [], "WebFetch": []}
    for text in rule_files.strings(rule_files.read(file), "permissions.deny"):
        if (found := re.fullmatch(r"\s*(\w+)\((.+)\)\s*", text)) and found[1] in kinds:
            kinds[found[1]] += [Rule("deny", each, text, str(file)) for each in _patterns(found[1], found[2], root)]
    commands, reads, writes, urls = map(tuple, kinds.values())
    read_only = any(rule.pattern is rule_files.ANYTHING for rule in writes)
    return Permissions(commands, reads, writes, urls, read_only=read_only, cwd=cwd)


def _patterns(kind: str, content: str, root: Path) -> list[str | re.Pattern[str]]:
    content = " ".join(content.split())
    if kind == "Shell":
        # `git:push*` is a program and a wildcard for its arguments, but `npm run db:reset` is just a command.
        return [f"{each.removesuffix(' *')} *" for each in {content, content.replace(":", " ", 1)}]
    if kind == "WebFetch":
        return [content, content.removeprefix("*.")]
    if not content.strip("*/"):
        return [rule_files.ANYTHING]
    content = os.path.expanduser(content)
    return [os.path.normpath(os.path.join(literal(root), "" if "/" in content else "**", content))]


def _sandbox(file: Path) -> Permissions:
    settings = rule_files.read(file)
    if settings.get("type") == "insecure_none":
        return Permissions()
    denied = rule_files.strings(settings, "networkPolicy.deny")
    is_open = rule_files.setting(settings, "networkPolicy.default") == "allow" and not denied
    return Permissions(
        urls=tuple(Rule("deny", name, f"networkPolicy deny {name}", str(file)) for name in denied if "/" not in name),
        read_only=settings.get("type") == "workspace_readonly",
        # memex's sandbox cannot tell one domain from another.
        no_network="networkPolicy" in settings and not is_open,
    )


def _ignore_file(root: Path, cwd: Path) -> Permissions:
    if not (file := root / ".cursorignore").is_file():
        return Permissions()
    from pathspec import GitIgnoreSpec

    try:
        ignored = _Ignored(root, GitIgnoreSpec.from_lines(read_text(file).splitlines()))
    except (OSError, ValueError) as error:
        raise rule_files.unusable(file, str(error)) from None
    return Permissions(reads=(Rule("deny", ignored, "to ignore it", str(file)),), cwd=cwd)
