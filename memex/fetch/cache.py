"""Pages as they were last read, for revalidating and for answering offline.

It holds masked text and never a raw body or URL. Each project has its own folder, so that a purge
of one leaves the others. Losing any of it costs only a download.
"""

import hashlib
import json
import shutil
import zlib
from contextlib import suppress
from typing import NamedTuple

from memex import __version__, files, paths
from memex.extract.page import Page

FOLDER = "fetch-cache"


class Copy(NamedTuple):
    url: str
    """Where the redirects ended, masked."""
    page: Page
    checked: float
    """When the server last confirmed it."""
    validators: dict[str, str]
    """The headers that ask whether it has changed."""


def _name(key: str) -> str:
    return hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:32]


def load(project: str, key: str) -> Copy | None:
    try:
        saved = json.loads(zlib.decompress((paths.data_dir() / FOLDER / _name(project) / _name(key)).read_bytes()))
        url, page, checked, validators = saved["copy"]
        # Another release may extract the same page better, so it asks for the body again.
        is_current = saved["memex"] == __version__ and len(page) == len(Page._fields)
        return Copy(url, Page(*page), checked, validators if is_current else {})
    except (OSError, zlib.error, ValueError, LookupError, TypeError):
        return None


def save(project: str, key: str, copy: Copy) -> None:
    data = zlib.compress(json.dumps({"memex": __version__, "copy": copy}).encode(), 1)
    with suppress(OSError):
        files.write_atomic(paths.private_dir(FOLDER, _name(project)) / _name(key), data)


def trim(limit: int) -> None:
    """Drop the copies that were confirmed longest ago until the rest fit in `limit` bytes."""
    with suppress(OSError):  # another process is trimming too
        copies = [(file.stat(), file) for file in (paths.data_dir() / FOLDER).glob("*/*")]
        for status, file in sorted(copies, key=lambda copy: -copy[0].st_mtime):
            if (limit := limit - max(status.st_size, 4096)) < 0:
                file.unlink()


def clear(project: str | None = None) -> None:
    """Forget one project's pages, or all."""
    shutil.rmtree(paths.data_dir() / FOLDER / (_name(project) if project else ""), ignore_errors=True)
