"""A project's files as one caller may see them now, with the index brought up to date."""

import os
import sqlite3
import stat
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TypeVar

from memex import __version__, files
from memex.access import Hidden
from memex.caller import Caller
from memex.code import definitions as splitting
from memex.code.model import Definition
from memex.code.outline import definitions
from memex.errors import CorruptDatabase, MemexError, Refused, StorageError
from memex.extract import sections
from memex.index import folders
from memex.index.source import listing, roles, store
from memex.index.source.roles import Role
from memex.index.source.store import Entry, File, Store
from memex.text import encoding
from memex.text.budget import plural, utf8
from memex.text.secrets import is_secret_file, mask

T = TypeVar("T")

SECONDS = 4.0
"""How long one call indexes before it answers from what is ready."""
_LARGEST_INDEXED = {Role.OTHER: 256 * 2**10, Role.VENDORED: 512 * 2**10}
_LARGEST_SOURCE = 2 * 2**20
LARGEST_READ = 50 * 2**20
_SLICE = 1.0
_LOCK_SECONDS = 1.5

_finishing: dict[str, threading.Thread] = {}
"""By root, the thread in which a server indexes what its first search had no time for."""


class Tree:
    def __init__(self, caller: Caller, index: Store) -> None:
        self.caller, self.store = caller, index
        self.root = os.path.join(caller.project.root, "")
        self.listed: list[str] = []
        self.files: dict[str, File] = {}
        """Those of the listed files that the index has."""
        self.labels: dict[str, str] = {}
        """The source of each file that `memex index` has made a document."""
        self.pending: dict[str, None] = {}
        """The files that are new or have changed, and that the index does not have yet."""
        self.indexed: list[str] = []
        """Those that this call has indexed."""
        self.cut: list[str] = []
        """A note, if the project has more files than are listed."""
        self._texts: dict[str, str | None] = {}
        self._outlines: dict[str, list[Definition]] = {}
        self._parsed: list[tuple[File, int, Sequence[Definition]]] = []

    @cached_property
    def hidden(self) -> Hidden:
        return Hidden(self.caller)

    @property
    def notes(self) -> list[str]:
        """What a reply must say of files that were not looked at."""
        again = "Ask again to include more, or finish with `memex index .`."
        unread = f"Not read yet: {plural(len(self.pending), 'file')} of this project. {again}"
        return [unread] * bool(self.pending) + self.cut

    def may_show(self, path: str) -> bool:
        """Asked when a file is shown as well as when it is indexed, since a rule or a link may be newer."""
        whole = self.root + path
        return os.path.realpath(whole) == whole and not self.hidden.why(whole)

    def role(self, path: str) -> Role:
        return Role(self.files[path].role) if path in self.files else _role(path)

    def data(self, path: str) -> bytes:
        """Empty for what is no regular file, or cannot be read."""
        with suppress(OSError):
            return read_regular(self.root + path)
        return b""

    def text(self, path: str) -> str | None:
        """A file's text as it is now, with secrets masked. None if it may not be shown."""
        if path not in self._texts:
            if len(self._texts) > 64:
                self._texts.clear()
            self._texts[path] = (
                mask(as_text(self.data(path)), is_source=roles.is_code(path)) if self.may_show(path) else None
            )
        return self._texts[path]

    def outline(self, path: str) -> list[Definition]:
        """The definitions in `text(path)`. Each text is parsed once, and its definitions are kept in the index."""
        if path not in self._outlines:
            text, file = self.text(path) or "", self.files.get(path)
            checksum = zlib.crc32(utf8(__version__ + text))
            if (found := self.store.outline(file, checksum) if file else None) is None:
                found = []
                with suppress(Refused):
                    found = definitions(path, text, seconds=2.0)
                self._parsed += [(file, checksum, found)] if file else []
            self._outlines[path] = found
        return self._outlines[path]

    def refresh(self, seconds: float, progress: Callable[[int, int], None] | None = None) -> None:
        """Index what is new or changed for about `seconds`, source first, and drop what is gone."""
        deadline = time.monotonic() + seconds
        listed = listing.project_files(self.caller.project)
        if len(listed) == listing.MOST_FILES:
            self.cut = [f"Only the first {len(listed):,} files of this project are searched."]
        self.listed = list(filter(_is_wanted, listed))
        self.labels = folders.followed(self.caller.project.id, self.caller.project.root)
        # A document that the user has indexed is ranked with the other documents, and not a second time here.
        stamps = _stamps(self.root, (path for path in self.listed if path not in self.labels or roles.is_code(path)))
        self._compare(stamps)
        total = len(self.pending)
        # Another process may be indexing, or the disk be full. What is there can still be searched.
        with suppress(StorageError, sqlite3.OperationalError):
            while self.pending or self.files.keys() - stamps.keys():
                with files.locked(self.store.lock, timeout=max(_LOCK_SECONDS, deadline - time.monotonic())):
                    self.store.renew_if_stale()
                    self._compare(stamps)
                    until = max(time.monotonic() + 0.2, min(deadline, time.monotonic() + _SLICE))
                    self.store.write(self._entries(stamps, until), self.files.keys() - stamps.keys())
                self._compare(stamps)
                if progress:
                    progress(total - len(self.pending), total)
                if time.monotonic() >= deadline:
                    break
        if self.files.keys() - stamps.keys():
            self.files = {path: file for path, file in self.files.items() if path in stamps}

    def keep_parses(self) -> None:
        with suppress(sqlite3.OperationalError):
            if self._parsed:
                self.store.keep_outlines(self._parsed)

    def _compare(self, stamps: dict[str, str]) -> None:
        """Find the pending files. Edits come before files that were never read."""
        known = self.files = self.store.files()
        changed = [path for path, stamp in stamps.items() if path not in known or known[path].stamp != stamp]
        self.pending = dict.fromkeys(sorted(changed, key=lambda path: (path not in known, _role(path))))

    def _entries(self, stamps: dict[str, str], until: float) -> Iterator[Entry]:
        for path in self.pending:
            if time.monotonic() > until:
                return
            if self.may_show(path):
                yield self._entry(path, stamps[path])
            else:
                del stamps[path]

    def _entry(self, path: str, stamp: str) -> Entry:
        role, size = _role(path), int(stamp.partition(":")[0])
        data = self.data(path) if size <= largest_indexed(path) else b""
        checksum = zlib.crc32(data) + (size << 32) % 2**62
        if (known := self.files.get(path)) and known.checksum == checksum:
            return Entry(path, stamp, checksum, role, size, None)
        self.indexed.append(path)
        text = mask(as_text(data), is_source=roles.is_code(path))
        role = roles.role_of(path, text) if role is Role.OTHER else role
        if role is Role.DOCS:
            passages = splitting.split_file(path, text)
        elif role is Role.OTHER:
            passages = sections.assemble(text, [], size=sections.PASSAGE // 2)
        else:
            passages = splitting.split_for_ranking(path, text)
        return Entry(path, stamp, checksum, role, size, passages if text else [])


def using(
    caller: Caller,
    work: Callable[[Tree], T],
    *,
    seconds: float = SECONDS,
    progress: Callable[[int, int], None] | None = None,
) -> T:
    """Run `work` on the caller's project, once it is indexed or `seconds` have passed."""

    def attempt() -> T:
        with store.opened(caller.project) as index:
            tree = Tree(caller, index)
            tree.refresh(0.0 if seconds == SECONDS and tree.root in _finishing else seconds, progress)
            if tree.pending and not caller.shell:
                _finish_in_background(caller, tree.root)
            result = work(tree)
            tree.keep_parses()
            return result

    try:
        return attempt()
    except CorruptDatabase:
        store.forget(caller.project.id)
        return attempt()


def largest_indexed(path: str) -> int:
    """A larger file is nearly always data or generated code. It is not ranked, but references look through it."""
    return _LARGEST_INDEXED.get(_role(path), _LARGEST_SOURCE)


def read_regular(path: str) -> bytes:
    """Raises OSError for a link, and never waits for a pipe."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
        status = os.fstat(file.fileno())
        return file.read() if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_READ else b""


def as_text(data: bytes) -> str:
    """With `\\n` line ends. Empty for binary data."""
    if encoding.is_binary(data):
        return ""
    text = encoding.decode(data)
    if "\r" in text:
        text = text.replace("\r\n", "\n") if "\n" in text.rstrip() else text.replace("\r", "\n")
    return text


def _finish_in_background(caller: Caller, root: str) -> None:
    def finish() -> None:
        with suppress(MemexError, OSError):
            # In slices, so that a search in between sees an edit at once.
            while using(caller, lambda tree: bool(tree.pending and tree.indexed), seconds=_SLICE):
                time.sleep(0.05)
        del _finishing[root]

    thread = threading.Thread(target=finish, daemon=True)
    if _finishing.setdefault(root, thread) is thread:
        thread.start()


def _stamps(root: str, paths: Iterator[str]) -> dict[str, str]:
    """The state of each regular file. The change time catches an edit that put the modification time back."""
    found = {}
    for path in paths:
        try:
            status = os.lstat(root + path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            found[path] = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return found


@lru_cache(maxsize=listing.MOST_FILES)
def _is_wanted(path: str) -> bool:
    return roles.is_readable_text(path) and not is_secret_file(path) and utf8(path).decode() == path


_role = lru_cache(maxsize=listing.MOST_FILES)(roles.role_of)
