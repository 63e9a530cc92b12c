"""Telling bulk from text that the agent asked to see exactly."""

import re
from pathlib import Path

from memex import config, routing
from memex.caller import Caller
from memex.hosts.events import Call

_READS = re.compile(r"(?i)read|view|open|(?<![a-z])cat(?![a-z])|get.?file|file.?content")
_SHOWS_CHANGES = re.compile(r"(?i)(?<![a-z])(?:diff|blame)s?(?![a-z])")
_FILE_ARGUMENT = re.compile(r"(?i)(?:path|file|file.?name)s?$")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".xlsx", ".pptx", ".json", ".xml", ".html")
"""With no file here to look at, these are likelier to be data than source."""


def is_flood(caller: Caller, call: Call, length: int, cap: int) -> bool:
    """For a host tool's output of `length` bytes, already known to be past the threshold. The host shows `cap`."""
    root, cwd = caller.project.root, caller.cwd
    excluded = config.load(routing.ExcludeSettings, root)
    if call.kind == "shell":
        if routing.is_raw(call.command) or excluded.excludes_command(call.command, root, cwd):
            return False
        return length > cap or not routing.wants_exact_text(call.command)
    if call.kind == "read":
        path = cwd / call.paths[0] if call.paths else None
        return bool(path and not call.ranged and routing.is_bulk_file(path) and not excluded.excludes_path(path, root))
    if call.kind == "mcp":
        return not excluded.excludes_command(call.name, root, cwd) and not _shows_source(call, cwd)
    return call.kind in ("search", "task") and not call.ranged


def _shows_source(call: Call, cwd: Path) -> bool:
    """Whether another server's tool was asked for a diff, or for a file that is no bulk."""
    if _SHOWS_CHANGES.search(call.name):
        return True
    if not _READS.search(call.name):
        return False
    given = [value for name, value in call.arguments.items() if _FILE_ARGUMENT.search(name)]
    names = [name for value in given for name in (value if isinstance(value, list) else [value])]
    files = [cwd / name for name in names if isinstance(name, str) and name.strip("./")]
    return any(file.suffix.lower() not in _DOCUMENTS and not routing.is_bulk_file(file) for file in files)
