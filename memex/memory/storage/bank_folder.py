"""One bank: a folder of Markdown at any path, with its lock and its history."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memex import files, paths
from memex.errors import StorageError
from memex.memory.storage import front_matter, history, local_state, notes, pages
from memex.memory.storage.git import Git, GitError
from memex.memory.storage.notes import Note
from memex.text import lines
from memex.text.budget import utf8
from memex.text.encoding import is_binary

VERSION = 1
PROJECT, GENERAL, USER = "project", "general", "user"
MANIFEST = "bank.yaml"
INBOX, NOTES, ARCHIVE, LOGS = "inbox", "notes", "archive", "logs"
FORGOTTEN, USAGE, REPORTS, HUBS, CORPORA = "forgotten", "usage", "reports", "hubs", "corpora"
LARGEST_NOTE = 4_000_000
DAMAGED = "damaged-history"
"""The local folder for a git history that could not be mended."""
PENDING = "Keep what was pending"
Changes = Mapping[str, bytes | None]
"""New contents by path, with None for a file that is deleted."""
_JOURNAL = "landing.json"
_SKELETON = {
    **pages.TEMPLATES,
    ".gitattributes": "* -text\n*.md merge=union\n*.tsv merge=union\nforgotten/* merge=union\nbank.yaml merge=union\n",
    ".gitignore": ".*.tmp\n.*.sw?\n*~\n.DS_Store\n.obsidian/\n",
    **{f"{folder}/.gitkeep": "" for folder in (INBOX, NOTES, ARCHIVE)},
}


class Bank(NamedTuple):
    """It need not exist yet. Code that changes its files must do so inside `locked`."""

    path: Path
    kind: str
    owner: str = ""
    """The project's id, or the user's name."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def exists(self) -> bool:
        return self.path.is_dir()

    @property
    def git(self) -> Git:
        return Git(self.path, own=True)

    def local(self, name: str) -> Path:
        """A file about this bank that stays on this machine, outside the bank and its history."""
        place = hashlib.sha256(os.fsencode(os.path.realpath(self.path))).hexdigest()[:16]
        return paths.private_dir("memory", "banks", place) / name

    @contextmanager
    def locked(self, timeout: float = 60.0) -> Iterator[None]:
        """Hold the whole bank for writing, making it first if need be. Readers need no lock."""
        with files.locked(self.local("lock"), timeout=timeout):
            if (self.path / MANIFEST).exists():
                self.check_version()
            else:
                self._create()
            if self.local(_JOURNAL).exists():
                history.clear_locks(self.git)
                with suppress(StorageError):  # without git, the files wait for a later commit
                    self._finish_landing()
            yield

    def wait_for_landing(self) -> None:
        """For a reader that needs the bank whole: wait for a landing, or finish one that was cut off."""
        if self.local(_JOURNAL).exists():
            with self.locked():
                pass

    def check_version(self) -> None:
        stated = manifest(self.path).get("version", "")
        if stated.isdecimal() and int(stated) > VERSION:
            raise StorageError(
                f"The bank {self.name} has format {stated}, and this memex knows {VERSION}. Run `memex upgrade`."
            )

    def text(self, path: str) -> str:
        """A file's text, or nothing. A link is not followed: one that came by sync could lead anywhere."""
        file = self.path / path
        try:
            return as_text(file.read_bytes()) if stat.S_ISREG(file.lstat().st_mode) else ""
        except (FileNotFoundError, NotADirectoryError):
            return ""

    def read(self, path: str) -> list[Note]:
        """The notes in one file."""
        file = os.path.join(self.path, path)
        try:
            status = os.lstat(file)
            if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_NOTE:
                return []
            with open(file, "rb") as opened:
                return parse(opened.read(), path, status.st_mtime)
        except (FileNotFoundError, NotADirectoryError):
            return []

    def write(self, path: str, content: str | bytes) -> None:
        self.check_inside(path)
        for folder in reversed(Path(path).parents):
            (self.path / folder).mkdir(mode=0o700, exist_ok=True)
        files.write_atomic(self.path / path, utf8(content) if isinstance(content, str) else content)

    def check_inside(self, path: str) -> None:
        file = self.path
        for part in Path(path).parts:
            file /= part
            if file.is_symlink():
                raise StorageError(f"{file} is a link, and memex writes only inside a bank. Replace it with a copy.")

    def put(self, note: Note) -> None:
        """Write `note` at its path: as a file of its own, or as the last entry of a page."""
        self.write(note.path, with_note(note, self.text))

    def remove(self, note: Note) -> None:
        if note.path in pages.KINDS:
            self.write(note.path, without_entry(note, self.text))
        else:
            (self.path / note.path).unlink(missing_ok=True)

    def apply(self, changes: Changes) -> None:
        """New files are written first, so that a kill cannot leave a moved note in neither place."""
        for path in sorted(changes, key=lambda path: (changes[path] is None, (self.path / path).exists())):
            if (data := changes[path]) is None:
                (self.path / path).unlink(missing_ok=True)
            else:
                self.write(path, data)

    def land(self, changes: Changes, before: Mapping[str, bytes], message: str) -> str:
        """Apply `changes` to files that were as in `before`, in one commit, and return that commit.

        The process may be killed halfway, so the changes first go into a journal outside the bank.
        Whoever next takes the lock finishes a journal that is still there.
        """
        steps = {}
        for path, data in changes.items():
            self.check_inside(path)
            steps[path] = _hash(before.get(path)), None if data is None else data.decode("latin-1")
        local_state.write(self.local(_JOURNAL), {"message": message, "steps": steps}, durable=True)
        self._finish_landing()
        return self.git.text("rev-parse", "--short", "HEAD")

    def commit(self, message: str) -> bool:
        """Commit all that changed, edits by hand included, and say whether anything had."""
        return history.commit(self.git, message, self.local(DAMAGED))

    def commit_pending(self) -> bool:
        """Leave the repository clean and usable: edits by hand get a commit of their own, and damage is mended."""
        history.clear_locks(self.git)
        return self.commit(PENDING)

    def try_commit(self, message: str = PENDING) -> None:
        """Without git, the changed files wait for a later commit."""
        with suppress(GitError):
            self.commit(message)

    def pack(self) -> None:
        """Pack the history if it has grown loose. Each commit stores a whole new listing of the inbox."""
        with suppress(GitError):
            self.git.run("-c", "gc.auto=1000", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")

    def _finish_landing(self) -> None:
        journal, due = json.loads(self.local(_JOURNAL).read_bytes()), {}
        for path, (expected, text) in journal["steps"].items():
            file = self.path / path
            # A file that someone has edited since stays as they left it.
            if _hash(file.read_bytes() if file.is_file() else None) == expected:
                due[path] = None if text is None else text.encode("latin-1")
        self.apply(due)
        try:
            self.commit(journal["message"])
        except StorageError:
            self.local(_JOURNAL).unlink()
            raise
        self.local(_JOURNAL).unlink()

    def _create(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path, text in _SKELETON.items():
            if not os.path.lexists(self.path / path):
                self.write(path, text)
        fields = {"version": str(VERSION), "kind": self.kind}
        if self.owner:
            fields[self.kind] = front_matter.quote(self.owner)
        self.write(MANIFEST, front_matter.render(fields))


def manifest(path: Path) -> dict[str, str]:
    try:
        return front_matter.scalars(as_text((path / MANIFEST).read_bytes()))
    except OSError:
        return {}


def load(path: Path) -> Bank:
    """The bank in the folder `path`, which may be a copy. If `bank.yaml` is damaged, the folder's name decides."""
    fields = manifest(path)
    kind = fields.get("kind", "").lower()
    if kind == GENERAL or (kind in (PROJECT, USER) and fields.get(kind)):
        return Bank(path, kind, fields.get(kind, ""))
    if project := re.search(r"-([0-9a-f]{12})$", path.name):
        return Bank(path, PROJECT, project[1])
    return Bank(path, GENERAL if path.name == GENERAL else USER if path.name.startswith(f"{USER}-") else PROJECT)


def as_text(data: bytes) -> str:
    if is_binary(data) and data.count(0) * 20 > len(data):
        return ""
    # Hooks read notes, and `lines` reads UTF-8 without loading a detector.
    return lines.text_of(data).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def with_note(note: Note, text_of: Callable[[str], str]) -> str:
    """The text of the note's file once the note is in it. A page keeps no earlier copy of it."""
    if note.path not in pages.KINDS:
        return notes.render(note)
    page = text_of(note.path) or pages.TEMPLATES[note.path]
    return pages.add(pages.remove(page, note.path, lambda entry: (entry.id, entry.key) == (note.id, note.key)), note)


def without_entry(note: Note, text_of: Callable[[str], str]) -> str:
    """The text of the note's page once the note is out of it."""
    return pages.remove(text_of(note.path), note.path, lambda entry: entry.id == note.id)


def holds_notes(path: str) -> bool:
    """Whether a file, by its path in a bank, is one that notes are read from."""
    return path.lower().endswith((".md", ".markdown")) and not path.startswith((f"{REPORTS}/", "README.md"))


def parse(data: bytes, path: str, modified: float) -> list[Note]:
    content = as_text(data) if holds_notes(path) else ""
    if path in pages.KINDS:
        return pages.parse(content, path, modified)
    note = notes.parse(content, path, modified)
    # A generated hub only repeats its notes, and would crowd them out of a search.
    return [note] if note and not (path.startswith(f"{HUBS}/") and notes.GENERATED in note.extra) else []


def _hash(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
