"""The confidentiality gate on commits and files."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memex.caller import Caller
from memex.errors import BadInput, Refused
from memex.memory.storage import banks, leaks
from memex.memory.storage.bank_folder import PROJECT, as_text
from memex.memory.storage.git import Git
from memex.memory.storage.leaks import Leak
from memex.text.encoding import is_binary
from memex.text.secrets import mask

_READABLE = re.compile(rb"[ -~]{12,}")


class Finding(NamedTuple):
    path: str
    line: int | None
    """None for the file's name."""
    leak: Leak

    def __str__(self) -> str:
        place = mask(self.path) if self.path.isprintable() else ascii(mask(self.path))
        return f"{place}:{self.line}: {self.leak}" if self.line else f"{place}: {self.leak} in its name"


def check_commit(caller: Caller) -> list[Finding]:
    if caller.project.git_dir is None:
        raise BadInput(f"{caller.cwd} is not in a git repository, so nothing is staged. Name files, or give -.")
    # A project may name its own client, and not those of other projects.
    others = [bank for bank in banks.every() if (bank.kind, bank.owner) != (PROJECT, caller.project.id)]
    return list(_in_index(caller.project.root, leaks.deny_list(others)))


def check_files(caller: Caller, names: Sequence[str]) -> list[Finding]:
    found = []
    for name in names:
        if ruling := caller.permissions.read(name):
            raise Refused(ruling.message)
        if not (file := caller.cwd / name).is_file():
            raise BadInput(f"{name} is not a file. Name files, or none to check what is staged.")
        found += check_data(name, file.read_bytes())
    return found


def check_data(name: str, data: bytes) -> list[Finding]:
    """For text that could go anywhere, every bank's words count."""
    return list(_in_text(name, _text_of(data), leaks.deny_list(banks.every())))


def _in_index(root: Path, words: Sequence[str]) -> Iterator[Finding]:
    git = Git(root)
    # `git commit -a` and `git commit PATH` stage into an index of their own.
    index = {name: os.path.abspath(os.environ[name]) for name in ["GIT_INDEX_FILE"] if os.environ.get(name)}
    options = ("--cached", "--raw", "-z", "--no-abbrev", "--find-renames", "--no-relative", "--diff-filter=AMRT")
    records = iter(git.records("diff", *options, environment=index))
    changes = []
    for record in records:
        _, _, old, new, status = record.split()
        source = next(records) if status.startswith("R") else ""
        changes.append((old, new, status, source, next(records)))
    blobs = git.objects(blob for old, new, *_ in changes for blob in (old, new))
    for old, new, status, source, path in changes:
        if status[0] in "AR":
            known = leaks.found_in(source, words)
            yield from (Finding(path, None, leak) for leak in leaks.found_in(path, words) if leak not in known)
        yield from _in_text(path, _text_of(blobs.get(new, b"")), words, earlier=_text_of(blobs.get(old, b"")))


def _in_text(path: str, text: str, words: Sequence[str], *, earlier: str = "") -> Iterator[Finding]:
    """The first line of each leak that is not in a line of `earlier`."""
    old = set(earlier.split("\n"))
    lines = ["" if line in old else line for line in text.split("\n")]
    for leak in leaks.found_in("\n".join(lines), words):
        # A leak can span lines, so this looks for the shortest beginning that has it.
        low, high = 1, len(lines)
        while low < high:
            middle = (low + high) // 2
            is_within = leak in leaks.found_in("\n".join(lines[:middle]), [leak.what])
            low, high = (low, middle) if is_within else (middle + 1, high)
        yield Finding(path, low, leak)


def _text_of(data: bytes) -> str:
    """Of binary data, only the readable stretches: in the rest, any short word turns up by chance."""
    if not is_binary(data):
        return as_text(data)
    try:
        return data.decode().replace("\0", " ")
    except UnicodeDecodeError:
        return b"\n".join(_READABLE.findall(data)).decode()
