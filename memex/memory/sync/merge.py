"""Deciding what each file becomes when two machines changed a bank. Where in doubt, both versions stay."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from memex.memory.storage import front_matter, pages
from memex.memory.storage.bank_folder import FORGOTTEN, INBOX, MANIFEST, as_text, holds_notes, parse
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import merged
from memex.text.budget import utf8

Union = Callable[[str, str, str], str]
"""Merges base, ours and theirs by line, and keeps both sides of a conflict."""

_MARKER = re.compile(r"(?m)^(?:<{7}|={7}|>{7}|\|{7})(?: .*)?(?:\n|\Z)")


class Versions(NamedTuple):
    """One file, with None where it is absent."""

    base: bytes | None
    ours: bytes | None
    theirs: bytes | None


def merge(differing: Mapping[str, Versions], union: Union) -> dict[str, bytes | None]:
    """The changes to make on our side: new contents by path, and None for a file that goes."""
    result: dict[str, bytes | None] = {}
    for path, versions in differing.items():
        result |= _file(path, versions, union)
    _keep_what_both_have(differing, result)
    for page in pages.KINDS.keys() & result.keys():
        if "<<<<<<<" in (text := as_text(result[page] or b"")):
            result[page] = utf8(_MARKER.sub("", text))
    return {path: data for path, data in result.items() if path not in differing or data != differing[path].ours}


def spare_path(path: str, data: bytes, folder: str = INBOX) -> str:
    """A place for a file whose own is taken."""
    stem, ending = os.path.splitext(os.path.basename(path))
    return os.path.join(folder, f"{hashlib.sha256(data).hexdigest()[:8]}-{stem[-50:]}{ending[:10]}")


def tombstone(*versions: bytes | None) -> bytes:
    """Of two versions of a tombstone the later stays, and it is an erasure if either was."""
    present = [data for data in versions if data is not None]
    stated = [front_matter.fields(as_text(data)) for data in present]
    latest = max(stated, key=lambda fields: (fields.get("forgotten", ""), sorted(fields.items())))
    return utf8(front_matter.render(latest | ({"erased": "true"} if any(map(is_erasure, present)) else {})))


def is_erasure(stone: bytes) -> bool:
    return front_matter.scalars(as_text(stone)).get("erased") == "true"


def is_tombstone(path: str) -> bool:
    return os.path.dirname(path) == FORGOTTEN and path.endswith(".yaml")


def _file(path: str, versions: Versions, union: Union) -> dict[str, bytes | None]:
    base, ours, theirs = versions
    if is_tombstone(path):
        return {path: tombstone(ours, theirs)}
    if base in (ours, theirs):
        return {path: theirs if ours == base else ours}
    if ours is None or theirs is None:
        return {path: ours if theirs is None else theirs}
    texts = [pages.ended(as_text(data or b"")) for data in versions]
    if path in pages.KINDS:
        return {path: utf8(_page(path, *texts, union=union))}
    if path == MANIFEST:
        return {path: utf8(_manifest(*texts))}
    if path.endswith(".tsv"):
        return {path: utf8("".join(dict.fromkeys(union(*texts).splitlines(keepends=True))))}
    if path.endswith(".md") and not (parse(ours, path, 0) or parse(theirs, path, 0)):
        return {path: utf8(union(*texts))}
    if holds_notes(path) and (note := _note(*texts)) is not None:
        return {path: utf8(note)}
    return {path: ours, spare_path(path, theirs, os.path.dirname(path)): theirs}


def _page(page: str, *texts: str, union: Union) -> str:
    """A union brings back an entry that one side removed, if the other wrote next to it."""
    base, ours, theirs = ({(note.id, note.text) for note in pages.parse(text, page, 0)} for text in texts)
    unwanted, seen = base - (ours & theirs), set()
    united = union(*texts)
    ranks = {(note.id, note.text): note.rank for note in sorted(pages.parse(united, page, 0), key=lambda n: n.rank)}

    def is_spare(note: Note) -> bool:
        if page == pages.NOW and pages.is_unlabelled(note):
            return False
        if note.rank < ranks[entry := (note.id, note.text)]:
            return True  # the other machine said it again
        is_repeat = entry in seen
        seen.add(entry)
        return is_repeat or entry in unwanted

    return pages.remove(united, page, is_spare)


def _manifest(*texts: str) -> str:
    """A key that both sides changed stays twice, so that no deny-listed word drops out."""
    return "".join(merged(*(re.split(r"(?m)^(?=\w)", text) for text in texts)))


def _note(*texts: str) -> str | None:
    """Both sides' front matter over the one text, unless they wrote different texts or mean different notes."""
    (base, old), (ours, our_text), (theirs, their_text) = map(front_matter.split, texts)
    if len({old, our_text, their_text}) == 3 or ours.get("id") != theirs.get("id"):
        return None
    fields = {}
    for key in ours | theirs:
        changed = [side.get(key, "") for side in (ours, theirs) if side.get(key) != base.get(key)]
        if value := max(changed, default=base.get(key)):
            fields[key] = value
    text = their_text if our_text == old else our_text
    return f"---\n{front_matter.render(fields)}---\n\n{text}\n" if fields else f"{text}\n"


def _keep_what_both_have(differing: Mapping[str, Versions], result: dict[str, bytes | None]) -> None:
    """Each side may have dropped the copy of a note that the other kept."""
    theirs = {note.id for path, versions in differing.items() for note in parse(versions.theirs or b"", path, 0)}
    lost = theirs - {note.id for path, data in result.items() for note in parse(data or b"", path, 0)}
    for path, versions in differing.items():
        for note in parse(versions.ours or b"", path, 0):
            if note.id in lost and path in pages.KINDS:
                result[path] = utf8(pages.add(as_text(result[path] or b""), note))
            elif note.id in lost and versions.ours:
                result[path if result[path] is None else spare_path(path, versions.ours)] = versions.ours
