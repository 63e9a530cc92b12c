"""One tool's output, with what is known about the call that asked for it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from memex import routing
from memex.digest.problems import Problem, problems
from memex.hosts.events import Call, Result
from memex.routing import Purpose
from memex.text.budget import size, utf8

LARGEST_HELD = 256 * 1024
"""Larger output goes from its file straight to the digest."""

_READS = re.compile(r"(?i)read|view|open|(?<![a-z])cat(?![a-z])|get.?file|file.?content")
_SHOWS_CHANGES = re.compile(r"(?i)(?<![a-z])(?:diff|blame)s?(?![a-z])")
_FILE_ARGUMENT = re.compile(r"(?i)(?:path|file|file.?name)s?$")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".xlsx", ".pptx", ".json", ".xml", ".html")
"""With no file here to look at, these are likelier to be data than source."""
_PATCH = re.compile(r"(?m)^@@ -\d+(?:,\d+)? \+\d")
_SOURCE_LINE = re.compile(
    r"(?m)^[ \t]*+(?:(?:def|class|import|from|func|fn|function|return|package|const|let|export|public|private|pub"
    r"|if|for|#include|#define) [^\n]{0,200}|[^\r\n:]{1,200}+(?<=;))\r?$"
)
_TEST_COUNT = re.compile(r"\b\d+ (?:tests? )?(?:pass|fail)(?:ed|ing)?\b")
_TROUBLE = ("fail", "error", "warn", "not ok", "panic", *"✕✗✘✖×●❌")
_PLACE = re.compile(r"\.[A-Za-z]\w{0,9}(?:[:(]\d|\n +\d+:\d)")
_NOT_PART_OF_THE_QUESTION = ("description", "timeout", "block")


@dataclass(frozen=True, eq=False)
class Output:
    call: Call
    result: Result
    cwd: Path
    cap: int
    """The most bytes of this output that the host shows whole."""

    @cached_property
    def file(self) -> Path | None:
        """Where all of it is, if the host handed over only a part. None for source, which is not read further."""
        return None if self.call.kind == "read" and self.purpose.exact else self.result.file

    @cached_property
    def size(self) -> int:
        return self.file.stat().st_size if self.file else size(self.result.text)

    @cached_property
    def data(self) -> bytes | None:
        """None if it is too large to hold."""
        if self.size > LARGEST_HELD:
            return None
        return self.file.read_bytes() if self.file else utf8(self.result.text)

    def open(self) -> BinaryIO:
        """The original. If it was read already, that copy, since the file may have grown."""
        if self.data is not None:
            return BytesIO(self.data)
        return self.file.open("rb") if self.file else BytesIO(utf8(self.result.text))

    @cached_property
    def text(self) -> str:
        """Empty if it is too large to hold, or binary."""
        if self.data is None or b"\0" in self.data[:8000]:
            return ""
        return self.data.decode("utf-8", "replace") if self.file else self.result.text

    @property
    def name(self) -> str:
        """The file that a read tool showed."""
        return self.call.paths[0] if self.call.paths else ""

    @property
    def command(self) -> str:
        """The call as a command line, for the digest and for the records."""
        call = self.call
        if call.kind == "search" and not call.command:
            context = [f"{key} {call.arguments[key]}" for key in ("-A", "-B", "-C") if call.arguments.get(key)]
            return " ".join([call.name, *context])
        return call.command or f"{call.name} {call.url or self.name}".strip()

    @cached_property
    def question(self) -> str:
        """The same for two calls of which one repeats the other."""
        asked = {key: value for key, value in self.call.arguments.items() if key not in _NOT_PART_OF_THE_QUESTION}
        # Claude Code adds this redirection to the command that its shell prefix gets.
        command = " ".join(self.call.command.replace("< /dev/null", "").split())
        return command or json.dumps([self.call.name, self.call.paths, asked], sort_keys=True)

    @cached_property
    def purpose(self) -> Purpose:
        call = self.call
        if call.kind == "shell":
            return routing.purpose_of(call.command)
        if call.kind == "read":
            is_bulk = bool(self.name) and not call.ranged and routing.is_bulk_file(self.cwd / self.name)
            return Purpose(exact=not is_bulk, files=call.paths)
        if call.kind == "mcp":
            return Purpose(exact=_shows_source(call, self.cwd))
        return Purpose(
            exact=call.ranged, files=call.paths if call.kind == "task" else (), searches=call.kind == "search"
        )

    @cached_property
    def is_exact(self) -> bool:
        """Whether each line that is shown of it must be the line itself."""
        if self.purpose.exact or self.purpose.prints_files or self.result.first_line or _PATCH.search(self.text):
            return True
        # Any program can print source, such as `curl` or a script.
        return not self.is_check and len(_SOURCE_LINE.findall(self.text)) > 2 + self.text.count("\n") // 20

    @cached_property
    def is_check(self) -> bool:
        """Whether it comes from tests, a build or a linter, which a script or a commit hook may run too."""
        if self.call.kind != "shell" or self.purpose.exact:
            return False
        return bool(self.purpose.check or (not self.purpose.searches and _TEST_COUNT.search(self.text[-2000:])))

    @cached_property
    def problems(self) -> list[Problem]:
        """The failures or findings that a command reports."""
        may_report = self.call.kind == "shell" and not self.purpose.exact
        is_search = self.purpose.searches and not self.purpose.check
        return problems(self.text) if may_report and not is_search and _may_hold_problems(self.text) else []


def _may_hold_problems(text: str) -> bool:
    """A quick look for a word of failure or a place in a file, since reading each line takes milliseconds."""
    lower = text.lower()
    return any(sign in lower for sign in _TROUBLE) or _PLACE.search(text) is not None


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
