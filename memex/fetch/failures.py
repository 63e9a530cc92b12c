"""URLs that memex could not fetch just now, so that a hook lets the agent try another way.

A record is an empty file named by a hash, since a URL may hold a password. Hooks import this
module, so it uses the standard library alone.
"""

import hashlib
import shutil
import time
from contextlib import suppress
from pathlib import Path

from memex import paths

FOLDER = "fetch-failures-v1"
REMEMBERED_SECONDS = 3600
MOST_RECORDS = 500


def _record(url: str) -> Path:
    # `curl example.com` and the https://example.com/ that memex tried are one page.
    page = url.strip().partition("#")[0].split("://", 1)[-1].rstrip("/")
    return paths.data_dir() / FOLDER / hashlib.sha256(page.encode("utf-8", "replace")).hexdigest()[:32]


def _age(record: Path) -> float:
    try:
        return time.time() - record.stat().st_mtime
    except OSError:
        return float("inf")


def recently_failed(url: str) -> bool:
    return _age(_record(url)) < REMEMBERED_SECONDS


def note_failure(url: str) -> None:
    with suppress(OSError):
        folder = paths.private_dir(FOLDER)
        _record(url).touch(mode=0o600)
        for position, (age, record) in enumerate(sorted((_age(record), record) for record in folder.iterdir())):
            if position >= MOST_RECORDS or age >= REMEMBERED_SECONDS:
                record.unlink(missing_ok=True)


def note_success(url: str) -> None:
    with suppress(OSError):
        _record(url).unlink()


def clear() -> None:
    shutil.rmtree(paths.data_dir() / FOLDER, ignore_errors=True)
