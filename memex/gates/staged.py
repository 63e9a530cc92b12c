"""Finding what must not leave in a text, and in what a commit is about to add."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memex.memory.storage import leaks
from memex.memory.storage.bank_folder import as_text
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


def in_text(path: str, text: str, words: Sequence[str], *, earlier: str = "") -> Iterator[Finding]:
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


def in_index(root: Path, words: Sequence[str]) -> Iterator[Finding]:
    git = Git(root)
    # `git commit -a` and `git commit PATH` stage into an index of their own.
    index = {name: os.path.abspath(os.environ[name]) for name in ["GIT_INDEX_FILE"] if os.environ.get(name)}
    options = ("--cached", "--raw", "-z", "--no-abbrev", "--find-renames", "--no-relative", "--diff-filter=AMRT")
    records = iter(os.fsdecode(git.run("diff", *options, environment=index)).split("\0")[:-1])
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
        yield from in_text(path, text_of(blobs.get(new, b"")), words, earlier=text_of(blobs.get(old, b"")))


def text_of(data: bytes) -> str:
    """Of binary data, only the readable stretches: in the rest, any short word turns up by chance."""
    if not is_binary(data):
        return as_text(data)
    try:
        return data.decode().replace("\0", " ")
    except UnicodeDecodeError:
        return b"\n".join(_READABLE.findall(data)).decode()
