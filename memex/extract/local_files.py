"""Reading a local file through the converter. A document has a time limit, and its failure is remembered."""

import hashlib
import json
import os
from contextlib import suppress

from memex import __version__, files, paths
from memex.errors import BadInput
from memex.extract import child, formats
from memex.extract.formats import is_binary
from memex.extract.page import Page

__all__ = ["FAILURES", "is_binary", "is_converted", "is_slow", "is_unreadable", "read"]

FAILURES = "unreadable"


def is_slow(name: str) -> bool:
    return name.lower().endswith(formats.DOCUMENTS)


def is_converted(name: str) -> bool:
    """Whether line numbers in the index differ from those in the file."""
    return name.lower().endswith((*formats.HTML, formats.NOTEBOOK, *formats.DOCUMENTS))


def is_unreadable(path: str, start: bytes) -> bool:
    """Whether a file's first 8 KB show that the rest is not worth reading."""
    return not (formats.is_document(start) or is_slow(path)) and is_binary(start)


def read(path: str, data: bytes, seconds: int) -> Page:
    """Raises a MemexError whose message is a reason, such as "it is an encrypted PDF"."""
    name = os.path.basename(path)
    if name.startswith("~$") and is_slow(name):
        raise BadInput("it is the lock file of an open document")
    if not (formats.is_document(data) or is_slow(name)):
        return formats.convert(data, name)
    # Indexing the folder again must not spend the time limit on the same file again.
    failure = paths.data_dir() / FAILURES / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    attempt = hashlib.sha256(f"{__version__} {seconds} ".encode() + data).hexdigest()
    with suppress(OSError, ValueError):
        earlier, reason = json.loads(failure.read_bytes())
        if earlier == attempt:
            raise BadInput(reason)
    try:
        page = child.run(seconds, formats.convert, data, name)
    except (BadInput, TimeoutError) as error:
        reason = str(error) or f"it takes over {seconds} s to read (max_pdf_seconds in [search])"
        with suppress(OSError):
            files.write_atomic(paths.private_dir(FAILURES) / failure.name, json.dumps([attempt, reason]).encode())
        raise BadInput(reason) from None
    with suppress(OSError):
        failure.unlink()
    return page
