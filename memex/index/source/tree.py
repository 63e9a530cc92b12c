"""A project's files as one caller may see them now."""

import os
import sqlite3
import stat
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from memex import __version__, files
from memex.access import Hidden
from memex.caller import Caller
from memex.code.model import Definition
from memex.code.outline import definitions
from memex.errors import Refused
from memex.extract import local_files
from memex.index.source import roles
from memex.index.source.listing import Listing
from memex.index.source.roles import Role
from memex.index.source.store import File, Store
from memex.text import encoding
from memex.text.budget import plural, utf8
from memex.text.secrets import mask

LARGEST_READ = 50 * 2**20
_PARSE_SECONDS = 2.0
_TEXTS_KEPT = 64


class Tree:
    """Paths start at the project's root. `refreshing.refresh` fills the lists."""

    def __init__(self, caller: Caller, index: Store, hidden: Hidden, listing: Listing) -> None:
        self.caller, self.store, self.hidden, self.listing = caller, index, hidden, listing
        self.root = os.path.join(caller.project.root, "")
        self.listed: Sequence[str] = ()
        self.files: dict[str, File] = {}
        """Those of the listed files that the index has."""
        self.pending: dict[str, None] = {}
        """Those that are new or have changed, and that the index does not have yet."""
        self.indexed: list[str] = []
        """Those that this call has indexed."""
        self.labels: Mapping[str, str] = {}
        """The source of each file that `memex index` has made a document."""
        self.cut: list[str] = []
        """A note, if the project has more files than are listed."""
        self.text = lru_cache(_TEXTS_KEPT)(self._text)
        self._outlines: dict[str, list[Definition]] = {}
        self._parsed: list[tuple[File, int, Sequence[Definition]]] = []

    @property
    def notes(self) -> list[str]:
        """What a reply must say of files that were not looked at."""
        again = "Search again, or finish with `memex index .`." if self.caller.shell else "Search again for more."
        unread = f"Not indexed yet: {plural(len(self.pending), 'file')} of this project. {again}"
        return [unread] * bool(self.pending) + self.cut

    def may_show(self, path: str) -> bool:
        """Asked when a file is shown as well as when it is indexed, since a rule or a link may be newer."""
        whole = self.root + path
        return os.path.realpath(whole) == whole and not self.hidden.why(whole)

    def role(self, path: str) -> Role:
        return Role(self.files[path].role) if path in self.files else roles.role_of(path)

    def data(self, path: str) -> bytes:
        """Empty for what is no regular file, or cannot be read."""
        with suppress(OSError):
            return read_regular(self.root + path)
        return b""

    def outline(self, path: str) -> list[Definition]:
        """The definitions in `text(path)`. Each text is parsed once, and `keep_outlines` stores what was found."""
        if path not in self._outlines:
            text, file = self.text(path) or "", self.files.get(path)
            checksum = checksum_of(utf8(text))
            if (found := self.store.outline(file, checksum) if file else None) is None:
                found = []
                with suppress(Refused):
                    found = definitions(path, text, seconds=_PARSE_SECONDS)
                self._parsed += [(file, checksum, found)] if file else []
            self._outlines[path] = found
        return self._outlines[path]

    def keep_outlines(self) -> None:
        if self._parsed:
            # If the database is locked or the disk is full, they are only parsed again.
            with suppress(sqlite3.OperationalError), files.waiting_at_most(0):
                self.store.keep_outlines(self._parsed)

    def _text(self, path: str) -> str | None:
        """A file's text as it is now, with secrets masked. None if it may not be shown."""
        if not self.may_show(path):
            return None
        data, file = self.data(path), self.files.get(path)
        # A text in which indexing found no secret is not looked through again.
        is_clean = file and not file.has_secrets and (file.size, file.checksum) == (len(data), checksum_of(data))
        return as_text(data) if is_clean else mask(as_text(data), is_source=roles.is_code(path))


def read_regular(path: str) -> bytes:
    """Raises OSError for a link, and never waits for a pipe."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
        status = os.fstat(file.fileno())
        return file.read() if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_READ else b""


def as_text(data: bytes) -> str:
    """With `\\n` line ends. Empty for binary data."""
    if local_files.is_binary(data[: encoding.SAMPLE_BYTES]):
        return ""
    text = encoding.decode(data).replace("\r\n", "\n")
    return text if "\n" in text.rstrip() else text.replace("\r", "\n")


def checksum_of(data: bytes) -> int:
    """It covers memex's version too, since another may mask or parse the same text in another way."""
    return zlib.crc32(data, zlib.crc32(__version__.encode()))
