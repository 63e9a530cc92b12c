"""Cursor's deny rules, sandbox settings and ignore file. Its allow lists are never read as grants."""

import os
import re
from pathlib import Path

from memex.hosts import rule_files
from memex.hosts.cursor import places
from memex.permissions import Permissions, Rule, merge
from memex.shell.patterns import literal


def load(root: Path, cwd: Path, mode: str = "") -> Permissions:
    folders = [root, *(each for each in (cwd, *cwd.parents) if root in each.parents)]
    files = dict.fromkeys([*places.cli_settings(), *(places.folder(each) / "cli.json" for each in folders)])
    return merge(
        Permissions(read_only=mode in ("ask", "plan")),
        *(_denied(file, root, cwd) for file in files),
        *(_sandbox(places.folder(each) / "sandbox.json") for each in (None, root)),
        rule_files.ignore_file(root / ".cursorignore", cwd),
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
    limits = Permissions(read_only=settings.get("type") == "workspace_readonly")
    if "networkPolicy" not in settings:
        return limits
    allowed, denied = (rule_files.strings(settings, f"networkPolicy.{verb}") for verb in ("allow", "deny"))
    is_open = rule_files.setting(settings, "networkPolicy.default") == "allow"
    if any("/" in entry for entry in denied):
        # memex cannot tell which names lead into a denied range of addresses, so it fetches only listed ones.
        denied, is_open = [entry for entry in denied if "/" not in entry], False
    allowed = [entry for entry in allowed if "/" not in entry]
    return merge(limits, rule_files.network("Cursor's sandbox", file, allowed=allowed, denied=denied, is_open=is_open))
