"""What the index is rebuilt from: `blobs/<ref>` is one line of JSON about a document, then its text.

A file that is indexed in place has the line and no text.
"""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from memex import files, paths
from memex.store import refs
from memex.text.budget import utf8

VERSION = 1


class Blobs:
    """The blob folder, made ready once for a batch of work."""

    def __init__(self) -> None:
        self.folder = paths.private_dir("blobs")

    def add(self, header: Mapping[str, Any], text: str) -> str:
        """Store a new document and return its ref."""
        data = _encode(header, text)

        def claim(ref: str) -> None:
            descriptor = os.open(f"{self.folder}/{ref}", os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
            try:
                with open(descriptor, "wb") as file:
                    file.write(data)
            except OSError:
                (self.folder / ref).unlink()
                raise

        return refs.allocate(refs.DOCUMENT, claim)

    def replace(self, ref: str, header: Mapping[str, Any], text: str) -> None:
        files.write_atomic(self.folder / ref, _encode(header, text))

    def load(self, ref: str) -> tuple[dict[str, Any], str] | None:
        """A blob's header and text. None if it is absent, from a later format, or was cut short by a crash."""
        try:
            line, _, body = (self.folder / ref).read_bytes().partition(b"\n")
            header = json.loads(line)
            whole = header.pop("version") <= VERSION and header.pop("bytes") == len(body)
            return (header, body.decode()) if whole else None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def every_ref(self) -> list[str]:
        return [name for name in os.listdir(self.folder) if len(name) == refs.LENGTH and name.isalnum()]

    def delete(self, doomed: Iterable[str]) -> None:
        doomed = list(doomed)
        for ref in doomed:
            (self.folder / ref).unlink(missing_ok=True)
        refs.retire(doomed)

    def delete_drafts(self) -> None:
        """Remove what a killed writer left. The caller must hold the index's write lock."""
        for draft in self.folder.glob(".*.tmp"):
            draft.unlink(missing_ok=True)


def _encode(header: Mapping[str, Any], text: str) -> bytes:
    body = utf8(text)
    return json.dumps({"version": VERSION, "bytes": len(body), **header}).encode() + b"\n" + body
