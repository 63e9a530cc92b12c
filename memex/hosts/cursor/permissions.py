"""Cursor's deny rules, sandbox settings and ignore file. Its allow lists are never read as grants."""

import re
from collections.abc import Iterator
from pathlib import Path

from memex.hosts import rule_files
from memex.hosts.cursor import places
from memex.permissions import Pattern, Permissions, Rule, path_pattern

_KINDS = {"Shell": "commands", "Read": "reads", "Write": "writes", "WebFetch": "urls"}


def load(root: Path, cwd: Path, mode: str) -> Iterator[Permissions]:
    yield Permissions(read_only=mode in ("ask", "plan"))
    in_project = [places.folder(each) / "cli.json" for each in rule_files.down_to(root, cwd)]
    for file in dict.fromkeys([*places.cli_settings(), *in_project]):
        yield rule_files.by_kind(_denied(file, root))
    for each in (None, root):
        yield from _sandbox(places.folder(each) / "sandbox.json")
    yield rule_files.ignore_file(root / ".cursorignore")


def _denied(file: Path, root: Path) -> Iterator[tuple[str, Rule]]:
    for text in rule_files.strings(rule_files.read(file), "permissions.deny"):
        if (found := re.fullmatch(r"\s*(\w+)\((.+)\)\s*", text)) and (kind := _KINDS.get(found[1])):
            yield from ((kind, Rule("deny", each, text, str(file))) for each in _patterns(kind, found[2], root))


def _patterns(kind: str, content: str, root: Path) -> list[Pattern]:
    content = " ".join(content.split())
    if kind == "commands":
        # `git:push*` is a program and a wildcard for its arguments, but `npm run db:reset` is just a command.
        return [f"{each.removesuffix(' *')} *" for each in {content, content.replace(":", " ", 1)}]
    if kind == "urls":
        return [content, content.removeprefix("*.")]
    if not content.strip("*/"):
        return [rule_files.ANYTHING]
    return [path_pattern(content if "/" in content or content == "~" else f"**/{content}", root)]


def _sandbox(file: Path) -> Iterator[Permissions]:
    settings = rule_files.read(file)
    yield Permissions(read_only=settings.get("type") == "workspace_readonly")
    if settings.get("type") == "insecure_none" or "networkPolicy" not in settings:
        return
    allowed, denied = (rule_files.strings(settings, f"networkPolicy.{verb}") for verb in ("allow", "deny"))
    is_open = rule_files.setting(settings, "networkPolicy.default") == "allow"
    if any("/" in entry for entry in denied):
        # memex cannot tell which names lead into a denied range of addresses, so it fetches only listed ones.
        denied, is_open = [entry for entry in denied if "/" not in entry], False
    allowed = [entry for entry in allowed if "/" not in entry]
    yield rule_files.network("Cursor's sandbox", file, allowed=allowed, denied=denied, is_open=is_open)
