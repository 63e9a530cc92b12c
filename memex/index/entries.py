"""From a draft or a file to what is stored: masked, split and ready to write."""

import dataclasses
import os
import stat
from typing import Any

from memex import config
from memex.code import splitting
from memex.code.languages import language_of
from memex.errors import BadInput, Refused
from memex.extract import local_files, sections
from memex.index.model import Document, Draft
from memex.index.settings import SearchSettings
from memex.index.tables import Entry, make_entry
from memex.text.budget import human_size, utf8
from memex.text.secrets import mask

_TARGET = "target"


def clean(text: str, name: str = "") -> str:
    """`text` as it may be stored: valid Unicode, `\\n` line ends, no secrets. `name` is its file's, if any."""
    text = text if text.isascii() else utf8(text).decode().removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
        text = text if "\n" in text.rstrip() else text.replace("\r", "\n")
    return mask(text.replace("\0", " "), is_source=bool(name and language_of(name, text)))


def label(text: str) -> str:
    """A source or title: one short line."""
    return " ".join(clean(text[:2000]).split())[:200]


def from_draft(draft: Draft) -> Entry:
    name = str(draft.meta.get("name") or "")
    text = clean(draft.text, name)
    draft = dataclasses.replace(
        draft,
        origin=clean(draft.origin),
        source=label(draft.source),
        title=label(draft.title),
        text=text,
        meta=_clean_json(dict(draft.meta)),
    )
    return make_entry(draft, _split(name, text))


def stamp(status: os.stat_result) -> str:
    # The change time catches an edit that put the modification time back.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def from_file(path: str, *, project: str, kind: str, source: str, worktree: str, max_bytes: int) -> Entry:
    """Raises OSError or MemexError, with the reason, for a file that cannot be indexed."""
    if utf8(path).decode() != path:
        raise BadInput("its name is not valid UTF-8")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise BadInput("it is not a regular file")
        if status.st_size > max_bytes:
            raise Refused(f"it is larger than {human_size(max_bytes)} (max_file_bytes in [search])")
        data = file.read(8192)
        if local_files.is_unreadable(path, data):
            raise BadInput("it is binary")
        data += file.read(max_bytes)
    page = local_files.read(path, data, config.load(SearchSettings).max_pdf_seconds)
    if len(page.markdown) > max_bytes:
        raise Refused(f"its text is larger than {human_size(max_bytes)} (max_file_bytes in [search])")
    text = clean(page.markdown, page.name)
    meta = {} if (target := os.path.realpath(path)) == path else {_TARGET: target}
    title = label(page.title or sections.front_matter(text).get("title") or os.path.basename(path))
    draft = Draft(project, path, label(source), kind, title, text, meta, worktree, stamp(status))
    return make_entry(draft, _split(page.name, text))


def reread(file: Draft | Document, max_bytes: int) -> Entry:
    """The present state of a file that was indexed before."""
    if os.path.realpath(file.origin) != file.meta.get(_TARGET, file.origin):
        raise Refused("it has become a link to another file")
    return from_file(
        file.origin,
        project=file.project,
        kind=file.kind,
        source=file.source,
        worktree=file.worktree,
        max_bytes=max_bytes,
    )


def _split(name: str, text: str) -> list[sections.Passage]:
    return splitting.split_file(name, text) if name else sections.split_markdown(text)


def _clean_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clean_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_clean_json(item) for item in value]
    return mask(value) if isinstance(value, str) else value
