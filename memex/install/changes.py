"""Working out what edits would do to files on disk, and then doing it."""

import codecs
import difflib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memex import files
from memex.errors import ConfigError
from memex.hosts.ownership import NameTaken
from memex.hosts.plan import Edit, Memo

MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}


@dataclass(frozen=True)
class Change:
    """One file's text before and after; None where there is no file."""

    path: Path
    before: str | None
    after: str | None
    mark: bytes
    mode: int

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "edit"

    def diff(self) -> str:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        return "\n".join(difflib.unified_diff(before, after, str(self.path), str(self.path), lineterm="", n=1))


def work_out(edits: Iterable[Edit], memos: dict[str, Memo], *, undo: bool = False) -> list[Change]:
    """The files that would change. Nothing is written, so one file that cannot be parsed stops them all."""
    changes: dict[Path, Change] = {}
    for edit in edits:
        real = Path(os.path.realpath(edit.path))
        so_far = changes.get(real) or unchanged(edit)
        step = edit.revert if undo else edit.apply
        try:
            after = step(so_far.after, memos.setdefault(str(edit.path), {}))
        except NameTaken as error:
            raise ConfigError(f"{edit.path}: {error}. Nothing was changed; rename that one and try again.") from None
        except ValueError as error:
            problem = f"{edit.path} cannot be read: {error}"
            raise ConfigError(f"{problem}. Nothing was changed; correct it and try again.") from None
        changes[real] = replace(so_far, after=after)
    return [change for change in changes.values() if change.before != change.after]


def missing_folders(changes: list[Change]) -> list[str]:
    """Those that `carry_out` will have to make."""
    parents = {folder for change in changes for folder in Path(os.path.realpath(change.path)).parents}
    return sorted(str(folder) for folder in parents if not os.path.exists(folder))


def carry_out(changes: list[Change]) -> None:
    """Write them all or, if one fails, none."""
    for count, change in enumerate(changes):
        try:
            _write(change, change.after)
        except OSError as error:
            for earlier in reversed(changes[:count]):
                with suppress(OSError):
                    _write(earlier, earlier.before)
            problem = f"{change.path} cannot be written: {error.strerror}"
            raise ConfigError(f"{problem}. Nothing was changed; make it writable and try again.") from None


def clear_drafts(beside: Iterable[Path]) -> None:
    """Remove the half-written files that a killed run left next to these."""
    for folder in {Path(os.path.realpath(file)).parent for file in beside}:
        with suppress(OSError):
            for draft in folder.glob(".memex-*.tmp"):
                draft.unlink()


def prune(folders: list[str]) -> None:
    """Remove those of the folders that an install made which are empty again."""
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
    folders[:] = filter(os.path.isdir, folders)


def unchanged(edit: Edit) -> Change:
    try:
        data = edit.path.read_bytes()
        mark = next(mark for mark in MARKS if data.startswith(mark))
        # Bytes of a legacy encoding pass through untouched.
        text = data[len(mark) :].decode(MARKS[mark], "surrogateescape")
    except FileNotFoundError:
        return Change(edit.path, None, None, b"", edit.mode)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ConfigError(f"{edit.path} cannot be read: {cause}. Nothing was changed; check the file.") from None
    return Change(edit.path, text, text, mark, edit.mode)


def _write(change: Change, text: str | None) -> None:
    real = Path(os.path.realpath(change.path))
    if text is None:
        real.unlink(missing_ok=True)
        return
    real.parent.mkdir(parents=True, exist_ok=True)
    data = change.mark + text.encode(MARKS[change.mark], "surrogateescape")
    files.write_atomic(real, data, mode=change.mode, durable=True)
