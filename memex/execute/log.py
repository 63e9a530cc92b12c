"""A run's folders and its output. Output goes to disk as it comes, and its ends to memory, in case the disk fills."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from memex import files
from memex.errors import StorageError
from memex.store import runs
from memex.store.retention import TEMP_PREFIX, remove_tree, temp_parents
from memex.text.budget import human_size, utf8

_KEPT_BYTES = 512 * 1024
"""Of each end of each stream, in memory."""


class Ends:
    """The start and the end of a stream."""

    def __init__(self) -> None:
        self.size = 0
        self._breaks = 0
        self._head = bytearray()
        self._tail = bytearray()

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._breaks += chunk.count(b"\n")
        (self._head if len(self._head) < _KEPT_BYTES else self._tail).extend(chunk)
        del self._tail[:-_KEPT_BYTES]

    @property
    def lines(self) -> int:
        return self._breaks + (self.size > 0 and not (self._tail or self._head).endswith(b"\n"))

    def joined(self) -> bytes:
        lost = self.size - len(self._head) - len(self._tail)
        return bytes(self._head + (f"\n[{human_size(lost)} not kept]\n".encode() if lost else b"") + self._tail)


class Log:
    """Only memex writes the log and `run.json`. The code gets the `files` folder beside them, and no more."""

    def __init__(self, project: str, code: str, *, suffix: str, source: str) -> None:
        self.ends = (Ends(), Ends())
        self.run: runs.Run | None = None
        self.failure = ""
        """Why the log is not kept."""
        self._streams: list[BinaryIO] = []
        self._script = f"script{suffix}"
        try:
            self.run = runs.start(project, code, source=source)
            with files.create_private(self.script) as script:
                script.write(utf8(code))
            (self.run.folder / "files").mkdir(mode=0o700)
            for path in (self.run.stdout, self.run.stderr):
                self._streams.append(files.create_private(path))
        except (OSError, StorageError) as error:
            self._fail(error)
            self.discard()

    @property
    def script(self) -> Path:
        return self.run.folder / self._script if self.run else Path(self._script)

    @property
    def files(self) -> Path | None:
        return self.run.folder / "files" if self.run else None

    def write(self, stream: int, chunk: bytes) -> None:
        self.ends[stream].add(chunk)
        if self._streams:
            try:
                self._streams[stream].write(chunk)
                self._streams[stream].flush()
            except OSError as error:
                self._fail(error)

    def finish(self, exit_code: int) -> None:
        self._close()
        if self.run and not self.failure:
            with suppress(OSError):
                (self.run.folder / "files").rmdir()
            try:
                self.run = runs.finish(self.run, exit_code)
            except OSError as error:
                self._fail(error)
        if self.failure:
            self.discard()

    def discard(self) -> None:
        self._close()
        if self.run:
            remove_tree(self.run.folder)
        self.run = None

    def remains(self) -> bytes:
        """What is left of the output when the log is not kept."""
        out, err = (ends.joined() for ends in self.ends)
        return out + b"\n" + err if out and err and not out.endswith(b"\n") else out + err

    def _fail(self, error: Exception) -> None:
        self.failure = getattr(error, "strerror", None) or "cannot store"
        self._close()
        if self.run:
            # Part of a log is of no use, and the running code may need the space.
            for path in self.run.streams:
                with suppress(OSError):
                    path.unlink()

    def _close(self) -> None:
        while self._streams:
            with suppress(OSError):
                self._streams.pop().close()


def make_temp() -> Path | None:
    """A private temp folder, on the first disk that has room for one."""
    for parent in temp_parents():
        with suppress(OSError):
            return Path(tempfile.mkdtemp(prefix=TEMP_PREFIX, dir=parent))
    return None
