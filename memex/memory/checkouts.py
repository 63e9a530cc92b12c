"""Checking a note against the project: are the files and commands that it names still there?"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from memex import files, project
from memex.memory.storage.bank_folder import Bank
from memex.memory.storage.git import Git, GitError
from memex.text.encoding import read_text

_FILE = "checkouts"
_HISTORY = 3000
_PATH = re.compile(r"(?<![\w/~$.:@*{<\\-])(?:\./)?([\w.@-]+(?:/[\w.@-]+)*/?)(?![\w/*{<$-])")
_SOURCE = re.compile(r"\w\.(?:py|tsx?|go|rs|java|kt|rb|sh|cpp|swift|php)$")
_TASK = re.compile(
    r"(?:`|\b(?:[Rr]un|with|via|[Uu]se) )(make|just) ([a-z][\w.:-]*\w)(?![\w=])"
    r"|\b((?:p?npm|yarn|bun) run) ([a-z][\w.:-]*\w)"
)
_TASK_FILES = {"make": r"(?:GNU)?[Mm]akefile|.*\.mk", "just": r"\.?[Jj]ustfile"}
_KNOWS_IT_IS_GONE = re.compile(
    r"(?i)\b(?:removed|deleted|renamed|moved|gone|no longer|used to|there is no|not exist|to create|will (?:be|add))\b"
)


def remember(bank: Bank, root: Path) -> None:
    """Note where the bank's project is on this machine, for a dream that runs elsewhere."""
    with suppress(OSError):
        if root not in _listed(bank):
            files.append_private(bank.local(_FILE), os.fsencode(root) + b"\0")


def of(bank: Bank) -> list[Path]:
    """Those that still exist and are still this project, the latest first."""
    found = [root for root in reversed(_listed(bank)) if root.is_dir()]
    return [root for root in found if project.find_project(root).id == bank.owner]


def _listed(bank: Bank) -> list[Path]:
    listing = bank.local(_FILE)
    return [Path(os.fsdecode(root)) for root in listing.read_bytes().split(b"\0") if root] if listing.exists() else []


class Checkouts:
    """A thing is gone only if every worktree lacks it. Nothing in a note is ever run."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._is_gone, self._tasks_of = cache(self._lacks), cache(self._read_tasks)

    def gone(self, text: str) -> list[str]:
        if _KNOWS_IT_IS_GONE.search(re.sub(r"\S*(?:/|\w\.\w)\S*", "", text)):
            return []
        named = [path.rstrip(".") for path in _PATH.findall(text) if re.search(r"/|\w\.[A-Za-z]", path)]
        missing = list(filter(self._is_gone, named))
        for found in _TASK.finditer(text):
            runner, task = filter(None, found.groups())
            if task != "sure" and (tasks := self._tasks_of(runner)) is not None and task not in tasks:
                missing.append(f"{runner} {task}")
        return list(dict.fromkeys(missing))

    def _lacks(self, named: str) -> bool:
        path = named.rstrip("/")
        if ".." in path.split("/") or path in self._present or any(os.path.lexists(r / path) for r in self._roots):
            return False
        first, is_nested, _ = named.partition("/")
        has_ending = re.search(r"\w\.[A-Za-z]\w{0,7}$", path)
        # "and/or", "origin/main", "example.com/a.html" and "Node.js" are no files of this project.
        is_ours = path in self._deleted or (
            (first in self._present or (has_ending and "." not in first[1:])) if is_nested else _SOURCE.search(path)
        )
        is_plain_path = has_ending or named.endswith("/") or path in self._deleted
        return bool(is_ours and is_plain_path and not self._git("check-ignore", "--", named))

    def _read_tasks(self, runner: str) -> set[str] | None:
        """None where it cannot be told."""
        pattern = _TASK_FILES.get(runner, r"package\.json")
        with suppress(OSError, ValueError, AttributeError, TypeError):
            return {task for file in self._files if re.fullmatch(pattern, file.name) for task in _tasks_in(file)}
        return None

    @cached_property
    def _files(self) -> list[Path]:
        from memex.index import walk

        return [Path(file) for root in self._roots for file in walk(root)]

    @cached_property
    def _present(self) -> set[str]:
        relative = (file.relative_to(root) for file in self._files for root in self._roots if file.is_relative_to(root))
        return {part for file in relative for part in _parts(file.as_posix())}

    @cached_property
    def _deleted(self) -> set[str]:
        log = ("log", f"-{_HISTORY}", "--diff-filter=D", "--no-renames", "--name-only", "--format=", "-z")
        return {part for name in self._git(*log).split("\0") for part in _parts(name.strip("\n"))}

    def _git(self, *arguments: str) -> str:
        """What the command prints in all the worktrees."""
        output = ""
        for root in self._roots:
            with suppress(GitError):
                # check-ignore refuses to take paths literally, and these hold no pattern.
                output += Git(root).text("--no-literal-pathspecs", *arguments)
        return output


def _parts(path: str) -> Iterator[str]:
    """Every way to name the file or a folder above it, since a note may start from any folder."""
    steps = path.split("/")
    return ("/".join(steps[first:last]) for last in range(1, len(steps) + 1) for first in range(last))


def _tasks_in(file: Path) -> list[str]:
    text = read_text(file)
    if file.suffix == ".json":
        return list(json.loads(text).get("scripts", {}))
    heads = re.findall(r"(?m)^(?:alias )?@?([^\s:#=][^:#\n]*):", text)
    if re.search(r"(?m)^(?:-?include|import|mod) ", text) or any(re.match(r"%\s*$|\$", head) for head in heads):
        raise ValueError("its targets are not all written in it")
    return [word for head in heads for word in head.split()]
