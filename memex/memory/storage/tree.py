"""A copy of a bank's files in memory. Audits and dreams work on such a copy."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from memex.memory.storage import notes, pages
from memex.memory.storage.bank_folder import (
    ARCHIVE,
    INBOX,
    LARGEST_NOTE,
    LOGS,
    Bank,
    Changes,
    as_text,
    holds_notes,
    parse,
    with_note,
    without_entry,
)
from memex.memory.storage.notes import Note
from memex.text.budget import utf8

_ENDINGS = (".md", ".markdown", ".yaml", ".tsv")


class Tree:
    def __init__(self, files: Mapping[str, bytes] = {}, modified: Mapping[str, float] = {}) -> None:
        self.files = dict(files)
        self.modified = dict(modified)
        self._parsed: dict[tuple[str, bytes], list[Note]] = {}

    def copy(self) -> "Tree":
        twin = Tree(self.files, self.modified)
        twin._parsed = self._parsed
        return twin

    def text(self, path: str) -> str:
        return as_text(self.files.get(path, b""))

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.files if path.startswith(f"{folder}/"))

    def read(self, path: str) -> list[Note]:
        if path not in self.files:
            return []
        if (key := (path, self.files[path])) not in self._parsed:
            self._parsed[key] = parse(self.files[path], path, self.modified.get(path) or notes.now())
        return self._parsed[key]

    def notes(self) -> list[Note]:
        return [note for path in sorted(self.files) for note in self.read(path)]

    def live(self) -> list[Note]:
        """The notes that are files of their own, outside the inbox, the archive and the logs."""
        return [note for note in self.notes() if is_live(note.path)]

    def write(self, path: str, text: str) -> None:
        self.files[path] = utf8(text)

    def put(self, note: Note) -> None:
        self.write(note.path, with_note(note, self.text))

    def remove(self, note: Note) -> None:
        if note.path in pages.KINDS:
            self.write(note.path, without_entry(note, self.text))
        else:
            self.files.pop(note.path, None)

    def move(self, note: Note, folder: str) -> Note:
        """Move `note` into `folder`. Its new path depends on its old one alone, so two machines agree on it."""
        self.remove(note)
        inner = notes.file_name(note) if note.path in pages.KINDS else note.path.partition("/")[2] or note.path
        path = f"{folder}/{inner}"
        while path in self.files:
            path = f"{os.path.splitext(path)[0]}-{note.id}.md"
        self.put(moved := note._replace(path=path))
        return moved

    def mark(self, note: Note, fields: Mapping[str, str]) -> Note:
        """Set front matter of `note`; an empty value takes the key out. An entry of a page has none."""
        extra = {key: value for key, value in {**note.extra, **fields}.items() if value or key not in fields}
        marked = note._replace(extra=extra)
        if extra != note.extra and note.path not in pages.KINDS:
            self.put(marked)
        return marked

    def changes_from(self, earlier: "Tree") -> Changes:
        paths = sorted(self.files.keys() | earlier.files.keys())
        return {path: self.files.get(path) for path in paths if self.files.get(path) != earlier.files.get(path)}

    def with_changes(self, base: "Tree", changed: "Tree") -> "Tree":
        """A copy with the changes that turned `base` into `changed`. What was written here since `base` stays."""
        result = self.copy()
        for path, data in changed.changes_from(base).items():
            if self.files.get(path) != base.files.get(path):
                if path in pages.KINDS or path.endswith(".tsv"):
                    lines = merged(*(side.text(path).splitlines() for side in (base, self, changed)))
                    result.write(path, "".join(f"{line}\n" for line in lines))
            elif data is None:
                del result.files[path]
            else:
                result.files[path], result.modified[path] = data, changed.modified.get(path, 0)
        return result


def merged(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Our items without those that they removed, followed by those that they added."""
    kept = [item for item in ours if item in theirs or item not in base]
    return kept + [item for item in theirs if item not in base and item not in ours]


def is_live(path: str) -> bool:
    return holds_notes(path) and path not in pages.KINDS and path.partition("/")[0] not in (INBOX, ARCHIVE, LOGS)


def load(top: Path, like: Tree | None = None) -> Tree:
    """The text files of the bank at `top`, without hidden ones and links. `like` saves parsing them again."""
    tree = like.copy() if like else Tree()
    tree.files.clear()
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not name.startswith(".")]
        prefix = "" if folder == str(top) else f"{os.path.relpath(folder, top)}/"
        for name in names:
            if name.startswith(".") or not name.lower().endswith(_ENDINGS) or not (prefix + name).isprintable():
                continue
            with suppress(FileNotFoundError):
                status = os.lstat(file := os.path.join(folder, name))
                if stat.S_ISREG(status.st_mode) and (status.st_size <= LARGEST_NOTE or not holds_notes(prefix + name)):
                    with open(file, "rb") as opened:
                        tree.files[prefix + name] = opened.read()
                    tree.modified[prefix + name] = status.st_mtime
    return tree


@contextmanager
def editing(bank: Bank) -> Iterator[Tree]:
    """A copy of `bank`, whose changes are written back at the end. The caller holds the lock, and commits."""
    before = load(bank.path)
    yield (after := before.copy())
    bank.apply(after.changes_from(before))
